#include "exec/aggregate/group_by.h"

#include "base/machine.h"
#include "exec/allowance.h"
#include "exec/operators.h"

static bool layout_of(const Operator *shared, RowUse use, ExprList exprs, bool adds_position,
                      RowLayout *out, Error *err) {
    uint32_t count = exprs.count;
    RowColumn *columns = arena_array(shared->arena, count + 1, sizeof *columns, err);
    TRY(columns);
    for (uint32_t i = 0; i < count; i++) {
        columns[i].type = exprs.items[i]->type;
        columns[i].bounds = expr_bounds(exprs.items[i], shared->plan->columns.items);
    }
    if (adds_position) {
        Bounds bounds = {.has_range = true, .max = UINT64_MAX};
        columns[count++] = (RowColumn){.type = type_of(TYPE_UINT64), .bounds = bounds};
    }
    // Groups leave in the order of their hashes. A grouping above that had the same seed would get
    // them all at one end of its growing table.
    uint64_t seed = hash_word(shared->options->hash_seed + shared->node->number);
    if (use == ROW_KEYS) return row_layout_init_keys(out, seed, columns, count, shared->arena, err);
    return row_layout_init(out, use, columns, count, shared->arena, err);
}

// A key that does not read back from its packed form is carried along as an aggregate.
static bool carry_key(const Operator *shared, GroupBy *group_by, GroupOutput *output, Error *err) {
    const Expr *key = group_by->inputs.items[output->index];
    if (row_key_reads_back(key->type)) return true;
    ExprBuilder builder = {.arena = shared->arena, .err = err};
    PlanAggregate carrier = {0};
    TRY(build_aggregate(&builder, "any_value", &key, 1, &carrier.call));
    *output = (GroupOutput){.is_key = false, .index = group_by->aggregates.members.count};
    return aggregate_set_add(&group_by->aggregates, &carrier, shared->plan, shared->arena, err);
}

static bool plan_outputs(const Operator *shared, GroupBy *group_by, Error *err) {
    const AggregatePlan *plan = &shared->node->aggregate;
    Arena *arena = shared->arena;
    ColumnList available = {0};
    for (uint32_t i = 0; i < plan->keys.count; i++) {
        TRY(ARRAY_PUSH(arena, &group_by->inputs, plan->keys.items[i].expr, err));
        TRY(ARRAY_PUSH(arena, &available, plan->keys.items[i].output, err));
    }
    for (uint32_t i = 0; i < plan->aggregates.count; i++) {
        const PlanAggregate *aggregate = &plan->aggregates.items[i];
        TRY(aggregate_set_add(&group_by->aggregates, aggregate, shared->plan, arena, err));
        TRY(ARRAY_PUSH(arena, &available, aggregate->output, err));
    }

    ColumnList outputs = shared->node->outputs;
    uint32_t *positions;
    TRY(column_positions(outputs, available, arena, &positions, err));
    TRY(group_by->outputs = arena_array(arena, outputs.count, sizeof(GroupOutput), err));
    for (uint32_t i = 0; i < outputs.count; i++) {
        GroupOutput *output = &group_by->outputs[i];
        output->is_key = positions[i] < plan->keys.count;
        output->index = output->is_key ? positions[i] : positions[i] - plan->keys.count;
        if (output->is_key) TRY(carry_key(shared, group_by, output, err));
    }
    return true;
}

static void plan_sizes(const Operator *shared, GroupBy *group_by) {
    enum { TYPICAL_TEXT_BYTES = 24, MIN_TASK_BYTES = 2 * MIB };
    size_t row_bytes = (row_words(&group_by->keys) + group_by->aggregates.state_words) * 8;
    size_t group_bytes =
        row_bytes + GROUP_SLOT_BYTES + (size_t)group_by->keys.string_count * TYPICAL_TEXT_BYTES;
    Pool *pool = shared->arena->account->pool;
    size_t task_bytes = MAX(operator_allowance(shared) / shared->max_tasks, MIN_TASK_BYTES);

    // A table in L3 is still faster than writing every row out and reading it back.
    size_t table_bytes = MAX(machine()->l3_bytes / 2 / shared->max_tasks, machine()->l2_bytes);
    table_bytes = MIN(table_bytes, task_bytes / 10);
    group_by->max_table_groups = MAX(table_bytes / group_bytes, 1);
    group_by->first_check_groups =
        MIN(group_by->max_table_groups, machine()->l2_bytes / group_bytes + 1);

    double input_rows = shared->node->inputs.items[0]->estimated_rows;
    unsigned wanted_bits = partition_bits(input_rows * (double)row_bytes, shared->max_tasks, pool);
    // Each partition needs room for several pages, or it would be spilled a few rows at a time.
    group_by->partition_bits = MIN(wanted_bits, bit_width(task_bytes / 6 / POOL_PAGE_BYTES) - 1);
}

static bool init(Operator *shared, Error *err) {
    GroupBy *group_by = arena_alloc(shared->arena, sizeof *group_by, err);
    TRY(shared->global = group_by);
    TRY(plan_outputs(shared, group_by, err));
    ExprList *inputs = &group_by->inputs;
    ExprList args = group_by->aggregates.args;
    TRY(layout_of(shared, ROW_KEYS, *inputs, false, &group_by->keys, err));
    TRY(layout_of(shared, ROW_VALUES, args, group_by_follows_order(group_by), &group_by->arguments,
                  err));
    for (uint32_t i = 0; i < args.count; i++)
        TRY(ARRAY_PUSH(shared->arena, inputs, args.items[i], err));
    TRY(group_forms_init(&group_by->forms, row_shape(&group_by->keys),
                         row_shape(&group_by->arguments), group_by->aggregates.state_words,
                         shared->arena, err));
    plan_sizes(shared, group_by);
    group_by->rank = group_rank_of(shared->plan, shared->node, &group_by->aggregates);
    return group_gates_init(&group_by->gates, shared, &group_by->keys, &group_by->rank, err);
}

bool group_by_merge(const GroupBy *group_by, GroupTable *table, RowSpan rows, const GroupHeap *heap,
                    Arena *scratch, Error *err) {
    uint32_t *groups;
    TRY(group_table_find(table, rows, scratch, &groups, err));
    AggregateInput input = {.states = group_states(table, table->view.rows),
                            .groups = groups,
                            .count = rows.count,
                            .heap = heap->states,
                            .bag_heap = heap->bags};
    return aggregate_set_merge(&group_by->aggregates, &input, group_states(table, rows.first), err);
}

static void describe(const Operator *shared, Facts *out) {
    const GroupBy *group_by = shared->global;
    GroupCounts total = {0};
    size_t task_table_bytes = 0;
    for (uint32_t i = 0; i < group_by->task_count; i++) {
        const GroupCounts *counts = &group_by->tasks[i]->counts;
        total.by_array += counts->by_array;
        total.by_table += counts->by_table;
        total.in_runs += counts->in_runs;
        total.runs += counts->runs;
        total.kept_out += counts->kept_out;
        task_table_bytes = MAX(task_table_bytes, group_by->tasks[i]->table.peak_bytes);
    }
    size_t partition_table_bytes = group_by->partition_table_bytes;
    if (!group_by->only_table && shared->options->aggregate_strategy != AGGREGATE_HASH) {
        facts_add_text(out, "Strategy", "radix");
        facts_add_count(out, "Partitions", 1U << group_by->partition_bits);
        facts_add_table_size(out, partition_table_bytes);
        if (task_table_bytes > 0) facts_add_bytes(out, "First table size", task_table_bytes);
    } else {
        facts_add_text(out, "Strategy", total.by_array > total.by_table ? "array" : "hash");
        facts_add_table_size(out, MAX(task_table_bytes, partition_table_bytes));
    }
    facts_add_bytes(out, "Key size", row_words(&group_by->keys) * sizeof(uint64_t));
    facts_add_count_if_any(out, "Rows in runs", total.in_runs);
    facts_add_count_if_any(out, "Runs", total.runs);
    facts_add_count_if_any(out, "Rows kept out by the limit", total.kept_out);
    if (group_by->read_input_twice) facts_add_count(out, "Input passes", 2);
    facts_add_count_if_any(out, "Partitions split again", group_by->split_count);
    facts_add_count_if_any(out, "Groups sorted on disk", group_by->stored_count);
}

const OperatorOps group_by_operator = {
    .init = init, .sink = &group_sink, .source = &group_source, .describe = describe};

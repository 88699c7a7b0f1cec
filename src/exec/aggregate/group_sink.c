// The half of GROUP BY that takes rows, and decides between the table and the partitions.
#include "exec/aggregate/common_key.h"
#include "exec/aggregate/group_by.h"
#include "exec/aggregate/key_runs.h"
#include "exec/aggregate/row_positions.h"

static bool init_local(Op *op, Error *err) {
    const GroupBy *group_by = op->global;
    const PlanNode *input = op->shared->node->inputs.items[0];
    GroupTask *task = arena_alloc(op->arena, sizeof *task, err);
    TRY(op->local = task);
    task->arena = op->arena;
    if (op->shared->options->aggregate_strategy == AGGREGATE_RADIX) task->bypass_left = UINT64_MAX;
    TRY(evaluator_new(group_by->inputs.items, group_by->inputs.count, input->outputs, op->arena,
                      &task->evaluator, err));
    TRY(group_table_init(&task->table, row_shape(&group_by->keys), group_by->aggregates.state_words,
                         0, false, op->arena, err));
    TRY(group_heap_init(&task->heap, op->arena, err));
    group_table_copy_text_to(&task->table, task->heap.text);
    task->partitions = group_partitions_new(&group_by->forms, group_by->partition_bits, op->arena);
    return group_array_new(&group_by->keys, input->estimated_rows, op->arena, &task->array, err);
}

static bool partition_runs(Op *op, const KeyedRows *in, RowParts *rows, Error *err) {
    const AggregateSet *aggregates = &((const GroupBy *)op->global)->aggregates;
    const GroupTask *task = op->local;
    States states = {.stride = aggregates->state_words};
    TRY(states.first =
            arena_array(op->scratch, in->key_count, states.stride * sizeof(uint64_t), err));
    AggregateInput input = {.states = states,
                            .count = in->key_count,
                            .positions = in->positions,
                            .heap = task->heap.states,
                            .bag_heap = task->heap.bags};
    rows->tail = states.first;
    rows->tail_words = states.stride;
    return aggregate_set_update_runs(aggregates, &input, in->run_ends, in->args, op->scratch, err);
}

static bool pack_arguments(Op *op, const KeyedRows *in, RowParts *rows, Error *err) {
    const RowLayout *layout = &((const GroupBy *)op->global)->arguments;
    rows->tail_words = row_words(layout);
    if (rows->tail_words == 0) return true;
    PackedColumns packed;
    TRY(rows_pack(layout, in->args, in->row_count, op->scratch, &packed, err));
    uint64_t *tails =
        arena_buffer(op->scratch, in->row_count, rows->tail_words * sizeof(uint64_t), err);
    TRY(rows->tail = tails);
    rows_interleave(layout, packed, tails, rows->tail_words);
    return true;
}

static bool add_to_partitions(Op *op, const KeyedRows *in, Error *err) {
    const GroupBy *group_by = op->global;
    GroupTask *task = op->local;
    RowParts rows = {.head = in->keys, .head_words = row_words(&group_by->keys)};
    TRY(in->run_ends ? partition_runs(op, in, &rows, err) : pack_arguments(op, in, &rows, err));
    task->bypass_left -= MIN(task->bypass_left, in->key_count);
    Tail tail = in->run_ends ? TAIL_STATES : TAIL_ARGUMENTS;
    return group_partitions_add(&task->partitions, tail, &rows, in->key_count, err);
}

// If keys are drawn evenly from D values, a table of g groups knows g / D of those that come.
// Keys that come in order would seem endless, so an array's size counts first.
static double estimate_distinct(const GroupTask *task) {
    double groups = group_count(&task->table);
    double codes = (double)group_array_code_count(task->array);
    if (codes >= groups) return codes;
    double lookups = (double)(task->lookups - task->lookups_at_check);
    double hits = lookups - (groups - task->groups_at_check);
    return (groups + task->groups_at_check) / 2 * lookups / MAX(hits, 1);
}

// Runs each time the table has doubled. It may go on growing if all the groups look like fitting.
static bool check_table(Op *op, Error *err) {
    const GroupBy *group_by = op->global;
    GroupTask *task = op->local;
    size_t groups = group_count(&task->table);
    size_t limit = group_by->max_table_groups;
    size_t next_check = MAX(group_by->first_check_groups, (size_t)task->groups_at_check * 2);
    if (groups < MIN(next_check, limit)) return true;
    if (groups < limit && estimate_distinct(task) <= (double)limit) {
        task->groups_at_check = (uint32_t)groups;
        task->lookups_at_check = task->lookups;
        return true;
    }

    // The table stays in use if it has spared the partitions most rows; text is dearer to write
    // out. Otherwise it is bypassed for ever longer, so that the data is still looked at again.
    uint64_t wanted_reduction = group_by->keys.string_count > 0 ? 2 : 3;
    bool paid = task->lookups >= groups * wanted_reduction;
    task->bypass_length = paid ? 0 : MAX(task->bypass_length * 2, groups * 32);
    task->bypass_left = task->bypass_length;
    return group_task_flush(op, task, err);
}

static bool check_trial(Op *op, Error *err) {
    GroupBy *group_by = op->global;
    GroupTask *task = op->local;
    if (task->gate.tallies) return true;
    // An array that ranges of numbers index is faster than the hashing that a gate needs.
    bool is_dense = task->counts.by_array > task->counts.by_table && !group_by->keys.string_count;
    TRY(group_gate_try_closing(&group_by->gates, &task->gate, &task->table, !is_dense, op, err));
    if (task->gate.tallies) group_task_forget_lookups(task);
    return true;
}

static bool update_table(Op *op, const KeyedRows *in, const uint32_t *groups, Error *err) {
    const GroupBy *group_by = op->global;
    const AggregateSet *aggregates = &group_by->aggregates;
    GroupTask *task = op->local;
    AggregateInput input = {.states = group_states(&task->table, task->table.view.rows),
                            .groups = groups,
                            .count = in->key_count,
                            .positions = in->positions,
                            .heap = task->heap.states,
                            .bag_heap = task->heap.bags};
    if (in->run_ends)
        TRY(aggregate_set_update_runs(aggregates, &input, in->run_ends, in->args, op->scratch,
                                      err));
    else
        TRY(aggregate_set_update(aggregates, &input, in->args, op->scratch, err));
    task->lookups += in->key_count;
    if (group_gates_await_verdict(&group_by->gates)) return check_trial(op, err);
    return op->shared->options->aggregate_strategy == AGGREGATE_HASH || check_table(op, err);
}

static bool hash_keys(Op *op, const Vector *keys, KeyedRows *out, Error *err) {
    const RowLayout *layout = &((const GroupBy *)op->global)->keys;
    GroupTask *task = op->local;
    KeyRuns runs = {0};
    if (op->shared->options->aggregate_strategy == AGGREGATE_AUTO)
        TRY(key_runs_pack(layout, keys, out->row_count, &task->batches_until_run_search,
                          op->scratch, &runs, err));
    else
        TRY(rows_pack(layout, keys, out->row_count, op->scratch, &runs.keys, err));
    out->key_count = runs.keys.count;
    out->run_ends = runs.run_ends;
    if (runs.run_ends) {
        task->counts.in_runs += out->row_count;
        task->counts.runs += out->key_count;
    }
    return rows_make_keys(layout, runs.keys, op->scratch, (uint64_t **)&out->keys, err);
}

static bool may_use_array(const Op *op, const Vector *keys) {
    const GroupBy *group_by = op->global;
    const GroupTask *task = op->local;
    // Hashing a key for each run is less work than a code for each row.
    bool in_runs = group_by->keys.field_count == 1 && keys[0].encoding == ENCODING_RUNS;
    return op->shared->options->aggregate_strategy == AGGREGATE_AUTO && task->bypass_left == 0 &&
           !in_runs && !task->gate.tallies;
}

static bool pass_gate(Op *op, const RowLayout *keys, uint32_t arg_count, KeyedRows *rows,
                      Error *err) {
    const GroupBy *group_by = op->global;
    GroupTask *task = op->local;
    task->counts.kept_out += rows->row_count;
    TRY(group_gate_pass(&group_by->gates, &task->gate, row_words(keys), arg_count, rows,
                        op->scratch, err));
    task->counts.kept_out -= rows->row_count;
    return true;
}

static bool pass_families(Op *op, const GroupFamilies *families, Batch *inputs, Error *err) {
    uint32_t count = inputs->row_count;
    KeyedRows rows = {.key_count = count, .row_count = count, .args = inputs->columns};
    TRY(group_families_hash(families, inputs->columns, count, op->scratch, &rows.keys, err));
    TRY(pass_gate(op, &families->keys, inputs->column_count, &rows, err));
    inputs->row_count = rows.row_count;
    return true;
}

// `inputs` are the keys, then the arguments. A common key's run goes to the table in any case.
static bool take_rows(Op *op, const Batch *inputs, bool is_common, Error *err) {
    const GroupBy *group_by = op->global;
    GroupTask *task = op->local;
    const Vector *keys = inputs->columns;
    KeyedRows rows = {.key_count = inputs->row_count,
                      .row_count = inputs->row_count,
                      .args = inputs->columns + group_by->keys.field_count};
    if (group_by_follows_order(group_by)) {
        Vector *positions = &inputs->columns[inputs->column_count - 1];
        TRY(vector_flatten(positions, rows.row_count, op->scratch, positions, err));
        rows.positions = positions->values;
    }

    uint32_t *groups = NULL;
    if (may_use_array(op, keys))
        TRY(group_array_find(task->array, &task->table, keys, rows.row_count, op->scratch, &groups,
                             err));
    if (groups) {
        task->counts.by_array += rows.row_count;
        return update_table(op, &rows, groups, err);
    }

    TRY(hash_keys(op, keys, &rows, err));
    if (task->gate.tallies && !group_by->gates.families)
        TRY(pass_gate(op, &group_by->keys, group_by->arguments.field_count, &rows, err));
    if (rows.key_count == 0) return true;
    if (task->bypass_left > 0 && !is_common) return add_to_partitions(op, &rows, err);
    RowSpan span = {rows.keys, row_words(&group_by->keys), rows.key_count};
    TRY(group_table_find(&task->table, span, op->scratch, &groups, err));
    task->counts.by_table += rows.row_count;
    return update_table(op, &rows, groups, err);
}

// While the table serves, a common key is as quick as any other.
static bool may_split_common_key(const Op *op) {
    const GroupBy *group_by = op->global;
    const GroupTask *task = op->local;
    return op->shared->options->aggregate_strategy == AGGREGATE_AUTO &&
           group_by->keys.field_count == 1 &&
           (task->partitions.by_tail[TAIL_STATES] || task->groups_at_check > 0 ||
            task->gate.tallies);
}

static bool consume(Op *op, const Batch *in, Step *step, Error *err) {
    UNUSED(step);
    const GroupBy *group_by = op->global;
    GroupTask *task = op->local;
    if (group_by->gates.stage == GATES_ABANDONED) return true;
    Batch inputs, common = {0};
    uint32_t count = in->row_count;
    TRY(batch_alloc(group_by->keys.field_count + group_by->arguments.field_count, count,
                    op->scratch, &inputs, err));
    TRY(evaluator_run(task->evaluator, in, op->scratch, inputs.columns, err));
    if (group_by_follows_order(group_by)) {
        const uint64_t *positions;
        TRY(row_positions(op, &task->next_position, count, &positions, err));
        inputs.columns[inputs.column_count - 1] = (Vector){
            .type = type_of(TYPE_UINT64), .value_count = count, .values = (void *)positions};
    }
    if (task->gate.tallies && group_by->gates.families)
        TRY(pass_families(op, group_by->gates.families, &inputs, err));
    if (may_split_common_key(op)) TRY(common_key_split(&inputs, op->scratch, &common, err));
    if (common.row_count > 0) TRY(take_rows(op, &common, true, err));
    if (inputs.row_count > 0) TRY(take_rows(op, &inputs, false, err));
    return group_task_relieve(op, task, err);
}

const SinkOps group_sink = {.init_local = init_local, .consume = consume, .finish = group_finish};

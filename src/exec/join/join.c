// Sets a join up: its method, the layout of its build rows, and where each column comes from.

#include "exec/join/spill.h"
#include "exec/operators.h"
#include "plan/hash_index.h"

// Where each of the plan's columns stands in this join.
typedef struct Wirer {
    const Operator *shared;
    Join *join;
    HashIndex probe_index, build_index, key_index; // An id serves as its own hash.
    Error *err;
} Wirer;

// In an inner join a build key equals the probe's, which saves storing and fetching it.
static bool index_equal_keys(Wirer *wirer) {
    const JoinPlan *plan = wirer->join->plan;
    for (uint32_t i = 0; plan->kind == JOIN_INNER && i < plan->keys.count; i++) {
        const JoinKey *key = &plan->keys.items[i];
        bool is_equal = key->right->kind == EXPR_COLUMN && key->left->kind == EXPR_COLUMN &&
                        row_key_reads_back(key->left->type);
        TRY(hash_index_add(&wirer->key_index, is_equal ? key->right->column : UINT64_MAX,
                           wirer->shared->arena, wirer->err));
    }
    return true;
}

static ColumnId equal_probe_column(const Wirer *wirer, ColumnId column) {
    uint32_t key = hash_index_first(&wirer->key_index, column);
    return key == NO_ITEM ? column : wirer->join->plan->keys.items[key].left->column;
}

static bool find_source(Wirer *wirer, ColumnId column, WiredColumn *out) {
    Join *join = wirer->join;
    *out =
        (WiredColumn){.origin = FROM_MARK, .type = wirer->shared->plan->columns.items[column].type};
    if (join->plan->kind == JOIN_MARK && column == join->plan->mark) return true;
    out->origin = FROM_PROBE;
    out->position = hash_index_first(&wirer->probe_index, equal_probe_column(wirer, column));
    if (out->position != NO_ITEM) return true;

    out->origin = FROM_BUILD;
    out->position = hash_index_first(&wirer->build_index, column);
    if (out->position != NO_ITEM) return true;
    out->position = join->build_columns.count;
    Arena *arena = wirer->shared->arena;
    return hash_index_add(&wirer->build_index, column, arena, wirer->err) &&
           ARRAY_PUSH(arena, &join->build_columns, column, wirer->err);
}

static bool map_columns(Wirer *wirer, ColumnList columns, ColumnMap *map) {
    map->columns = columns;
    TRY(map->sources =
            arena_array(wirer->shared->arena, columns.count, sizeof(WiredColumn), wirer->err));
    for (uint32_t i = 0; i < columns.count; i++) {
        TRY(find_source(wirer, columns.items[i], &map->sources[i]));
        map->reads_build |= map->sources[i].origin == FROM_BUILD;
    }
    return true;
}

static bool wire_columns(const Operator *shared, Join *join, Error *err) {
    const JoinPlan *plan = join->plan;
    Arena *arena = shared->arena;
    Wirer wirer = {.shared = shared, .join = join, .err = err};
    for (uint32_t i = 0; i < join->probe_columns.count; i++)
        TRY(hash_index_add(&wirer.probe_index, join->probe_columns.items[i], arena, err));
    TRY(index_equal_keys(&wirer));
    TRY(map_columns(&wirer, shared->node->outputs, &join->wiring->outputs));

    ColumnList checked = {0};
    for (uint32_t i = 0; i < plan->conditions.count; i++)
        TRY(expr_collect_columns(plan->conditions.items[i], arena, &checked, err));
    if (plan->test) TRY(expr_collect_columns(plan->test, arena, &checked, err));
    TRY(map_columns(&wirer, checked, &join->wiring->checked));

    ColumnList ranged = {0};
    for (uint32_t i = 0; i < plan->ranges.count; i++)
        TRY(expr_collect_columns(plan->ranges.items[i].right, arena, &ranged, err));
    return map_columns(&wirer, ranged, &(ColumnMap){0});
}

// A key's fields hold the values of both sides, so a probe key needs no check before it is packed.
static bool lay_out_key(const Operator *shared, Join *join, Error *err) {
    const JoinPlan *plan = join->plan;
    if (plan->keys.count == 0) return true;
    const ColumnInfo *infos = shared->plan->columns.items;
    RowColumn *columns = arena_array(shared->arena, plan->keys.count, sizeof *columns, err);
    TRY(columns);
    for (uint32_t i = 0; i < plan->keys.count; i++) {
        const JoinKey *key = &plan->keys.items[i];
        columns[i].type = key->right->type;
        columns[i].bounds =
            bounds_union(expr_bounds(key->left, infos), expr_bounds(key->right, infos));
        columns[i].bounds.may_be_null &= key->nulls == NULLS_MATCH;
    }
    return row_layout_init_keys(&join->key, shared->options->hash_seed, columns, plan->keys.count,
                                shared->arena, err);
}

bool join_lay_out_columns(const Operator *shared, ColumnList ids, RowLayout *out, Error *err) {
    RowColumn *columns = arena_array(shared->arena, ids.count, sizeof *columns, err);
    TRY(columns);
    for (uint32_t i = 0; i < ids.count; i++) {
        const ColumnInfo *info = &shared->plan->columns.items[ids.items[i]];
        columns[i] = (RowColumn){.type = info->type, .bounds = info->bounds};
    }
    return row_layout_init(out, ROW_VALUES, columns, ids.count, shared->arena, err);
}

static bool lay_out_payload(const Operator *shared, Join *join, Error *err) {
    TRY(column_positions(join->build_columns, shared->node->inputs.items[1]->outputs, shared->arena,
                         &join->wiring->payload_positions, err));
    return join_lay_out_columns(shared, join->build_columns, &join->payload, err);
}

static bool init(Operator *shared, Error *err) {
    const JoinPlan *plan = &shared->node->join;
    Join *join = arena_alloc(shared->arena, sizeof *join, err);
    TRY(shared->global = join);
    TRY(join->wiring = arena_alloc(shared->arena, sizeof *join->wiring, err));
    join->plan = plan;
    join->probe_columns = shared->node->inputs.items[0]->outputs;
    join->expected_probe_rows = shared->node->inputs.items[0]->estimated_rows;
    if (plan->keys.count > 0)
        join->method = &hash_join_method;
    else if (plan->nearest)
        join->method = &nearest_join_method;
    else
        join->method = plan->ranges.count > 0 ? &range_join_method : &loop_join_method;
    join->needs_one_match = tracks_probe_rows(plan->kind) && !gives_pairs(plan->kind) &&
                            plan->conditions.count == 0 && !plan->test;

    TRY(wire_columns(shared, join, err));
    TRY(lay_out_key(shared, join, err));
    TRY(lay_out_payload(shared, join, err));
    join->payload_offset = row_words(&join->key);
    join->row_words = join->payload_offset + row_words(&join->payload);
    return join_init_storage(shared, err);
}

static void describe_spill(const JoinSpill *spill, Facts *out) {
    facts_add_count(out, "Partitions", spill->bits > 1 ? 1U << spill->bits : 1);
    facts_add_count_if_any(out, "Partitions split again", spill->splits);
    facts_add_count_if_any(out, "Blocks", spill->blocks);
}

static void describe(const Operator *shared, Facts *out) {
    const Join *join = shared->global;
    const JoinWiring *wiring = join->wiring;
    uint64_t row_count = 0;
    for (uint32_t i = 0; i < wiring->task_count; i++)
        row_count += wiring->tasks[i]->row_count + wiring->tasks[i]->null_key_count;
    facts_add_count(out, "Build rows", row_count);
    if (wiring->spill)
        describe_spill(wiring->spill, out);
    else if (join->row_count > 0 && join->method->describe)
        join->method->describe(join, out);
}

// ---- Only the build side shows which transform is needed.

static const TransformOps *transform_of(const Join *join) {
    return join->wiring->spill ? &spilled_join_transform : &join_transform;
}

static bool init_probe(Op *op, Error *err) {
    return transform_of(op->global)->init_local(op, err);
}

static bool apply(Op *op, const Batch *in, Batch *out, Step *step, Error *err) {
    return transform_of(op->global)->apply(op, in, out, step, err);
}

static bool begin_drain(Operator *shared, uint64_t *morsel_count, Error *err) {
    return transform_of(shared->global)->drain->begin(shared, morsel_count, err);
}

static bool open_drain_morsel(Op *op, Error *err) {
    return transform_of(op->global)->drain->open_morsel(op, err);
}

static bool give_drained(Op *op, Batch *out, Step *step, Error *err) {
    return transform_of(op->global)->drain->next(op, out, step, err);
}

static const SourceOps drain = {
    .begin = begin_drain, .open_morsel = open_drain_morsel, .next = give_drained};
static const TransformOps transform = {.init_local = init_probe, .apply = apply, .drain = &drain};
const OperatorOps join_operator = {
    .init = init, .sink = &join_sink, .transform = &transform, .describe = describe};

bool join_can_be_probed_again(const JoinPlan *plan) {
    return !tracks_build_rows(plan->kind);
}

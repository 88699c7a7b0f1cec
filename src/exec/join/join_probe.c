// The transform of a join. It takes a probe batch's pairs from the method, checks the conditions
// and notes which rows have matched. Pairs go on at once, the probe rows that a kind gives by their
// matches follow when the batch has no more pairs, and such build rows drain at the very end.
#include "exec/join/wiring.h"
#include "kernel/gather.h"
#include "kernel/mask.h"

typedef enum ProbeStage { PROBE_IDLE, PROBE_PAIRS, PROBE_ROWS } ProbeStage;

typedef struct ProbeTask {
    void *cursor;
    Filter *conditions; // NULL if there are none to check.
    Evaluator *test;
    ProbeStage stage;
    Probe probe;
    uint8_t *matched; // For each probe row, if the kind needs it.
    uint8_t *unknown; // For a mark: the test was NULL for some pair.
    size_t next_build_row, end_build_row;
} ProbeTask;

static bool init_local(Op *op, Error *err) {
    const Join *join = op->global;
    const JoinPlan *plan = join->plan;
    ColumnList checked = join->wiring->checked.columns;
    ProbeTask *task = arena_alloc(op->arena, sizeof *task, err);
    TRY(op->local = task);
    TRY(task->probe.arena = arena_child(op->arena, NULL, err));
    if (join->row_count == 0) return true;
    if (plan->conditions.count > 0 && !join->method->checks_conditions)
        TRY(filter_new(plan->conditions.items, plan->conditions.count, checked, op->arena,
                       &task->conditions, err));
    if (plan->test) TRY(evaluator_new(&plan->test, 1, checked, op->arena, &task->test, err));
    return join->method->open(op, join, &task->cursor, err);
}

static bool is_null_aware(const JoinPlan *plan) {
    return plan->keys.count == 1 && plan->keys.items[0].nulls == NULLS_UNKNOWN;
}

static bool start_marks(const Join *join, ProbeTask *task, uint32_t count, Error *err) {
    const ProbeMarks *earlier = join->wiring->marks;
    Arena *arena = task->probe.arena;
    TRY(task->matched = earlier ? earlier->matched : arena_alloc(arena, count, err));
    if (join->plan->kind == JOIN_MARK)
        TRY(task->unknown = earlier ? earlier->unknown : arena_alloc(arena, count, err));
    return true;
}

static bool start_batch(const Join *join, ProbeTask *task, const Batch *in, Error *err) {
    JoinKind kind = join->plan->kind;
    Probe *probe = &task->probe;
    arena_reset(probe->arena);
    probe->batch = in;
    if (tracks_probe_rows(kind)) TRY(start_marks(join, task, in->row_count, err));
    if (!gives_pairs(kind)) {
        probe->settled = task->matched;
        probe->settled_build_rows = join->wiring->matched;
    }
    if (is_null_aware(join->plan)) {
        probe->null_keys = task->unknown;
        if (join->wiring->has_null_key) memset(task->unknown, 1, in->row_count);
    }
    task->stage = join->row_count > 0 ? PROBE_PAIRS : PROBE_ROWS;
    return join->row_count == 0 || join->method->start(task->cursor, probe, err);
}

static uint32_t probe_row_of(const Pairs *pairs, size_t pair) {
    return pairs->probe_rows ? pairs->probe_rows[pair] : (uint32_t)pair;
}

// Overwrites `selection`.
static bool keep_pairs(Pairs *pairs, uint32_t *selection, uint32_t count, Arena *scratch,
                       Error *err) {
    if (count == pairs->count) return true;
    uint32_t *build_rows = arena_buffer(scratch, count, sizeof *build_rows, err);
    TRY(build_rows);
    gather_kernels()->gather(pairs->build_rows, sizeof(uint32_t), selection, count, build_rows);
    for (size_t i = 0; pairs->probe_rows && i < count; i++)
        selection[i] = pairs->probe_rows[selection[i]];
    *pairs = (Pairs){.probe_rows = selection, .build_rows = build_rows, .count = count};
    return true;
}

static bool check_conditions(const Op *op, Pairs *pairs, Error *err) {
    const Join *join = op->global;
    const ProbeTask *task = op->local;
    Batch batch;
    TRY(join_assemble(join, &join->wiring->checked, task->probe.batch, *pairs, op->scratch, &batch,
                      err));
    uint32_t *selection = arena_buffer(op->scratch, pairs->count, sizeof *selection, err);
    TRY(selection);
    uint32_t count;
    TRY(filter_select(task->conditions, &batch, op->scratch, selection, &count, err));
    return keep_pairs(pairs, selection, count, op->scratch, err);
}

static bool run_test(const Op *op, Pairs pairs, Error *err) {
    const Join *join = op->global;
    const ProbeTask *task = op->local;
    Batch batch;
    TRY(join_assemble(join, &join->wiring->checked, task->probe.batch, pairs, op->scratch, &batch,
                      err));
    Vector result;
    TRY(evaluator_run(task->test, &batch, op->scratch, &result, err));
    TRY(vector_flatten(&result, pairs.count, op->scratch, &result, err));
    assert(task->matched && task->unknown); // Only a mark join has a test.
    for (size_t i = 0; i < pairs.count; i++) {
        bool known = validity_get(result.validity, i);
        task->matched[probe_row_of(&pairs, i)] |= known & ((const uint8_t *)result.values)[i];
        task->unknown[probe_row_of(&pairs, i)] |= !known;
    }
    return true;
}

static void note_matches(const Join *join, const ProbeTask *task, Pairs pairs) {
    uint8_t *matched = task->matched;
    if (matched && !pairs.probe_rows) memset(matched, 1, pairs.count);
    for (size_t i = 0; matched && pairs.probe_rows && i < pairs.count; i++)
        matched[pairs.probe_rows[i]] = 1;

    _Atomic uint8_t *build_matched = join->wiring->matched;
    for (size_t i = 0; build_matched && i < pairs.count; i++) {
        // Writing only what is not set keeps the cache lines shared among the workers.
        _Atomic uint8_t *flag = &build_matched[pairs.build_rows[i]];
        if (!atomic_load_explicit(flag, memory_order_relaxed))
            atomic_store_explicit(flag, 1, memory_order_relaxed);
    }
}

static bool take_pairs(const Op *op, Batch *out, Error *err) {
    const Join *join = op->global;
    ProbeTask *task = op->local;
    Pairs pairs = {0};
    bool ended = false;
    TRY(join->method->next(task->cursor, &task->probe, op->scratch, &pairs, &ended, err));
    if (ended) task->stage = task->matched ? PROBE_ROWS : PROBE_IDLE;
    if (pairs.count > 0 && task->conditions) TRY(check_conditions(op, &pairs, err));
    if (pairs.count == 0) return true;
    if (task->test) return run_test(op, pairs, err);
    note_matches(join, task, pairs);
    if (!gives_pairs(join->plan->kind)) return true;
    return join_assemble(join, &join->wiring->outputs, task->probe.batch, pairs, op->scratch, out,
                         err);
}

static bool make_mark(const ProbeTask *task, uint32_t count, Arena *scratch, Vector *out,
                      Error *err) {
    TRY(vector_alloc(type_of(TYPE_BOOL), count, scratch, out, err));
    memcpy(out->values, task->matched, count);
    uint8_t *is_null = arena_buffer(scratch, count, 1, err);
    TRY(is_null);
    if (mask_kernels()->both(task->matched, true, task->unknown, count, is_null) == 0) return true;
    TRY(vector_add_validity(out, scratch, err));
    mask_kernels()->to_bits(is_null, true, count, out->validity);
    return true;
}

static bool give_probe_rows(const Op *op, Batch *out, Error *err) {
    const Join *join = op->global;
    ProbeTask *task = op->local;
    const Batch *in = task->probe.batch;
    const ColumnMap *outputs = &join->wiring->outputs;
    task->stage = PROBE_IDLE;
    if (join->wiring->marks && !join->wiring->marks->are_final) return true;
    Pairs rows = {.count = in->row_count};
    if (join->plan->kind != JOIN_MARK) {
        uint32_t *selection = arena_buffer(op->scratch, in->row_count, sizeof *selection, err);
        TRY(selection);
        bool unmatched = join->plan->kind != JOIN_SEMI;
        rows.count = mask_kernels()->select(task->matched, unmatched, in->row_count, selection);
        if (rows.count == 0) return true;
        if (rows.count < in->row_count) rows.probe_rows = selection;
    }
    TRY(join_assemble(join, outputs, in, rows, op->scratch, out, err));
    for (uint32_t i = 0; i < out->column_count; i++)
        if (outputs->sources[i].origin == FROM_MARK)
            TRY(make_mark(task, rows.count, op->scratch, &out->columns[i], err));
    return true;
}

static bool apply(Op *op, const Batch *in, Batch *out, Step *step, Error *err) {
    const Join *join = op->global;
    ProbeTask *task = op->local;
    if (kept_build_rows(join) == 0 && !gives_unmatched_probe_rows(join->plan->kind)) {
        *step = STEP_DONE;
        return true;
    }
    if (join->row_count == 0 && !tracks_probe_rows(join->plan->kind)) return true;

    if (task->stage == PROBE_IDLE) TRY(start_batch(join, task, in, err));
    if (task->stage == PROBE_PAIRS) TRY(take_pairs(op, out, err));
    if (task->stage == PROBE_ROWS && out->row_count == 0) TRY(give_probe_rows(op, out, err));
    if (task->stage != PROBE_IDLE) *step = STEP_HAS_MORE;
    return true;
}

bool join_find_nearest(Op *op, const Batch *in, Pairs *out, Error *err) {
    const Join *join = op->global;
    ProbeTask *task = op->local;
    bool ended = false;
    TRY(start_batch(join, task, in, err));
    TRY(join->method->next(task->cursor, &task->probe, op->scratch, out, &ended, err));
    assert(ended);
    return true;
}

static size_t drain_morsel_rows(const Operator *shared) {
    return MAX(shared->morsel_rows / 4, 1);
}

static bool begin_drain(Operator *shared, uint64_t *morsel_count, Error *err) {
    UNUSED(err);
    if (tracks_build_rows(shared->node->join.kind))
        *morsel_count = divide_up(kept_build_rows(shared->global), drain_morsel_rows(shared));
    return true;
}

static bool open_drain_morsel(Op *op, Error *err) {
    UNUSED(err);
    ProbeTask *task = op->local;
    size_t size = drain_morsel_rows(op->shared);
    task->next_build_row = op->morsel * size;
    task->end_build_row = MIN(task->next_build_row + size, kept_build_rows(op->global));
    return true;
}

bool join_give_build_rows(const Join *join, size_t first, size_t count, Arena *scratch, Batch *out,
                          Error *err) {
    uint32_t *rows = arena_buffer(scratch, count, sizeof *rows, err);
    TRY(rows);
    const uint8_t *matched = (const uint8_t *)join->wiring->matched + first;
    bool unmatched = gives_unmatched_build_rows(join->plan->kind);
    Pairs pairs = {.build_rows = rows,
                   .count = (uint32_t)mask_kernels()->select(matched, unmatched, count, rows)};
    if (pairs.count == 0) return true;
    for (size_t i = 0; i < pairs.count; i++)
        rows[i] += (uint32_t)first;
    return join_assemble(join, &join->wiring->outputs, NULL, pairs, scratch, out, err);
}

static bool give_build_rows(Op *op, Batch *out, Step *step, Error *err) {
    ProbeTask *task = op->local;
    size_t first = task->next_build_row;
    size_t count = MIN(task->end_build_row - first, op->shared->options->batch_rows);
    task->next_build_row += count;
    if (task->next_build_row < task->end_build_row) *step = STEP_HAS_MORE;
    return join_give_build_rows(op->global, first, count, op->scratch, out, err);
}

static const SourceOps drain = {
    .begin = begin_drain, .open_morsel = open_drain_morsel, .next = give_build_rows};

const TransformOps join_transform = {.init_local = init_local, .apply = apply, .drain = &drain};

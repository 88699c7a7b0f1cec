// The transform of a join that has spilled. Each task spools its probe rows, and when all have
// passed, the drain joins them a piece at a time. A task that has spooled many does not wait for
// that, but joins its own in an early round, so a LIMIT can stop it and the disk holds a bounded
// part of the probe side.
#include "exec/join/piece.h"

// A round reads and indexes the whole build side, which this many probe rows for each build row
// repay. Below a LIMIT the rounds start short, and grow to that.
enum { ROUND_ROWS_PER_BUILD_ROW = 16, ROUND_GROWTH = 8 };

typedef struct SpillingProbe {
    struct SpillingProbe **slot; // In the JoinSpill. It is filled once there are rows.
    KeyHasher hasher;
    PieceJoiner *joiner;
    Arena *piece_arena, *spool_arena;
    Spool *spool;    // NULL if it has no rows.
    bool is_drained; // The spool is left from the last step of a recursion.
    uint64_t spooled_rows, round_rows;
    bool is_in_round;
    size_t partition; // Of that round.
} SpillingProbe;

static JoinSpill *spill_of(const Operator *shared) {
    return ((const Join *)shared->global)->wiring->spill;
}

static uint64_t full_round_rows(const JoinSpill *spill) {
    return spill->row_count * ROUND_ROWS_PER_BUILD_ROW;
}

static void leave_slot(void *context) {
    *((SpillingProbe *)context)->slot = NULL;
}

static bool init_local(Op *op, Error *err) {
    const JoinSpill *spill = spill_of(op->shared);
    SpillingProbe *task = arena_alloc(op->arena, sizeof *task, err);
    TRY(op->local = task);
    task->slot = &spill->probes[op->task];
    TRY(arena_defer(op->arena, leave_slot, task, err));
    TRY(task->piece_arena = arena_child(op->arena, NULL, err));
    TRY(task->spool_arena = arena_child(op->arena, NULL, err));
    task->round_rows =
        op_feeds_limit(op) ? op->shared->options->batch_rows : full_round_rows(spill);
    // Whether a build row has a match is known only once it has met all the probe rows.
    if (tracks_build_rows(op->shared->node->join.kind)) task->round_rows = UINT64_MAX;
    return key_hasher_init(&task->hasher, op->shared, SIDE_LEFT, op->arena, err) &&
           piece_joiner_new(op, &task->joiner, err);
}

// ---- Spooling

static void empty_spool(SpillingProbe *task) {
    arena_release(task->spool_arena);
    task->spool = NULL;
    task->spooled_rows = 0;
    task->is_drained = false;
}

static bool only_marks_build_rows(const JoinPlan *plan) {
    return tracks_build_rows(plan->kind) && !gives_pairs(plan->kind) && plan->conditions.count == 0;
}

// Without `keys` the rows can match nothing. They go with some build row even so, since a NULL is
// not IN an empty set, but unknown to be in any other.
static bool spool_rows(const Op *op, const Batch *in, const Batch *keys, Error *err) {
    const JoinSpill *spill = spill_of(op->shared);
    SpillingProbe *task = op->local;
    if (in->row_count == 0) return true;
    size_t words = spill->probe_form.words;
    uint64_t *rows = arena_buffer(op->scratch, in->row_count, words * sizeof *rows, err);
    PackedColumns packed;
    TRY(rows &&
        rows_pack(&spill->probe_layout, in->columns, in->row_count, op->scratch, &packed, err));
    rows_interleave(&spill->probe_layout, packed, rows + SPOOL_HASH_WORDS, words);
    if (keys) TRY(key_hasher_hash(&task->hasher, keys, op->scratch, rows, words, err));
    for (size_t i = 0; !keys && i < in->row_count; i++)
        rows[i * words] = spill->some_hash;

    // Not in init_local: a task may start in the drain, while the others read the slots.
    *task->slot = task;
    if (!task->spool)
        TRY(spool_new(op->shared, &spill->probe_form, spill->bits, task->spool_arena, &task->spool,
                      err));
    size_t count = in->row_count;
    if (only_marks_build_rows(&op->shared->node->join))
        count = spool_drop_repeats(&spill->probe_form, rows, count);
    task->spooled_rows += count;
    return spool_add(task->spool, rows, count, err);
}

static bool spool_batch(const Op *op, const Batch *in, Error *err) {
    const Join *join = op->global;
    SpillingProbe *task = op->local;
    if (task->is_drained) empty_spool(task);
    Batch keys;
    uint32_t *order = NULL;
    uint32_t count = 0;
    TRY(key_hasher_evaluate(&task->hasher, in, op->scratch, &keys, err));
    if (join->plan->keys.count > 0)
        TRY(join_split_null_keys(join, &keys, op->scratch, &order, &count, err));
    if (!order) return spool_rows(op, in, &keys, err);

    Batch some;
    TRY(batch_select(&keys, order, count, op->scratch, &keys, err));
    TRY(batch_select(in, order, count, op->scratch, &some, err));
    TRY(spool_rows(op, &some, &keys, err));
    if (!gives_unmatched_probe_rows(join->plan->kind)) return true;
    TRY(batch_select(in, order + count, in->row_count - count, op->scratch, &some, err));
    return spool_rows(op, &some, NULL, err);
}

// ---- Joining

// Starts on a partition, with the probe rows of tasks `first` and on, up to `end`.
static bool start_piece(const Op *op, size_t partition, uint32_t first, uint32_t end, Error *err) {
    const JoinSpill *spill = spill_of(op->shared);
    const SpillingProbe *task = op->local;
    arena_reset(task->piece_arena);
    SpilledRows probe = {0};
    for (uint32_t i = first; i < end; i++)
        if (spill->probes[i])
            TRY(spool_list(spill->probes[i]->spool, partition, task->piece_arena, &probe, err));
    Piece piece = {.build = spill->build_rows[partition], .probe = spool_range(&probe)};
    piece.can_split = task->hasher.key_count > 0 && is_minor_part(&piece.build, spill->row_count);
    piece_joiner_start(task->joiner, piece);
    return true;
}

static bool begin_round(const Op *op, Error *err) {
    SpillingProbe *task = op->local;
    task->is_in_round = true;
    task->partition = 0;
    task->round_rows = MIN(task->round_rows * ROUND_GROWTH, full_round_rows(spill_of(op->shared)));
    return spool_flush(task->spool, err) && start_piece(op, 0, op->task, op->task + 1, err);
}

static bool continue_round(const Op *op, Batch *out, Error *err) {
    SpillingProbe *task = op->local;
    bool ended;
    TRY(piece_joiner_next(task->joiner, out, &ended, err));
    if (!ended) return true;
    if (++task->partition < (size_t)1 << spill_of(op->shared)->bits)
        return start_piece(op, task->partition, op->task, op->task + 1, err);
    task->is_in_round = false;
    empty_spool(task);
    return true;
}

static bool apply(Op *op, const Batch *in, Batch *out, Step *step, Error *err) {
    const SpillingProbe *task = op->local;
    if (task->is_in_round) {
        TRY(continue_round(op, out, err));
    } else {
        TRY(spool_batch(op, in, err));
        if (task->spooled_rows > task->round_rows) TRY(begin_round(op, err));
    }
    if (task->is_in_round) *step = STEP_HAS_MORE;
    return true;
}

// ---- Draining

// Without equalities there is one partition. The tasks can still share the work, if each may take
// its own probe rows past all the build rows.
static bool drains_by_task(const JoinPlan *plan) {
    return join_equality_count(plan) == 0 && !tracks_build_rows(plan->kind);
}

static bool begin_drain(Operator *shared, uint64_t *morsel_count, Error *err) {
    const JoinSpill *spill = spill_of(shared);
    for (uint32_t i = 0; i < shared->max_tasks; i++) {
        SpillingProbe *task = spill->probes[i];
        if (task && task->is_drained) empty_spool(task);
        if (!task || !task->spool) continue;
        TRY(spool_flush(task->spool, err));
        task->is_drained = true;
    }
    *morsel_count =
        drains_by_task(&shared->node->join) ? shared->max_tasks : (1U << spill->bits) + 1;
    return true;
}

static bool open_drain_morsel(Op *op, Error *err) {
    uint32_t morsel = (uint32_t)op->morsel;
    if (drains_by_task(&op->shared->node->join)) return start_piece(op, 0, morsel, morsel + 1, err);
    bool has_null_keys = morsel == 1U << spill_of(op->shared)->bits;
    return start_piece(op, morsel, 0, has_null_keys ? 0 : op->shared->max_tasks, err);
}

static bool give_rows(Op *op, Batch *out, Step *step, Error *err) {
    const SpillingProbe *task = op->local;
    bool ended;
    TRY(piece_joiner_next(task->joiner, out, &ended, err));
    if (!ended) *step = STEP_HAS_MORE;
    return true;
}

static const SourceOps drain = {
    .begin = begin_drain, .open_morsel = open_drain_morsel, .next = give_rows};

const TransformOps spilled_join_transform = {
    .init_local = init_local, .apply = apply, .drain = &drain};

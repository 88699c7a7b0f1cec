// The operator of a recursion. As a sink it takes the rows of the start or of one step, and makes
// them the working table. As a source it hands that table on, before the next step reads it.
// Only two generations of rows are held: the one that is read, and the one that is being made.
#include "exec/kept_rows.h"
#include "exec/operators.h"
#include "exec/seen_rows.h"

typedef struct RecursionTask {
    Arena *arenas[2]; // For the generations in turn.
    Keeper keeper;
} RecursionTask;

typedef struct Recursion {
    KeptRows rows;
    SeenRows *seen; // NULL for UNION ALL.
    RecursionTask *tasks;
    uint32_t turn;     // Which of the arenas are being filled.
    bool is_filtering; // A phase is looking up the new rows.
} Recursion;

static bool init(Operator *shared, Error *err) {
    const RecursionPlan *plan = &shared->node->recursion;
    Arena *arena = shared->arena;
    Recursion *recursion = arena_alloc(arena, sizeof *recursion, err);
    TRY(shared->global = recursion);
    TRY(recursion->tasks = arena_array(arena, shared->max_tasks, sizeof(RecursionTask), err));
    for (uint32_t i = 0; i < shared->max_tasks; i++)
        for (uint32_t turn = 0; turn < 2; turn++)
            TRY(recursion->tasks[i].arenas[turn] = arena_child(arena, NULL, err));
    if (!plan->distinct) return true;
    TRY(recursion->seen = arena_alloc(arena, sizeof(SeenRows), err));
    return seen_rows_init(recursion->seen, shared->plan, plan->columns, shared->options->hash_seed,
                          arena, err);
}

static bool consume(Op *op, const Batch *in, Step *step, Error *err) {
    UNUSED(step);
    const Recursion *recursion = op->global;
    RecursionTask *task = &recursion->tasks[op->task];
    Arena *arena = task->arenas[recursion->turn];
    if (!recursion->seen) return keeper_add(&task->keeper, op, in, arena, err);
    // Rows that may repeat earlier ones stay in memory until they have been looked up.
    Candidates *candidates;
    TRY(seen_rows_prepare(recursion->seen, in, arena, op->scratch, &candidates, err));
    KeptBatch kept = {.morsel = op->morsel, .keeper_data = candidates};
    TRY(batch_copy(in, arena, &kept.batch, err));
    return ARRAY_PUSH(arena, &task->keeper.batches, kept, err);
}

// The arena for the calls that run alone.
static Arena *own_arena(const Recursion *recursion) {
    return recursion->tasks[0].arenas[recursion->turn];
}

// Puts the tasks' batches in the place of the last working table.
static bool gather_rows(const Operator *shared, Recursion *recursion, Error *err) {
    recursion->rows = (KeptRows){.columns = shared->node->recursion.columns};
    for (uint32_t i = 0; i < shared->max_tasks; i++) {
        RecursionTask *task = &recursion->tasks[i];
        arena_reset(task->arenas[1 - recursion->turn]);
        TRY(kept_rows_add(&recursion->rows, task->keeper.batches, own_arena(recursion), err));
        task->keeper = (Keeper){0};
    }
    kept_rows_sort(&recursion->rows);
    return true;
}

// In the order of the batches, so that it is the first of equal rows that stays.
static bool filter_partition(Op *op, uint64_t partition, Error *err) {
    const Recursion *recursion = op->global;
    KeptBatches batches = recursion->rows.batches;
    for (uint32_t i = 0; i < batches.count; i++) {
        TRY(op_check_cancelled(op, err));
        TRY(seen_rows_add(recursion->seen, (uint32_t)partition, batches.items[i].keeper_data,
                          op->scratch, err));
    }
    return seen_rows_end_step(recursion->seen, (uint32_t)partition, op, err);
}

static bool drop_repeats(Recursion *recursion, Error *err) {
    KeptBatches *batches = &recursion->rows.batches;
    uint32_t count = 0;
    for (uint32_t i = 0; i < batches->count; i++) {
        KeptBatch kept = batches->items[i];
        TRY(seen_rows_drop_repeats(kept.keeper_data, own_arena(recursion), &kept.batch, err));
        if (kept.batch.row_count > 0) batches->items[count++] = kept;
    }
    batches->count = count;
    return true;
}

static bool finish(Op *const *ops, uint32_t task_count, FinishPhase *phase, Error *err) {
    UNUSED(task_count);
    const Operator *shared = ops[0]->shared;
    Recursion *recursion = shared->global;
    if (!recursion->is_filtering) TRY(gather_rows(shared, recursion, err));
    recursion->is_filtering = recursion->seen && !recursion->is_filtering;
    if (recursion->is_filtering) {
        *phase = (FinishPhase){.count = SEEN_PARTITIONS, .run = filter_partition};
        return true;
    }
    if (recursion->seen) TRY(drop_repeats(recursion, err));
    TRY(kept_rows_cut_morsels(&recursion->rows, shared->options, own_arena(recursion), err));
    recursion->turn = 1 - recursion->turn;
    return true;
}

static const SinkOps sink = {.consume = consume, .finish = finish};
const OperatorOps recursion_operator = {.init = init, .source = &kept_rows_source, .sink = &sink};

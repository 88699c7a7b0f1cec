#include "exec/window/feeder.h"

bool states_new(const Work *work, size_t count, Arena *arena, States *out) {
    size_t words = work->routine->aggregate.state_words;
    *out = (States){arena_array(arena, count, words * sizeof(uint64_t), work->err), words};
    return out->first != NULL;
}

bool states_finish(const Work *work, States states, uint32_t count, Vector *out) {
    return aggregate_set_finish(&work->routine->aggregate, 0, states, count, work->scratch, out,
                                work->err);
}

bool feeder_init(Feeder *feeder, const Work *work, uint32_t state_count, Arena *heap) {
    Arena *arena = work->scratch;
    *feeder = (Feeder){.work = work, .state_count = state_count, .heap = heap};
    TRY(feeder->scratch = arena_child(arena, NULL, work->err));
    TRY(feeder->rows = arena_buffer(arena, BATCH_MAX_ROWS, 2 * sizeof(uint32_t), work->err));
    feeder->groups = feeder->rows + BATCH_MAX_ROWS;
    return states_new(work, state_count, arena, &feeder->states);
}

static bool drop_repeats(Feeder *feeder) {
    const Work *work = feeder->work;
    bool *is_repeat = arena_buffer(feeder->scratch, feeder->count, sizeof(bool), work->err);
    TRY(is_repeat && tape_gather(&work->index->is_repeat, feeder->rows, feeder->count, is_repeat,
                                 feeder->scratch, work->err));
    uint32_t kept = 0;
    for (uint32_t i = 0; i < feeder->count; i++) {
        feeder->rows[kept] = feeder->rows[i];
        feeder->groups[kept] = feeder->groups[i];
        kept += !is_repeat[i];
    }
    feeder->count = kept;
    return true;
}

static bool list_positions(const Feeder *feeder, const uint64_t **out) {
    uint64_t *positions =
        arena_buffer(feeder->scratch, feeder->count, sizeof *positions, feeder->work->err);
    TRY(*out = positions);
    for (uint32_t i = 0; i < feeder->count; i++)
        positions[i] = feeder->rows[i];
    return true;
}

bool feeder_flush(Feeder *feeder) {
    const Work *work = feeder->work;
    const Routine *routine = work->routine;
    TRY(op_check_cancelled(work->op, work->err));
    arena_reset(feeder->scratch);
    if (tape_exists(&work->index->is_repeat)) TRY(drop_repeats(feeder));
    if (feeder->count == 0) return true;
    Batch args;
    TRY(batch_alloc(routine->inputs.count, feeder->count, feeder->scratch, &args, work->err));
    for (uint32_t i = 0; i < args.column_count; i++)
        TRY(column_gather(&work->block->columns[routine->inputs.items[i]], feeder->rows,
                          feeder->count, feeder->scratch, &args.columns[i], work->err));
    AggregateInput input = {.states = feeder->states,
                            .groups = feeder->groups,
                            .count = feeder->count,
                            .heap = feeder->heap};
    if (feeder->gives_positions) TRY(list_positions(feeder, &input.positions));
    feeder->count = 0;
    return aggregate_set_update(&routine->aggregate, &input, args.columns, feeder->scratch,
                                work->err);
}

bool feeder_add(Feeder *feeder, uint32_t start, uint32_t end, uint32_t state) {
    uint32_t *rows = feeder->rows;
    uint32_t *groups = feeder->groups;
    for (uint32_t row = start; row < end;) {
        if (feeder->count == BATCH_MAX_ROWS) TRY(feeder_flush(feeder));
        uint32_t count = feeder->count;
        for (uint32_t stop = MIN(end, row + BATCH_MAX_ROWS - count); row < stop; row++) {
            rows[count] = row;
            groups[count++] = state;
        }
        feeder->count = count;
    }
    return true;
}

bool feeder_finish(Feeder *feeder, Vector *out) {
    return feeder_flush(feeder) &&
           states_finish(feeder->work, feeder->states, feeder->state_count, out);
}

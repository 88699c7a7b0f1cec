// sum and avg of floats over short frames. Each frame is added up from its first row, as PostgreSQL
// does, since a difference of prefix sums would lose digits.
#include <math.h>

#include "exec/window/feeder.h"

typedef struct Addends {
    double *values; // 0 for a NULL.
    // For each row and for the end, how many earlier ones have a value, and one that is not finite.
    uint32_t *counts, *non_finite_counts;
} Addends;

// The block holds only the rows of one batch's frames.
static bool list_addends(const Work *work) {
    Arena *arena = work->index->arena;
    uint32_t row_count = work->block->row_count;
    Addends *addends = arena_alloc(arena, sizeof *addends, work->err);
    TRY(work->index->data = addends);
    TRY(addends->values = arena_buffer(arena, row_count, sizeof(double), work->err));
    TRY(addends->counts = arena_array(arena, row_count + 1, sizeof(uint32_t), work->err));
    TRY(addends->non_finite_counts =
            arena_array(arena, row_count + 1, sizeof(uint32_t), work->err));
    Column column;
    TRY(work_read_column(work, work_arg(work, 0), (Stretch){0, row_count}, &column));
    for (uint32_t row = 0; row < row_count; row++) {
        const void *datum = column_at(&column, row);
        bool is_null = column_is_null(&column, row);
        double value =
            column.storage == STORAGE_F32 ? *(const float *)datum : *(const double *)datum;
        addends->values[row] = is_null ? 0 : value;
        addends->counts[row + 1] = addends->counts[row] + !is_null;
        addends->non_finite_counts[row + 1] =
            addends->non_finite_counts[row] + !isfinite(addends->values[row]);
    }
    return true;
}

static bool sum_frames(const Work *work, const Frames *frames, Vector *out) {
    const Addends addends = *(const Addends *)work->index->data;
    States states;
    TRY(states_new(work, frames->count, work->scratch, &states));
    for (uint32_t part = 0; part < frames->part_count; part++) {
        for (uint32_t i = 0; i < frames->count; i++) {
            FloatSum *state = state_at(states, i);
            uint32_t start = frames->starts[part][i];
            uint32_t end = frames->ends[part][i];
            double sum = state->sum;
            for (uint32_t row = start; row < end; row++)
                sum += addends.values[row];
            state->sum = sum;
            state->count += addends.counts[end] - addends.counts[start];
            state->non_finite_count +=
                addends.non_finite_counts[end] - addends.non_finite_counts[start];
        }
    }
    return states_finish(work, states, frames->count, out);
}

const Method float_sum_method = {
    .name = "short sums", .build_index = list_addends, .for_frames = sum_frames};

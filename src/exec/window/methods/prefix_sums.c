// count, and sum and avg of exact numbers: a frame's is the difference of two prefix sums.
#include "exec/window/feeder.h"
#include "exec/window/frames.h"
#include "exec/window/row_counts.h"
#include "kernel/specialize.h"
#include "vector/number/numeric.h"

// Each tape has an item for each row and for the end, which covers the rows before it.
typedef struct PrefixSums {
    Tape counts; // Absent if every row counts.
    Tape sums;   // Of 64 bits for values of up to 32, and otherwise of 128.
    Tape wraps;  // For values of 128 bits: how many times the sum has wrapped around upwards.
} PrefixSums;

// ---- The index

static bool is_counted(const Work *work, Stretch rows, bool *out) {
    const Routine *routine = work->routine;
    bool asks_filter = routine->args.count == 0;
    Column column;
    if (asks_filter)
        TRY(work_read_column(work, &work->block->columns[routine->filter], rows, &column));
    else
        TRY(work_read_nulls(work, work_arg(work, 0), rows, &column));
    const bool *is_repeat = NULL;
    if (routine->skips_repeats) TRY(is_repeat = work_read(work, &work->index->is_repeat, rows));
    for (uint32_t i = 0; i < rows.count; i++) {
        bool is_given = asks_filter ? column_is_true(&column, i) : !column_is_null(&column, i);
        out[i] = is_given & !(is_repeat && is_repeat[i]);
    }
    return true;
}

static bool index_counts(const Work *work) {
    const Routine *routine = work->routine;
    PrefixSums *index = arena_alloc(work->index->arena, sizeof *index, work->err);
    TRY(work->index->data = index);
    bool skips_rows = routine->args.count == 0
                          ? routine->filter != NO_COLUMN
                          : routine->skips_repeats || column_tape_may_be_null(work_arg(work, 0));
    return !skips_rows || row_counts_build(work, is_counted, &index->counts);
}

// A stretch of rows, and the items that follow each of them.
typedef struct Summing {
    Column values;
    const uint32_t *counts;
    void *sums;
    int32_t *wraps;
} Summing;

typedef struct RunningSum {
    Int128 sum;
    int32_t wraps;
} RunningSum;

static inline ALWAYS_INLINE void sum_loop(Storage storage, Summing rows, uint32_t count,
                                          RunningSum *total) {
    Int128 sum = total->sum;
    for (uint32_t i = 0; i < count; i++) {
        Int128 value = storage_load_integer(storage, rows.values.values, i & rows.values.row_mask);
        if (rows.counts) value &= -(Int128)(rows.counts[i + 1] - rows.counts[i]);
        if (storage == STORAGE_I128) {
            if (__builtin_add_overflow(sum, value, &sum)) total->wraps += value < 0 ? -1 : 1;
            rows.wraps[i] = total->wraps;
        } else {
            sum += value;
        }
        if (storage_width(storage) <= sizeof(int32_t))
            ((int64_t *)rows.sums)[i] = (int64_t)sum;
        else
            ((Int128 *)rows.sums)[i] = sum;
    }
    total->sum = sum;
}

static bool sum_stretch(const Work *work, const PrefixSums *index, Stretch rows,
                        RunningSum *total) {
    Stretch places = {rows.first + 1, rows.count};
    Summing summing = {0};
    TRY(work_begin_step(work) && work_read_column(work, work_arg(work, 0), rows, &summing.values));
    if (tape_exists(&index->counts))
        TRY(summing.counts =
                work_read(work, &index->counts, (Stretch){rows.first, rows.count + 1}));
    TRY(summing.sums = work_draft(work, &index->sums, places));
    if (summing.values.storage == STORAGE_I128)
        TRY(summing.wraps = work_draft(work, &index->wraps, places));
    WITH_INTEGER_STORAGE(summing.values.storage, sum_loop, summing, rows.count, total)
    return work_write(work, &index->sums, places, summing.sums) &&
           (!summing.wraps || work_write(work, &index->wraps, places, summing.wraps));
}

static bool start_tape(const Work *work, size_t width, Tape *tape) {
    const Int128 zero = 0;
    return work_new_tape(work, work->block->row_count + 1, width, tape) &&
           tape_write(tape, 0, 1, &zero, work->err);
}

static bool index_sums(const Work *work) {
    TRY(index_counts(work));
    PrefixSums *index = work->index->data;
    size_t width = type_width(work_arg(work, 0)->type);
    TRY(start_tape(work, width <= sizeof(int32_t) ? sizeof(int64_t) : sizeof(Int128),
                   &index->sums));
    if (width == sizeof(Int128)) TRY(start_tape(work, sizeof(int32_t), &index->wraps));
    RunningSum total = {0};
    for (Stretch rows = {0}; stretch_next(&rows, work->block->row_count);)
        TRY(sum_stretch(work, index, rows, &total));
    return true;
}

// ---- Frames

static bool count_frames(const Work *work, const Frames *frames, Vector *out) {
    const PrefixSums *index = work->index->data;
    Frames counted = *frames;
    TRY(row_counts_narrow_frames(work, &index->counts, &counted));
    TRY(work_new_result(work, counted.count, out));
    for (uint32_t i = 0; i < counted.count; i++)
        ((int64_t *)out->values)[i] = frame_width(&counted, i);
    return true;
}

// A tape's items at the edges of one part of each frame.
typedef struct EdgeItems {
    const void *starts, *ends;
} EdgeItems;

static bool read_edges(const Work *work, const Tape *tape, const Frames *frames, uint32_t part,
                       EdgeItems *out) {
    TRY(out->starts = work_gather(work, tape, frames->starts[part], frames->count));
    out->ends = work_gather(work, tape, frames->ends[part], frames->count);
    return out->ends != NULL;
}

// Where the values are too narrow for a sum to wrap around.
static void add_part(EdgeItems sums, size_t width, uint32_t count, IntegerSum *states) {
    if (width == sizeof(int64_t)) {
        for (uint32_t i = 0; i < count; i++)
            states[i].sum += ((const int64_t *)sums.ends)[i] - ((const int64_t *)sums.starts)[i];
    } else {
        for (uint32_t i = 0; i < count; i++)
            states[i].sum += ((const Int128 *)sums.ends)[i] - ((const Int128 *)sums.starts)[i];
    }
}

// Also counts how many times each frame's sum has wrapped around.
static void add_wrapping_part(EdgeItems sums, EdgeItems wraps, uint32_t count, IntegerSum *states,
                              int64_t *frame_wraps) {
    for (uint32_t i = 0; i < count; i++) {
        Int128 sum = states[i].sum;
        int64_t turns =
            (int64_t)((const int32_t *)wraps.ends)[i] - ((const int32_t *)wraps.starts)[i];
        if (__builtin_add_overflow(sum, ((const Int128 *)sums.ends)[i], &sum))
            turns += sum < 0 ? 1 : -1;
        if (__builtin_sub_overflow(sum, ((const Int128 *)sums.starts)[i], &sum))
            turns += sum < 0 ? 1 : -1;
        states[i].sum = sum;
        frame_wraps[i] += turns;
    }
}

static bool add_parts(const Work *work, const Frames *frames, IntegerSum *states) {
    const PrefixSums *index = work->index->data;
    int64_t *frame_wraps = NULL;
    if (tape_exists(&index->wraps))
        TRY(frame_wraps = arena_array(work->scratch, frames->count, sizeof(int64_t), work->err));
    for (uint32_t part = 0; part < frames->part_count; part++) {
        EdgeItems sums;
        EdgeItems wraps;
        TRY(read_edges(work, &index->sums, frames, part, &sums));
        if (frame_wraps) {
            TRY(read_edges(work, &index->wraps, frames, part, &wraps));
            add_wrapping_part(sums, wraps, frames->count, states, frame_wraps);
        } else {
            add_part(sums, index->sums.width, frames->count, states);
        }
    }
    for (uint32_t i = 0; frame_wraps && i < frames->count; i++)
        if (frame_wraps[i] != 0) return numeric_overflow(call_type(work->routine->call), work->err);
    return true;
}

static bool sum_frames(const Work *work, const Frames *frames, Vector *out) {
    const PrefixSums *index = work->index->data;
    States states;
    TRY(states_new(work, frames->count, work->scratch, &states));
    assert(states.stride * sizeof(uint64_t) == sizeof(IntegerSum));
    IntegerSum *sums = state_at(states, 0);
    Frames counted = *frames;
    TRY(add_parts(work, frames, sums) && row_counts_narrow_frames(work, &index->counts, &counted));
    for (uint32_t i = 0; i < counted.count; i++)
        sums[i].count = frame_width(&counted, i);
    return states_finish(work, states, frames->count, out);
}

const Method prefix_count_method = {
    .name = "prefix sums", .build_index = index_counts, .for_frames = count_frames};
const Method prefix_sum_method = {
    .name = "prefix sums", .build_index = index_sums, .for_frames = sum_frames};

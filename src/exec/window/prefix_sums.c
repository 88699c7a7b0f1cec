// count, and sum and avg of exact numbers: a frame's is the difference of two prefix sums.
#include "exec/window/feeder.h"
#include "exec/window/frames.h"
#include "kernel/specialize.h"
#include "vector/numeric.h"

// Each array has an item for each row and for the end, which covers the rows before it.
typedef struct PrefixSums {
    uint32_t *counts;     // Absent if every row counts.
    int64_t *narrow_sums; // For values of up to 32 bits.
    Int128 *wide_sums;    // These wrap around,
    int32_t *wraps;       // this many times upwards. Absent if they never do.
} PrefixSums;

static bool count_rows(const Work *work, PrefixSums *sums) {
    const Routine *routine = work->routine;
    const Column *values = routine->args.count > 0 ? work_arg(work, 0) : NULL;
    const Column *filter =
        !values && routine->filter != NO_COLUMN ? &work->block->columns[routine->filter] : NULL;
    const bool *is_repeat = work->index->is_repeat;
    if (!filter && !is_repeat && !(values && values->is_null)) return true;
    uint32_t row_count = work->block->row_count;
    uint32_t *counts = arena_buffer(work->index->arena, row_count + 1, sizeof *counts, work->err);
    TRY(sums->counts = counts);
    uint32_t count = counts[0] = 0;
    for (uint32_t row = 0; row < row_count; row++) {
        bool is_given =
            filter ? column_is_true(filter, row) : !values || !column_is_null(values, row);
        counts[row + 1] = count += is_given & !(is_repeat && is_repeat[row]);
    }
    return true;
}

static inline ALWAYS_INLINE Int128 counted_value(Storage storage, const Column *values,
                                                 const uint32_t *counts, uint32_t row) {
    Int128 value = storage_load_integer(storage, values->values, row & values->row_mask);
    return counts ? value & -(Int128)(counts[row + 1] - counts[row]) : value;
}

static inline ALWAYS_INLINE void sum_loop(Storage storage, Column values, PrefixSums sums,
                                          uint32_t row_count, bool *wraps) {
    Int128 sum = 0;
    for (uint32_t row = 0; row < row_count; row++) {
        Int128 value = counted_value(storage, &values, sums.counts, row);
        if (storage == STORAGE_I128)
            *wraps |= __builtin_add_overflow(sum, value, &sum);
        else
            sum += value;
        if (storage_width(storage) <= sizeof(int32_t))
            sums.narrow_sums[row + 1] = (int64_t)sum;
        else
            sums.wide_sums[row + 1] = sum;
    }
}

static bool count_wraps(const Work *work, PrefixSums *sums) {
    uint32_t row_count = work->block->row_count;
    TRY(sums->wraps = arena_array(work->index->arena, row_count + 1, sizeof(int32_t), work->err));
    for (uint32_t row = 0; row < row_count; row++) {
        Int128 value = counted_value(STORAGE_I128, work_arg(work, 0), sums->counts, row);
        Int128 sum;
        bool wraps = __builtin_add_overflow(sums->wide_sums[row], value, &sum);
        sums->wraps[row + 1] = sums->wraps[row] + (value < 0 ? -wraps : wraps);
    }
    return true;
}

static bool index_counts(const Work *work) {
    PrefixSums *sums = arena_alloc(work->index->arena, sizeof *sums, work->err);
    TRY(work->index->data = sums);
    return count_rows(work, sums);
}

static bool index_sums(const Work *work) {
    TRY(index_counts(work));
    PrefixSums *sums = work->index->data;
    const Column *values = work_arg(work, 0);
    uint32_t row_count = work->block->row_count;
    bool is_narrow = storage_width(values->storage) <= sizeof(int32_t);
    size_t width = is_narrow ? sizeof(int64_t) : sizeof(Int128);
    void *array = arena_buffer(work->index->arena, row_count + 1, width, work->err);
    TRY(array);
    memset(array, 0, width);
    if (is_narrow)
        sums->narrow_sums = array;
    else
        sums->wide_sums = array;
    bool wraps = false;
    WITH_INTEGER_STORAGE(values->storage, sum_loop, *values, *sums, row_count, &wraps)
    return !wraps || count_wraps(work, sums);
}

static bool count_frames(const Work *work, const Frames *frames, Vector *out) {
    const uint32_t *before = ((const PrefixSums *)work->index->data)->counts;
    TRY(work_new_result(work, frames->count, out));
    for (uint32_t i = 0; i < frames->count; i++)
        ((int64_t *)out->values)[i] = frame_count(frames, i, before);
    return true;
}

static void add_part(PrefixSums sums, const uint32_t *starts, const uint32_t *ends, uint32_t count,
                     IntegerSum *states) {
    for (uint32_t i = 0; i < count; i++) {
        uint32_t start = starts[i];
        uint32_t end = ends[i];
        UInt128 sum = sums.narrow_sums
                          ? (UInt128)(sums.narrow_sums[end] - sums.narrow_sums[start])
                          : (UInt128)sums.wide_sums[end] - (UInt128)sums.wide_sums[start];
        states[i].sum = (Int128)((UInt128)states[i].sum + sum);
        states[i].count += sums.counts ? sums.counts[end] - sums.counts[start] : end - start;
    }
}

// Whether the true sum of a frame is the one that wrapping arithmetic gives.
static bool sum_fits(const PrefixSums *sums, const Frames *frames, uint32_t frame) {
    Int128 sum = 0;
    int64_t wraps = 0;
    for (uint32_t part = 0; part < frames->part_count; part++) {
        uint32_t start = frames->starts[part][frame];
        uint32_t end = frames->ends[part][frame];
        if (sums->wraps) wraps += (int64_t)sums->wraps[end] - sums->wraps[start];
        if (__builtin_add_overflow(sum, sums->wide_sums[end], &sum)) wraps += sum < 0 ? 1 : -1;
        if (__builtin_sub_overflow(sum, sums->wide_sums[start], &sum)) wraps += sum < 0 ? 1 : -1;
    }
    return wraps == 0;
}

static bool sum_frames(const Work *work, const Frames *frames, Vector *out) {
    const PrefixSums *sums = work->index->data;
    for (uint32_t i = 0; work_arg(work, 0)->storage == STORAGE_I128 && i < frames->count; i++)
        if (!sum_fits(sums, frames, i))
            return numeric_overflow(call_type(work->routine->call), work->err);
    States states;
    TRY(states_new(work, frames->count, work->scratch, &states));
    assert(states.stride * sizeof(uint64_t) == sizeof(IntegerSum));
    for (uint32_t part = 0; part < frames->part_count; part++)
        add_part(*sums, frames->starts[part], frames->ends[part], frames->count,
                 state_at(states, 0));
    return states_finish(work, states, frames->count, out);
}

const Method prefix_count_method = {
    .name = "prefix sums", .build_index = index_counts, .for_frames = count_frames};
const Method prefix_sum_method = {
    .name = "prefix sums", .build_index = index_sums, .for_frames = sum_frames};

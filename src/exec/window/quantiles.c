// Medians and other quantiles. A wavelet matrix over the values' ids finds the value of any rank in
// any frame, in one step for each bit of an id. Each level holds one bit of every id, from the
// highest, and the next level has the rows with a 0 there before those with a 1.
#include "exec/window/frames.h"
#include "exec/window/value_ids.h"
#include "expr/aggregates/quantile.h"

typedef struct BitBlock {
    uint64_t bits;
    uint32_t ones_before;
} BitBlock;

typedef struct Level {
    BitBlock *blocks;
    uint32_t zero_count;
} Level;

typedef struct Wavelet {
    const ValueIds *values;
    uint32_t *counts; // For each row and for the end, how many earlier ones have a value.
    Level levels[32];
    unsigned level_count;
} Wavelet;

static inline uint32_t ones_before(const Level *level, uint32_t position) {
    const BitBlock *block = &level->blocks[position / 64];
    uint64_t earlier = ((uint64_t)1 << position % 64) - 1;
    return block->ones_before + (uint32_t)__builtin_popcountll(block->bits & earlier);
}

// Takes one bit of `ids`, and puts them in the next level's order. `spare` has room for as many.
static void fill_level(Level *level, unsigned bit, uint32_t *ids, uint32_t *spare, uint32_t count) {
    uint32_t zeros = 0;
    uint32_t ones = 0;
    for (uint32_t first = 0; first <= count; first += 64) {
        BitBlock block = {.ones_before = ones};
        for (uint32_t i = first; i < MIN(first + 64, count); i++) {
            uint32_t id = ids[i];
            uint32_t is_one = id >> bit & 1;
            block.bits |= (uint64_t)is_one << (i - first);
            ids[zeros] = spare[ones] = id;
            zeros += 1 - is_one;
            ones += is_one;
        }
        level->blocks[first / 64] = block;
    }
    memcpy(ids + zeros, spare, ones * sizeof *ids);
    level->zero_count = zeros;
}

static bool build_wavelet(const Work *work) {
    Arena *arena = work->index->arena;
    uint32_t row_count = work->block->row_count;
    Wavelet *wavelet = arena_alloc(arena, sizeof *wavelet, work->err);
    ValueIds *values;
    TRY(wavelet && value_ids_new(work, true, arena, &values));
    work->index->data = wavelet;
    wavelet->values = values;
    TRY(wavelet->counts = arena_array(arena, row_count + 1, sizeof(uint32_t), work->err));
    for (uint32_t row = 0; row < row_count; row++)
        wavelet->counts[row + 1] = wavelet->counts[row] + (values->ids[row] < values->count);

    uint32_t *spare = arena_buffer(work->scratch, row_count, sizeof *spare, work->err);
    TRY(spare);
    wavelet->level_count = bit_width(values->count);
    for (unsigned i = 0; i < wavelet->level_count; i++) {
        TRY(op_check_cancelled(work->op, work->err));
        Level *level = &wavelet->levels[i];
        TRY(level->blocks = arena_buffer(arena, row_count / 64 + 1, sizeof(BitBlock), work->err));
        fill_level(level, wavelet->level_count - 1 - i, values->ids, spare, row_count);
    }
    return true;
}

typedef struct FrameValues {
    const Wavelet *wavelet;
    const Column *column;
    const Frames *frames;
    uint32_t frame;
} FrameValues;

static bool value_of_rank(void *context, size_t rank, Datum *out, Error *err) {
    UNUSED(err);
    const FrameValues *values = context;
    const Wavelet *wavelet = values->wavelet;
    size_t edge_count = 2 * (size_t)values->frames->part_count;
    uint32_t edges[2 * MAX_FRAME_PARTS];
    for (size_t i = 0; i < edge_count; i += 2) {
        edges[i] = values->frames->starts[i / 2][values->frame];
        edges[i + 1] = values->frames->ends[i / 2][values->frame];
    }
    uint32_t id = 0;
    for (const Level *level = wavelet->levels; level < wavelet->levels + wavelet->level_count;
         level++) {
        uint32_t ones[2 * MAX_FRAME_PARTS];
        uint32_t zero_count = 0;
        for (size_t i = 0; i < edge_count; i += 2) {
            ones[i] = ones_before(level, edges[i]);
            ones[i + 1] = ones_before(level, edges[i + 1]);
            zero_count += (edges[i + 1] - ones[i + 1]) - (edges[i] - ones[i]);
        }
        bool is_one = rank >= zero_count;
        id = id << 1 | is_one;
        rank -= is_one ? zero_count : 0;
        for (size_t i = 0; i < edge_count; i++)
            edges[i] = is_one ? level->zero_count + ones[i] : edges[i] - ones[i];
    }
    memcpy(out, column_at(values->column, value_row(wavelet->values, id)),
           storage_width(values->column->storage));
    return true;
}

static bool find_quantiles(const Work *work, const Frames *frames, Vector *out) {
    const AggregateCall *call = &work->routine->call->aggregate.call;
    FrameValues values = {
        .wavelet = work->index->data, .column = work_arg(work, 0), .frames = frames};
    TRY(work_new_result(work, frames->count, out));
    memset(out->values, 0, frames->count * type_width(out->type));
    for (; values.frame < frames->count; values.frame++) {
        SortedValues sorted = {.count = frame_count(frames, values.frame, values.wavelet->counts),
                               .get = value_of_rank,
                               .context = &values};
        TRY(quantile_result(call, &sorted, out, values.frame, work->scratch, work->err));
    }
    return true;
}

const Method quantile_method = {
    .name = "wavelet matrix", .build_index = build_wavelet, .for_frames = find_quantiles};

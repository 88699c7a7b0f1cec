// Medians and other quantiles. A wavelet matrix over the values' ids finds the value of any rank in
// any frame, in one step for each bit of an id. Each level holds one bit of every id, from the
// highest, and the next level has the rows with a 0 there before those with a 1.
#include "exec/window/frames.h"
#include "exec/window/row_counts.h"
#include "exec/window/value_ids.h"
#include "expr/aggregates/quantile/result.h"

typedef struct BitBlock {
    uint64_t bits, ones_before;
} BitBlock;

typedef struct Wavelet {
    ValueIds values; // Building the levels uses up its `ids`.
    Tape counts;     // For each row and for the end, how many earlier ones have a value.
    Tape blocks;     // One level after another.
    size_t level_blocks;
    uint32_t zero_counts[32];
    unsigned level_count;
} Wavelet;

// ---- The index

// A level while it is filled. The ids with a 0 stay on their tape, and the others wait on `spare`.
typedef struct Filling {
    unsigned bit;
    Tape blocks;
    const Tape *ids, *spare;
    uint32_t zero_count, one_count;
} Filling;

static bool fill_stretch(const Work *work, Filling *level, Stretch rows) {
    const uint32_t *ids = work_read(work, level->ids, rows);
    TRY(ids);
    BitBlock blocks[STRETCH_ROWS / 64];
    uint32_t zeros[STRETCH_ROWS];
    uint32_t ones[STRETCH_ROWS];
    uint32_t zero_count = 0;
    uint32_t one_count = 0;
    for (uint32_t first = 0; first < rows.count; first += 64) {
        BitBlock block = {.ones_before = level->one_count + one_count};
        for (uint32_t i = first; i < MIN(first + 64, rows.count); i++) {
            uint32_t is_one = ids[i] >> level->bit & 1;
            block.bits |= (uint64_t)is_one << (i - first);
            zeros[zero_count] = ones[one_count] = ids[i];
            zero_count += 1 - is_one;
            one_count += is_one;
        }
        blocks[first / 64] = block;
    }
    TRY(tape_write(&level->blocks, rows.first / 64, divide_up(rows.count, 64), blocks, work->err));
    TRY(tape_write(level->ids, level->zero_count, zero_count, zeros, work->err));
    TRY(tape_write(level->spare, level->one_count, one_count, ones, work->err));
    level->zero_count += zero_count;
    level->one_count += one_count;
    return true;
}

// Takes one bit of the ids, and puts them in the next level's order.
static bool fill_level(const Work *work, Filling *level) {
    uint32_t row_count = work->block->row_count;
    for (Stretch rows = {0}; stretch_next(&rows, row_count);)
        TRY(work_begin_step(work) && fill_stretch(work, level, rows));
    for (Stretch places = {0}; stretch_next(&places, level->one_count);) {
        TRY(work_begin_step(work));
        const uint32_t *ones = work_read(work, level->spare, places);
        TRY(ones && tape_write(level->ids, level->zero_count + places.first, places.count, ones,
                               work->err));
    }
    BitBlock end = {.ones_before = level->one_count};
    return row_count % 64 != 0 || tape_write(&level->blocks, row_count / 64, 1, &end, work->err);
}

static bool has_value(const Work *work, Stretch rows, bool *out) {
    const ValueIds *values = &((const Wavelet *)work->index->data)->values;
    const uint32_t *ids = work_read(work, &values->ids, rows);
    TRY(ids);
    for (uint32_t i = 0; i < rows.count; i++)
        out[i] = ids[i] < values->count;
    return true;
}

static bool build_wavelet(const Work *work) {
    uint32_t row_count = work->block->row_count;
    Wavelet *wavelet = arena_alloc(work->index->arena, sizeof *wavelet, work->err);
    TRY((work->index->data = wavelet) && value_ids_init(&wavelet->values, work, true));
    TRY(row_counts_build(work, has_value, &wavelet->counts));
    wavelet->level_count = bit_width(wavelet->values.count);
    wavelet->level_blocks = row_count / 64 + 1;
    TRY(work_new_tape(work, wavelet->level_count * wavelet->level_blocks, sizeof(BitBlock),
                      &wavelet->blocks));

    Arena *temporary = arena_child(work->index->arena, NULL, work->err);
    Tape spare;
    TRY(temporary &&
        tape_init(&spare, work->block->store, row_count, sizeof(uint32_t), temporary, work->err));
    for (unsigned i = 0; i < wavelet->level_count; i++) {
        Filling level = {.bit = wavelet->level_count - 1 - i,
                         .blocks = tape_from(&wavelet->blocks, i * wavelet->level_blocks),
                         .ids = &wavelet->values.ids,
                         .spare = &spare};
        TRY(fill_level(work, &level));
        wavelet->zero_counts[i] = level.zero_count;
    }
    arena_release(temporary);
    return true;
}

// ---- Frames

// A task's cursor.
typedef struct WaveletReader {
    TapeCache blocks, column;
    ValueRows values;
} WaveletReader;

typedef struct FrameValues {
    const Work *work;
    const Frames *frames;
    uint32_t frame;
} FrameValues;

static inline bool count_ones_before(WaveletReader *reader, size_t first_block, uint32_t position,
                                     uint32_t *out, Error *err) {
    const BitBlock *block = tape_cache_read(&reader->blocks, first_block + position / 64, err);
    TRY(block);
    uint64_t earlier = ((uint64_t)1 << position % 64) - 1;
    *out = (uint32_t)block->ones_before + (uint32_t)__builtin_popcountll(block->bits & earlier);
    return true;
}

static bool find_id_of_rank(const FrameValues *values, size_t rank, uint32_t *out, Error *err) {
    const Wavelet *wavelet = values->work->index->data;
    WaveletReader *reader = values->work->cursor->data;
    size_t edge_count = 2 * (size_t)values->frames->part_count;
    uint32_t edges[2 * MAX_FRAME_PARTS];
    for (size_t i = 0; i < edge_count; i += 2) {
        edges[i] = values->frames->starts[i / 2][values->frame];
        edges[i + 1] = values->frames->ends[i / 2][values->frame];
    }
    uint32_t id = 0;
    for (unsigned level = 0; level < wavelet->level_count; level++) {
        size_t first_block = level * wavelet->level_blocks;
        uint32_t ones[2 * MAX_FRAME_PARTS];
        uint32_t zero_count = 0;
        for (size_t i = 0; i < edge_count; i += 2) {
            TRY(count_ones_before(reader, first_block, edges[i], &ones[i], err));
            TRY(count_ones_before(reader, first_block, edges[i + 1], &ones[i + 1], err));
            zero_count += (edges[i + 1] - ones[i + 1]) - (edges[i] - ones[i]);
        }
        bool is_one = rank >= zero_count;
        id = id << 1 | is_one;
        rank -= is_one ? zero_count : 0;
        for (size_t i = 0; i < edge_count; i++)
            edges[i] = is_one ? wavelet->zero_counts[level] + ones[i] : edges[i] - ones[i];
    }
    *out = id;
    return true;
}

static bool value_of_rank(void *context, size_t rank, Datum *out, Error *err) {
    const FrameValues *values = context;
    const Work *work = values->work;
    WaveletReader *reader = work->cursor->data;
    uint32_t id;
    uint32_t row;
    return find_id_of_rank(values, rank, &id, err) &&
           value_rows_first(&reader->values, id, &row, err) &&
           column_get(work_arg(work, 0), &reader->column, row, work->scratch, out, err);
}

static bool open_reader(const Work *work) {
    const Wavelet *wavelet = work->index->data;
    Cursor *cursor = work->cursor;
    if (cursor->data) return true;
    WaveletReader *reader = arena_alloc(cursor->arena, sizeof *reader, work->err);
    TRY(cursor->data = reader);
    reader->blocks = tape_cache_new(&wavelet->blocks, cursor->arena);
    reader->column = tape_cache_new(&work_arg(work, 0)->values, cursor->arena);
    reader->values = value_rows_new(&wavelet->values, cursor->arena);
    return true;
}

static bool find_quantiles(const Work *work, const Frames *frames, Vector *out) {
    const AggregateCall *call = &work->routine->call->aggregate.call;
    const Wavelet *wavelet = work->index->data;
    Frames counted = *frames;
    TRY(open_reader(work) && row_counts_narrow_frames(work, &wavelet->counts, &counted));
    TRY(work_new_result(work, frames->count, out));
    memset(out->values, 0, frames->count * type_width(out->type));
    for (FrameValues values = {work, frames, 0}; values.frame < frames->count; values.frame++) {
        SortedValues sorted = {
            .count = frame_width(&counted, values.frame), .get = value_of_rank, .context = &values};
        TRY(quantile_result(call, &sorted, out, values.frame, work->scratch, work->err));
    }
    return true;
}

const Method quantile_method = {
    .name = "wavelet matrix", .build_index = build_wavelet, .for_frames = find_quantiles};

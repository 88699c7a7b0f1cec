// Takes rows out of segments, and tests them where they lie.
// Nothing prefetches the next batch. Hashing 54M cached bigints on an AMD EPYC took 1.7 to 1.8 ns a
// row without that, and 2.0 to 2.1 ns with 512 bytes to 16 KiB prefetched.
#include "table/columnar/segment.h"

#include "kernel/gather.h"
#include "kernel/row_mask.h"

// When fewer than one row in this many is wanted, searching for each one's run beats numbering all.
enum { SPARSE_ROW_RATIO = 16 };

// Gathered rows stay runs if those average this many.
enum { MIN_GATHERED_RUN_ROWS = 16 };

static uint64_t *alloc_mask(uint32_t bits, Arena *scratch, Error *err) {
    return arena_buffer(scratch, bitmap_words(bits), sizeof(uint64_t), err);
}

// The first `count` items at `width`, or NULL.
static void *widen(NarrowArray array, uint32_t count, size_t width, Arena *scratch, Error *err) {
    if (array.width == width) return (void *)array.data;
    void *items = arena_buffer(scratch, count, width, err);
    if (items) narrow_kernels()->unpack(&array, count, width, items);
    return items;
}

static void *widen_some(NarrowArray array, const uint32_t *index, uint32_t count, size_t width,
                        Arena *scratch, Error *err) {
    void *items = arena_buffer(scratch, count, width, err);
    if (!items) return NULL;
    if (array.width == width)
        gather_kernels()->gather(array.data, width, index, count, items);
    else
        narrow_kernels()->unpack_some(&array, index, count, width, items);
    return items;
}

// A stretch of the segment's values, which are its rows only if it is flat.
static bool read_values(const Segment *segment, uint32_t first, uint32_t count, Arena *scratch,
                        Vector *out, Error *err) {
    *out = (Vector){.type = segment->type, .encoding = segment->encoding, .value_count = count};
    NarrowArray values = narrow_skip(segment->values, first);
    TRY(out->values = widen(values, count, type_width(segment->type), scratch, err));
    if (!segment->validity) return true;
    if (first % 64 == 0) {
        out->validity = (uint64_t *)segment->validity + first / 64;
        return true;
    }
    TRY(out->validity = alloc_mask(count, scratch, err));
    bitmap_copy(segment->validity, first, count, out->validity);
    return true;
}

// The values at `first` plus each of `index`, as a flat vector.
static bool gather_values(const Segment *segment, uint32_t first, const uint32_t *index,
                          uint32_t count, Arena *scratch, Vector *out, Error *err) {
    *out = (Vector){.type = segment->type, .encoding = ENCODING_FLAT, .value_count = count};
    NarrowArray values = narrow_skip(segment->values, first);
    TRY(out->values = widen_some(values, index, count, type_width(segment->type), scratch, err));
    if (!segment->validity) return true;
    const uint64_t *validity = segment->validity + first / 64;
    if (first % 64 != 0) {
        uint32_t bits = index[count - 1] + 1;
        uint64_t *shifted = alloc_mask(bits, scratch, err);
        TRY(shifted);
        bitmap_copy(segment->validity, first, bits, shifted);
        validity = shifted;
    }
    TRY(out->validity = alloc_mask(count, scratch, err));
    gather_kernels()->gather_bits(validity, index, count, out->validity);
    return true;
}

static uint32_t find_run(const Segment *segment, uint32_t row) {
    const uint16_t *ends = segment->index.data;
    const uint16_t *mark = &segment->run_marks[row / RUN_MARK_ROWS];
    uint32_t run = mark[0];
    for (uint32_t choices = mark[1] - run + 1; choices > 1; choices -= choices / 2)
        run += ends[run + choices / 2 - 1] <= row ? choices / 2 : 0;
    return run;
}

// The runs that cover some rows, with their ends counted from the first of those rows.
typedef struct RunSlice {
    uint32_t first, count;
    uint32_t *ends;
} RunSlice;

static bool slice_runs(SegmentSlice slice, uint32_t rows, Arena *scratch, RunSlice *out,
                       Error *err) {
    out->first = find_run(slice.segment, slice.first);
    out->count = find_run(slice.segment, slice.first + rows - 1) - out->first + 1;
    NarrowArray ends = narrow_skip(slice.segment->index, out->first);
    ends.base = -(Int128)slice.first;
    TRY(out->ends = widen(ends, out->count, sizeof(uint32_t), scratch, err));
    out->ends[out->count - 1] = rows;
    return true;
}

static bool read_dictionary(const Segment *segment, const uint32_t *codes, Arena *scratch,
                            Vector *out, Error *err) {
    TRY(codes && read_values(segment, 0, segment->value_count, scratch, out, err));
    out->index = codes;
    out->dictionary_id = segment->dictionary_id;
    return true;
}

bool segment_read_entries(const Segment *segment, uint32_t first, uint32_t count, Arena *scratch,
                          Vector *out, Error *err) {
    TRY(read_values(segment, first, count, scratch, out, err));
    out->encoding = ENCODING_FLAT;
    return true;
}

static const uint32_t *read_codes(SegmentSlice slice, uint32_t count, Arena *scratch, Error *err) {
    NarrowArray codes = narrow_skip(slice.segment->index, slice.first);
    return widen(codes, count, sizeof(uint32_t), scratch, err);
}

static const uint32_t *hidden_codes(SegmentSlice slice) {
    return narrow_skip(slice.segment->index, slice.first).data;
}

static bool read_runs(SegmentSlice slice, uint32_t count, Arena *scratch, Vector *out, Error *err) {
    RunSlice runs;
    TRY(slice_runs(slice, count, scratch, &runs, err));
    TRY(read_values(slice.segment, runs.first, runs.count, scratch, out, err));
    if (runs.count == 1)
        out->encoding = ENCODING_CONSTANT;
    else
        out->index = runs.ends;
    return true;
}

bool segment_read(SegmentSlice slice, uint32_t count, Arena *scratch, Vector *out, Error *err) {
    const Segment *segment = slice.segment;
    if (segment->hides_codes)
        return gather_values(segment, 0, hidden_codes(slice), count, scratch, out, err);
    switch (segment->encoding) {
    case ENCODING_FLAT: return read_values(segment, slice.first, count, scratch, out, err);
    case ENCODING_CONSTANT: return read_values(segment, 0, 1, scratch, out, err);
    case ENCODING_RUNS: return read_runs(slice, count, scratch, out, err);
    default:
        return read_dictionary(segment, read_codes(slice, count, scratch, err), scratch, out, err);
    }
}

// How many of the rising `rows` lie before `end`.
static uint32_t count_before(const uint32_t *rows, uint32_t count, uint32_t end) {
    uint32_t before = 0;
    for (uint32_t choices = count + 1; choices > 1; choices -= choices / 2)
        before += rows[before + choices / 2 - 1] < end ? choices / 2 : 0;
    return before;
}

// Gives the runs that have some of the rows, each as long as its share of them. The slice of runs
// starts at the first of the rows.
static bool shorten_runs(const Segment *segment, RunSlice runs, const uint32_t *rows,
                         uint32_t count, Arena *scratch, Vector *out, Error *err) {
    uint32_t *kept = arena_buffer(scratch, runs.count, sizeof *kept, err);
    TRY(kept);
    uint32_t kept_count = 0;
    for (uint32_t run = 0, done = 0; run < runs.count; run++) {
        uint32_t length = count_before(rows + done, count - done, rows[0] + runs.ends[run]);
        if (length == 0) continue;
        done += length;
        kept[kept_count] = run;
        runs.ends[kept_count++] = done;
    }
    TRY(gather_values(segment, runs.first, kept, kept_count, scratch, out, err));
    out->encoding = kept_count == 1 ? ENCODING_CONSTANT : ENCODING_RUNS;
    if (kept_count > 1) out->index = runs.ends;
    return true;
}

static bool gather_runs(SegmentSlice slice, const uint32_t *rows, uint32_t count, Arena *scratch,
                        Vector *out, Error *err) {
    const Segment *segment = slice.segment;
    uint32_t *run_numbers = arena_buffer(scratch, count, sizeof *run_numbers, err);
    TRY(run_numbers);
    uint32_t extent = rows[count - 1] - rows[0] + 1;
    if (extent / SPARSE_ROW_RATIO > count) {
        for (uint32_t i = 0; i < count; i++)
            run_numbers[i] = find_run(segment, slice.first + rows[i]);
        return gather_values(segment, 0, run_numbers, count, scratch, out, err);
    }

    RunSlice runs;
    slice.first += rows[0];
    TRY(slice_runs(slice, extent, scratch, &runs, err));
    if (runs.count * MIN_GATHERED_RUN_ROWS <= count)
        return shorten_runs(segment, runs, rows, count, scratch, out, err);
    uint32_t *run_of_row = arena_buffer(scratch, extent, sizeof *run_of_row, err);
    TRY(run_of_row);
    gather_kernels()->number_runs(runs.ends, runs.count, run_of_row);
    uint32_t first_row = rows[0];
    for (uint32_t i = 0; i < count; i++)
        run_numbers[i] = run_of_row[rows[i] - first_row];
    return gather_values(segment, runs.first, run_numbers, count, scratch, out, err);
}

bool segment_gather(SegmentSlice slice, const uint32_t *rows, uint32_t count, Arena *scratch,
                    Vector *out, Error *err) {
    const Segment *segment = slice.segment;
    if (segment->encoding == ENCODING_CONSTANT || rows[count - 1] - rows[0] + 1 == count) {
        slice.first += rows[0];
        return segment_read(slice, count, scratch, out, err);
    }
    if (segment->encoding == ENCODING_FLAT)
        return gather_values(segment, slice.first, rows, count, scratch, out, err);
    if (segment->encoding == ENCODING_RUNS)
        return gather_runs(slice, rows, count, scratch, out, err);
    NarrowArray all_codes = narrow_skip(segment->index, slice.first);
    const uint32_t *codes = widen_some(all_codes, rows, count, sizeof *codes, scratch, err);
    if (segment->hides_codes)
        return codes && gather_values(segment, 0, codes, count, scratch, out, err);
    return read_dictionary(segment, codes, scratch, out, err);
}

static void mask_intersect(uint64_t *mask, const uint64_t *other, uint32_t bits) {
    for (size_t word = 0; word < bitmap_words(bits); word++)
        mask[word] &= other[word];
}

// Clears the bits of a stretch of the segment's values.
static bool keep_values(const Segment *segment, uint32_t first, uint32_t count, IntegerRange range,
                        Arena *scratch, uint64_t *mask, Error *err) {
    if (segment->validity) {
        uint64_t *validity = alloc_mask(count, scratch, err);
        TRY(validity);
        bitmap_copy(segment->validity, first, count, validity);
        mask_intersect(mask, validity, count);
    }
    // Cut to the segment's own bounds, the range fits the width of its values.
    Int128 min = value_as_integer(&segment->stats.min);
    Int128 max = value_as_integer(&segment->stats.max);
    Int128 low = MAX(range.low, min);
    Int128 high = MIN(range.high, max);
    if (low > high) {
        if (!range.outside) memset(mask, 0, bitmap_words(count) * sizeof *mask);
        return true;
    }
    NarrowArray values = narrow_skip(segment->values, first);
    WrappedRange offsets = {.low = (uint64_t)(low - values.base),
                            .extent = (uint64_t)(high - low),
                            .outside = range.outside};
    row_mask_kernels()->keep_range(values.data, values.width, count, offsets, mask);
    return true;
}

// A new mask of the values that are in the range, or NULL.
static uint64_t *test_values(const Segment *segment, uint32_t first, uint32_t count,
                             IntegerRange range, Arena *scratch, Error *err) {
    uint64_t *mask = alloc_mask(count, scratch, err);
    if (!mask) return NULL;
    mask_fill(mask, count);
    return keep_values(segment, first, count, range, scratch, mask, err) ? mask : NULL;
}

// Each bit becomes the parity of itself and the bits below it.
static uint64_t running_parity(uint64_t word) {
    for (unsigned shift = 1; shift < 64; shift *= 2)
        word ^= word << shift;
    return word;
}

// Flags the first row of each run whose outcome differs from the run before. A row then passes if
// an odd number of flags lie at or before it.
static bool keep_runs(SegmentSlice slice, uint32_t count, IntegerRange range, Arena *scratch,
                      uint64_t *mask, Error *err) {
    RunSlice runs;
    TRY(slice_runs(slice, count, scratch, &runs, err));
    const uint64_t *passing =
        test_values(slice.segment, runs.first, runs.count, range, scratch, err);
    TRY(passing);
    uint64_t *flags = arena_array(scratch, bitmap_words(count), sizeof *flags, err);
    TRY(flags);

    uint64_t previous = 0;
    for (size_t word = 0; word < bitmap_words(runs.count); word++) {
        uint64_t changes = passing[word] ^ (passing[word] << 1 | previous);
        previous = passing[word] >> 63;
        for (; changes; changes &= changes - 1) {
            size_t run = word * 64 + (size_t)__builtin_ctzll(changes);
            if (run < runs.count) bitmap_set(flags, run > 0 ? runs.ends[run - 1] : 0);
        }
    }
    uint64_t carry = 0;
    for (size_t word = 0; word < bitmap_words(count); word++) {
        uint64_t rows = running_parity(flags[word]) ^ carry;
        carry = -(rows >> 63);
        mask[word] &= rows;
    }
    return true;
}

// A segment that uses only the first entries of its chunk's dictionary has narrower codes.
static uint32_t codes_possible(const Segment *segment) {
    return (uint32_t)MIN(segment->value_count, (uint64_t)1 << 8 * segment->index.width);
}

// Whether the codes that pass, or those that do not, are neighbours. So it is with an equality, and
// with any test that only the empty and NULL entries of sparse text fail.
static bool find_code_range(const uint64_t *passing, uint32_t count, WrappedRange *out) {
    uint32_t edges[2] = {count, count}, edge_count = 0;
    uint64_t first_passes = passing[0] & 1, previous = first_passes;
    for (uint32_t first = 0; first < count; first += 64) {
        uint64_t word = passing[first / 64];
        uint64_t changes =
            (word ^ (word << 1 | previous)) & UINT64_MAX >> (64 - MIN(count - first, 64));
        previous = word >> 63;
        for (; changes; changes &= changes - 1) {
            if (edge_count == COUNT_OF(edges)) return false;
            edges[edge_count++] = first + (uint32_t)__builtin_ctzll(changes);
        }
    }
    if (edge_count == 0)
        *out = (WrappedRange){.extent = count - 1, .outside = !first_passes};
    else
        *out = (WrappedRange){edges[0], edges[1] - edges[0] - 1, .outside = first_passes};
    return true;
}

bool segment_keep_entries(SegmentSlice slice, uint32_t count, const uint64_t *passing,
                          Arena *scratch, uint64_t *mask, Error *err) {
    const Segment *segment = slice.segment;
    NarrowArray index = narrow_skip(segment->index, slice.first);
    WrappedRange range;
    if (find_code_range(passing, codes_possible(segment), &range)) {
        row_mask_kernels()->keep_range(index.data, index.width, count, range, mask);
        return true;
    }
    const uint32_t *codes = read_codes(slice, count, scratch, err);
    TRY(codes);
    row_mask_kernels()->keep_codes(passing, codes_possible(segment), codes, count, mask);
    return true;
}

// For a dictionary with more entries than are worth testing.
static bool keep_looked_up(SegmentSlice slice, uint32_t count, IntegerRange range, Arena *scratch,
                           uint64_t *mask, Error *err) {
    Vector values;
    TRY(segment_read(slice, count, scratch, &values, err));
    Segment flat = *slice.segment;
    flat.values.data = values.values;
    return keep_values(&flat, 0, count, range, scratch, mask, err);
}

static bool keep_codes(SegmentSlice slice, uint32_t count, IntegerRange range, Arena *scratch,
                       uint64_t *mask, Error *err) {
    const Segment *segment = slice.segment;
    if (segment->hides_codes && segment->value_count > count)
        return keep_looked_up(slice, count, range, scratch, mask, err);
    const uint64_t *passing = test_values(segment, 0, segment->value_count, range, scratch, err);
    return passing && segment_keep_entries(slice, count, passing, scratch, mask, err);
}

bool segment_keep_range(SegmentSlice slice, uint32_t count, IntegerRange range, Arena *scratch,
                        uint64_t *mask, Error *err) {
    const Segment *segment = slice.segment;
    switch (segment->encoding) {
    case ENCODING_FLAT: return keep_values(segment, slice.first, count, range, scratch, mask, err);
    case ENCODING_RUNS: return keep_runs(slice, count, range, scratch, mask, err);
    case ENCODING_DICTIONARY: return keep_codes(slice, count, range, scratch, mask, err);
    default: break;
    }
    const uint64_t *passing = test_values(segment, 0, 1, range, scratch, err);
    TRY(passing);
    if (!*passing) memset(mask, 0, bitmap_words(count) * sizeof *mask);
    return true;
}

const char *segments_encoding_name(const Segment *segments, size_t count) {
    enum { OFFSETS = ENCODING_RUNS + 1, FORM_COUNT };
    static const char *const names[FORM_COUNT] = {[ENCODING_FLAT] = "plain",
                                                  [ENCODING_CONSTANT] = "constant",
                                                  [ENCODING_DICTIONARY] = "dictionary",
                                                  [ENCODING_RUNS] = "runs",
                                                  [OFFSETS] = "offsets"};
    size_t counts[FORM_COUNT] = {0};
    size_t commonest = ENCODING_FLAT;
    for (const Segment *segment = segments; segment < segments + count; segment++) {
        bool is_narrow = segment->values.width < type_width(segment->type);
        size_t form = segment->encoding == ENCODING_FLAT && is_narrow ? OFFSETS : segment->encoding;
        if (++counts[form] > counts[commonest]) commonest = form;
    }
    return names[commonest];
}

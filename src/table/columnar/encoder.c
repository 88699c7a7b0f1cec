#include "table/columnar/encoder.h"

#include <math.h>

#include "kernel/decode.h"
#include "kernel/gather.h"
#include "kernel/row_mask.h"
#include "table/columnar/sparse_text.h"

// Text is sparse if at most one row in this many is neither empty nor NULL.
enum { MIN_ROWS_PER_FILLED = 3 };

Bounds chunk_bounds(Type type, const ChunkStats *stats) {
    Bounds bounds = bounds_of_type(type);
    bounds.may_be_null = stats->may_have_nulls;
    if (!bounds.has_range) return bounds;
    if (stats->has_min) bounds.min = MAX(bounds.min, value_as_integer(&stats->min));
    if (stats->has_max) bounds.max = MIN(bounds.max, value_as_integer(&stats->max));
    return bounds;
}

Encoder encoder_new(Type type, const ChunkStats *declared, Arena *arena) {
    return (Encoder){.type = type,
                     .bounds = chunk_bounds(type, declared),
                     .may_have_values = declared->may_have_values,
                     .arena = arena};
}

static bool is_text(Type type) {
    return type_storage(type) == STORAGE_STRING;
}

// Overwrites what lies under each NULL with the value before it, so that passes over the values
// need not mind NULLs. Drops a bitmap that has none.
static void cover_nulls(Vector *flat) {
    if (!flat->validity) return;
    uint32_t count = flat->value_count;
    if (bitmap_count(flat->validity, count) == count) flat->validity = NULL;
    if (flat->validity && !is_text(flat->type))
        decode_kernels()->cover_gaps(flat->values, type_width(flat->type), count, flat->validity);
}

// Of a flat vector whose NULLs are covered.
static ChunkStats measure(const Vector *flat) {
    ChunkStats stats = {.may_have_nulls = flat->validity != NULL,
                        .may_have_values =
                            !flat->validity || bitmap_count(flat->validity, flat->value_count) > 0,
                        .min.type = flat->type,
                        .max.type = flat->type};
    Storage storage = type_storage(flat->type);
    if (!stats.may_have_values || !(storage_is_integer(storage) || storage_is_float(storage)))
        return stats;
    narrow_kernels()->min_max(storage, flat->values, flat->value_count, &stats.min.as,
                              &stats.max.as);
    stats.has_min = !storage_is_float(storage) || !isnan(value_as_float(&stats.min));
    stats.has_max = !storage_is_float(storage) || !isnan(value_as_float(&stats.max));
    stats.may_have_nans = !stats.has_min || !stats.has_max;
    return stats;
}

static bool within_bounds(const Encoder *encoder, const ChunkStats *stats) {
    if (!stats->may_have_values || !encoder->bounds.has_range) return true;
    return value_as_integer(&stats->min) >= encoder->bounds.min &&
           value_as_integer(&stats->max) <= encoder->bounds.max;
}

static bool check_stats(const Encoder *encoder, const ChunkStats *found, Error *err) {
    if (found->may_have_nulls && !encoder->bounds.may_be_null)
        return FAIL(err, SQLSTATE_DATA_CORRUPTED, "found a NULL where the statistics allow none");
    if (found->may_have_values && !encoder->may_have_values)
        return FAIL(err, SQLSTATE_DATA_CORRUPTED,
                    "found a value where the statistics allow only NULLs");
    if (!within_bounds(encoder, found))
        return FAIL(err, SQLSTATE_DATA_CORRUPTED,
                    "found a value outside the range that the statistics and the type %s allow",
                    type_name(encoder->type).text);
    return true;
}

static size_t offset_width(UInt128 largest) {
    if (largest <= UINT8_MAX) return 1;
    if (largest <= UINT16_MAX) return 2;
    return largest <= UINT32_MAX ? 4 : SIZE_MAX;
}

static size_t narrowest_width(const Encoder *encoder, const ChunkStats *stats) {
    size_t width = type_width(encoder->type);
    if (!encoder->bounds.has_range || !stats->has_min) return width;
    UInt128 extent =
        (UInt128)value_as_integer(&stats->max) - (UInt128)value_as_integer(&stats->min);
    return MIN(width, offset_width(extent));
}

static void *store(Encoder *encoder, size_t count, size_t width, Arena *scratch, Error *err) {
    encoder->stored_bytes += count * width;
    return arena_buffer(encoder->arena ? encoder->arena : scratch, count, width, err);
}

// Moves an array at full width to the encoder's arena, as offsets from `base` if `width` is less.
static bool store_array(Encoder *encoder, NarrowArray *array, size_t count, size_t width,
                        Int128 base, Error *err) {
    if (!encoder->arena) return true;
    void *data = store(encoder, count, width, NULL, err);
    TRY(data);
    if (width == array->width) {
        array->data = memcpy(data, array->data, count * width);
    } else {
        narrow_kernels()->pack(array->data, array->width, count, base, width, data);
        *array = (NarrowArray){.data = data, .width = width, .base = base};
    }
    return true;
}

static size_t long_text_bytes(const String *strings, size_t count) {
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += string_is_inline(&strings[i]) ? 0 : strings[i].length;
    return bytes;
}

static void move_long_text(String *strings, size_t count, char *text) {
    for (String *string = strings; string < strings + count; string++) {
        if (string_is_inline(string)) continue;
        string->pointer = long_text_copy(text, string->pointer, string->length);
        text += string->length;
    }
}

bool strings_copy_text(String *strings, size_t count, Arena *arena, Error *err) {
    size_t bytes = long_text_bytes(strings, count);
    if (bytes == 0) return true;
    char *text = arena_buffer(arena, bytes, 1, err);
    if (text) move_long_text(strings, count, text);
    return text != NULL;
}

static bool store_text(Encoder *encoder, String *strings, const uint64_t *validity, uint32_t count,
                       Error *err) {
    for (uint32_t first = 0; validity && first < count; first += 64) {
        uint64_t nulls = ~validity[first / 64] & (UINT64_MAX >> (64 - MIN(count - first, 64)));
        for (; nulls; nulls &= nulls - 1)
            strings[first + (uint32_t)__builtin_ctzll(nulls)] = string_make(NULL, 0);
    }
    size_t bytes = encoder->text_is_kept ? 0 : long_text_bytes(strings, count);
    if (bytes == 0) return true;
    char *text = store(encoder, bytes, 1, NULL, err);
    if (text) move_long_text(strings, count, text);
    return text != NULL;
}

// Gives the segment the vector's values, narrowed as far as the segment's statistics allow.
static bool store_values(Encoder *encoder, const Vector *vector, Segment *out, Error *err) {
    uint32_t count = vector->value_count;
    out->value_count = count;
    out->values = (NarrowArray){.data = vector->values, .width = type_width(encoder->type)};
    size_t width = narrowest_width(encoder, &out->stats);
    Int128 base = width < out->values.width ? value_as_integer(&out->stats.min) : 0;
    TRY(store_array(encoder, &out->values, count, width, base, err));
    if (vector->validity) {
        NarrowArray words = {.data = vector->validity, .width = sizeof(uint64_t)};
        TRY(store_array(encoder, &words, bitmap_words(count), words.width, 0, err));
        out->validity = words.data;
    }
    if (!encoder->arena || !is_text(encoder->type)) return true;
    return store_text(encoder, (String *)out->values.data, out->validity, count, err);
}

// Flattens the vector, and gives the segment its statistics once they are checked.
static bool inspect(const Encoder *encoder, Vector *vector, uint32_t rows, Arena *scratch,
                    Segment *out, Error *err) {
    if (vector->encoding != ENCODING_FLAT) {
        TRY(vector_flatten(vector, rows, scratch, vector, err));
        cover_nulls(vector);
    }
    out->stats = measure(vector);
    return check_stats(encoder, &out->stats, err);
}

static bool encode_constant(Encoder *encoder, Vector vector, Arena *scratch, Segment *out,
                            Error *err) {
    if (vector.encoding == ENCODING_FLAT) vector.encoding = ENCODING_CONSTANT;
    TRY(inspect(encoder, &vector, 1, scratch, out, err));
    TRY(store_values(encoder, &vector, out, err));
    out->encoding = ENCODING_CONSTANT;
    if (is_text(encoder->type) && out->stats.may_have_values) {
        out->stats.min.as.string = out->stats.max.as.string = *(const String *)out->values.data;
        out->stats.has_min = out->stats.has_max = true;
    }
    return true;
}

// Sets the bit of each run's last row.
static void mark_run_ends(const Vector *vector, uint32_t rows, uint64_t *mask) {
    if (vector->encoding == ENCODING_DICTIONARY) {
        row_mask_kernels()->mark_run_ends(vector->index, sizeof(uint32_t), rows, mask);
        return;
    }
    row_mask_kernels()->mark_run_ends(vector->values, type_width(vector->type), rows, mask);
    if (!vector->validity) return;
    size_t words = bitmap_words(rows);
    for (size_t word = 0; word < words; word++) {
        uint64_t next = word + 1 < words ? vector->validity[word + 1] : 0;
        mask[word] |= vector->validity[word] ^ (vector->validity[word] >> 1 | next << 63);
    }
    if (rows % 64) mask[words - 1] &= ((uint64_t)1 << (rows % 64)) - 1;
}

static bool store_run_marks(Encoder *encoder, const uint64_t *run_ends, uint32_t rows,
                            Arena *scratch, Segment *out, Error *err) {
    enum { WORDS_PER_MARK = RUN_MARK_ROWS / 64 };
    size_t count = divide_up(rows, RUN_MARK_ROWS);
    uint16_t *marks = store(encoder, count + 1, sizeof *marks, scratch, err);
    TRY(marks);
    const RowMaskKernels *kernels = row_mask_kernels();
    marks[0] = 0;
    for (size_t i = 1; i < count; i++) {
        size_t ended = kernels->count(run_ends + (i - 1) * WORDS_PER_MARK, WORDS_PER_MARK);
        marks[i] = (uint16_t)(marks[i - 1] + ended);
    }
    marks[count] = (uint16_t)(out->value_count - 1);
    out->run_marks = marks;
    return true;
}

static bool encode_runs(Encoder *encoder, Vector vector, uint32_t rows, const uint64_t *run_ends,
                        uint32_t run_count, Arena *scratch, Segment *out, Error *err) {
    uint32_t *last_rows = arena_buffer(scratch, run_count, sizeof *last_rows, err);
    TRY(last_rows);
    row_mask_kernels()->list(run_ends, bitmap_words(rows), last_rows);
    TRY(vector_select(&vector, last_rows, run_count, scratch, &vector, err));
    TRY(inspect(encoder, &vector, run_count, scratch, out, err));
    TRY(store_values(encoder, &vector, out, err));

    uint16_t *ends = store(encoder, run_count, sizeof *ends, scratch, err);
    TRY(ends);
    narrow_kernels()->pack(last_rows, sizeof *last_rows, run_count, -1, sizeof *ends, ends);
    out->encoding = ENCODING_RUNS;
    out->index = (NarrowArray){.data = ends, .width = sizeof *ends};
    return store_run_marks(encoder, run_ends, rows, scratch, out, err);
}

// How many of a dictionary's entries come before its NULL.
static uint32_t count_entries(const Vector *coded) {
    return coded->value_count - !validity_get(coded->validity, coded->value_count - 1);
}

static bool entries_are_within_bounds(Encoder *encoder, const Vector *coded) {
    if (!encoder->dictionary_examined) {
        Vector entries = {
            .type = coded->type, .value_count = count_entries(coded), .values = coded->values};
        encoder->dictionary_stats = measure(&entries);
        encoder->dictionary_examined = true;
    }
    return within_bounds(encoder, &encoder->dictionary_stats);
}

// A dictionary of fixed-width values must stay in L2. Operators may index arrays by every entry,
// used or not, so all must lie within the bounds.
static bool dictionary_is_usable(Encoder *encoder, const Vector *coded) {
    return coded->value_count * type_width(coded->type) <= machine()->l2_bytes / 2 &&
           entries_are_within_bounds(encoder, coded);
}

// For fixed-width values, codes cost every reader a gather, where offsets widen many at a time. So
// they must save real space. Grouping 100M rows by 10,000 wide keys, Zen 3: 0.48 s from plain
// values, 0.19 s from codes.
static bool codes_pay(const Encoder *encoder, const Vector *coded, const ChunkStats *stats) {
    size_t plain_width = narrowest_width(encoder, stats);
    return plain_width > 2 && offset_width(coded->value_count - 1) < plain_width;
}

static bool store_dictionary(Encoder *encoder, Vector coded, Error *err) {
    if (!encoder->bounds.may_be_null) {
        coded.value_count = count_entries(&coded);
        coded.validity = NULL;
    }
    encoder->dictionary = (Segment){.type = encoder->type,
                                    .encoding = ENCODING_DICTIONARY,
                                    .dictionary_id = vector_new_dictionary_id()};
    return store_values(encoder, &coded, &encoder->dictionary, err);
}

// The segment has its statistics already.
static bool store_codes(Encoder *encoder, const Vector *coded, uint32_t rows, uint32_t max_code,
                        Segment *out, Error *err) {
    if (!encoder->dictionary.dictionary_id) TRY(store_dictionary(encoder, *coded, err));
    ChunkStats stats = out->stats;
    *out = encoder->dictionary;
    out->stats = stats;
    out->index = (NarrowArray){.data = coded->index, .width = sizeof(uint32_t)};
    return store_array(encoder, &out->index, rows, offset_width(max_code), 0, err);
}

// Runs cost a reader several times what narrow values do, so the narrower those would be, the
// longer the runs must be on average.
static bool runs_pay(const Encoder *encoder, uint32_t run_count, uint32_t rows) {
    Bounds bounds = encoder->bounds;
    size_t width = type_width(encoder->type);
    if (bounds.has_range)
        width = MIN(width, offset_width((UInt128)bounds.max - (UInt128)bounds.min));
    double min_run_rows = width == 1 ? 24 : width == 2 ? 12 : 2.5;
    return !is_text(encoder->type) && run_count * min_run_rows <= rows;
}

// A segment for passing use is not worth a search for runs if its first rows have none to speak of.
static bool starts_without_runs(const Encoder *encoder, const Vector *vector, uint32_t rows) {
    enum { TRIAL_ROWS = 1024 };
    if (encoder->arena || rows < 2 * TRIAL_ROWS) return false;
    uint64_t run_ends[TRIAL_ROWS / 64];
    mark_run_ends(vector, TRIAL_ROWS, run_ends);
    uint32_t run_count = (uint32_t)row_mask_kernels()->count(run_ends, COUNT_OF(run_ends));
    return run_count > 1 && !runs_pay(encoder, run_count, TRIAL_ROWS * 5 / 4);
}

// Sets `*encoded` if the vector is one value throughout, or has runs worth keeping.
static bool try_runs(Encoder *encoder, const Vector *vector, uint32_t rows, Arena *scratch,
                     bool *encoded, Segment *out, Error *err) {
    *encoded = false;
    // Text is never kept as runs, and its ends nearly always show that it is not one value.
    if (is_text(encoder->type) && vector->encoding == ENCODING_FLAT && !vector->validity &&
        !string_equal(vector->values, (const String *)vector->values + rows - 1))
        return true;
    if (starts_without_runs(encoder, vector, rows)) return true;
    uint64_t run_ends[SEGMENT_ROWS / 64];
    mark_run_ends(vector, rows, run_ends);
    uint32_t run_count = (uint32_t)row_mask_kernels()->count(run_ends, bitmap_words(rows));
    *encoded = true;
    if (run_count == 1) return encode_constant(encoder, *vector, scratch, out, err);
    if (runs_pay(encoder, run_count, rows))
        return encode_runs(encoder, *vector, rows, run_ends, run_count, scratch, out, err);
    *encoded = false;
    return true;
}

static bool encode_sparse_text(Encoder *encoder, const Vector *flat, uint32_t filled,
                               Arena *scratch, Segment *out, Error *err) {
    Vector entries;
    uint16_t *codes = store(encoder, flat->value_count, sizeof *codes, scratch, err);
    TRY(codes && sparse_text_code(flat, filled, scratch, codes, &entries, err));
    out->encoding = ENCODING_DICTIONARY;
    out->dictionary_id = vector_new_dictionary_id();
    out->index = (NarrowArray){.data = codes, .width = sizeof *codes};
    return store_values(encoder, &entries, out, err);
}

static bool encode_flat(Encoder *encoder, Vector flat, uint32_t rows, Arena *scratch, Segment *out,
                        Error *err) {
    flat.value_count = rows;
    cover_nulls(&flat);
    bool encoded;
    TRY(try_runs(encoder, &flat, rows, scratch, &encoded, out, err));
    if (encoded) return true;
    TRY(inspect(encoder, &flat, rows, scratch, out, err));
    if (encoder->arena && encoder->type.id == TYPE_TEXT) {
        uint32_t filled = sparse_text_count(&flat);
        if (filled <= rows / MIN_ROWS_PER_FILLED)
            return encode_sparse_text(encoder, &flat, filled, scratch, out, err);
    }
    return store_values(encoder, &flat, out, err);
}

// Bounds for rows whose codes lie in a range, without looking their values up. Writers number
// values as they meet them, so these are close wherever the values are clustered.
static ChunkStats measure_entries(Encoder *encoder, const Vector *coded, uint32_t min_code,
                                  uint32_t max_code) {
    Vector entries = {.type = coded->type,
                      .value_count = MIN(max_code + 1, count_entries(coded)) - min_code,
                      .values = (uint8_t *)coded->values + min_code * type_width(coded->type)};
    bool is_whole = entries.value_count == count_entries(coded);
    ChunkStats stats = is_whole ? encoder->dictionary_stats : measure(&entries);
    stats.may_have_nulls = max_code >= count_entries(coded);
    return stats;
}

// Like vector_flatten, but knows that only the last entry can be NULL.
static bool look_up_codes(const Vector *coded, uint32_t rows, Arena *scratch, Vector *out,
                          Error *err) {
    TRY(vector_alloc(coded->type, rows, scratch, out, err));
    gather_kernels()->gather(coded->values, type_width(coded->type), coded->index, rows,
                             out->values);
    if (!coded->validity) return true;
    TRY(out->validity = arena_buffer(scratch, bitmap_words(rows), sizeof(uint64_t), err));
    mask_fill(out->validity, rows);
    WrappedRange entries = {.extent = count_entries(coded) - 1};
    row_mask_kernels()->keep_range(coded->index, sizeof(uint32_t), rows, entries, out->validity);
    cover_nulls(out);
    return true;
}

static void hide_codes(const Encoder *encoder, const Vector *coded, Segment *out) {
    out->encoding = ENCODING_DICTIONARY;
    out->hides_codes = true;
    out->value_count = count_entries(coded);
    out->values = (NarrowArray){.data = coded->values, .width = type_width(coded->type)};
    out->index = (NarrowArray){.data = coded->index, .width = sizeof(uint32_t)};
    out->stats = encoder->dictionary_stats;
}

static bool encode_coded(Encoder *encoder, const Vector *coded, uint32_t rows, Arena *scratch,
                         Segment *out, Error *err) {
    // For passing use, the codes' own range matters only if one of them may be NULL.
    uint32_t min_code = 0;
    uint32_t max_code = coded->value_count - 1;
    if (encoder->arena || coded->validity)
        narrow_kernels()->min_max(STORAGE_U32, coded->index, rows, &min_code, &max_code);
    Vector vector = *coded;
    if (max_code < count_entries(coded)) vector.validity = NULL;

    bool encoded;
    TRY(try_runs(encoder, &vector, rows, scratch, &encoded, out, err));
    if (encoded) return true;
    bool keeps_codes = is_text(encoder->type);
    out->stats = (ChunkStats){.may_have_nulls = vector.validity != NULL, .may_have_values = true};
    if (!keeps_codes && dictionary_is_usable(encoder, coded)) {
        out->stats = measure_entries(encoder, coded, min_code, max_code);
        keeps_codes = codes_pay(encoder, coded, &out->stats);
    }
    if (keeps_codes)
        return check_stats(encoder, &out->stats, err) &&
               store_codes(encoder, coded, rows, max_code, out, err);
    if (!encoder->arena && !vector.validity && entries_are_within_bounds(encoder, coded)) {
        hide_codes(encoder, coded, out);
        return check_stats(encoder, &out->stats, err);
    }
    Vector flat;
    TRY(look_up_codes(&vector, rows, scratch, &flat, err));
    return inspect(encoder, &flat, rows, scratch, out, err) &&
           store_values(encoder, &flat, out, err);
}

bool encoder_encode(Encoder *encoder, const Vector *vector, uint32_t rows, Arena *scratch,
                    Segment *out, Error *err) {
    assert(rows > 0 && rows <= SEGMENT_ROWS);
    *out = (Segment){.type = encoder->type, .encoding = ENCODING_FLAT};
    switch (vector->encoding) {
    case ENCODING_CONSTANT: return encode_constant(encoder, *vector, scratch, out, err);
    case ENCODING_DICTIONARY: return encode_coded(encoder, vector, rows, scratch, out, err);
    default: return encode_flat(encoder, *vector, rows, scratch, out, err);
    }
}

#include "table/encoder.h"

#include <math.h>

#include "kernel/gather.h"
#include "kernel/row_mask.h"

// Runs are kept when they average at least two and a half rows.
enum { MIN_ROWS_PER_TWO_RUNS = 5 };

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
static bool cover_nulls(Vector *flat, Arena *scratch, Error *err) {
    if (!flat->validity) return true;
    uint32_t count = flat->value_count;
    if (bitmap_count(flat->validity, count) == count) flat->validity = NULL;
    if (!flat->validity || is_text(flat->type)) return true;

    uint32_t *sources = arena_buffer(scratch, count, sizeof *sources, err);
    TRY(sources);
    uint32_t source = 0;
    while (source + 1 < count && !bitmap_get(flat->validity, source))
        source++;
    for (uint32_t i = 0; i < count; i++) {
        source = bitmap_get(flat->validity, i) ? i : source;
        sources[i] = source;
    }
    size_t width = type_width(flat->type);
    void *values = arena_buffer(scratch, count, width, err);
    TRY(values);
    gather_kernels()->gather(flat->values, width, sources, count, values);
    flat->values = values;
    return true;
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

// Moves the text of the long strings into one buffer, in their order.
static bool store_text(Encoder *encoder, String *strings, const uint64_t *validity, uint32_t count,
                       Error *err) {
    size_t bytes = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (!validity_get(validity, i)) strings[i] = string_make(NULL, 0);
        bytes += string_is_inline(&strings[i]) ? 0 : strings[i].length;
    }
    if (bytes == 0) return true;
    char *text = store(encoder, bytes, 1, NULL, err);
    TRY(text);
    for (uint32_t i = 0; i < count; i++) {
        if (string_is_inline(&strings[i])) continue;
        strings[i].pointer = memcpy(text, strings[i].pointer, strings[i].length);
        text += strings[i].length;
    }
    return true;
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
        TRY(cover_nulls(vector, scratch, err));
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

// Operators may index arrays by every entry, used or not, so all must lie within the bounds.
static bool dictionary_is_usable(Encoder *encoder, const Vector *coded) {
    if (!encoder->dictionary_examined) {
        Vector entries = {
            .type = coded->type, .value_count = count_entries(coded), .values = coded->values};
        ChunkStats stats = measure(&entries);
        encoder->dictionary_usable = within_bounds(encoder, &stats);
        encoder->dictionary_examined = true;
    }
    return encoder->dictionary_usable;
}

// For fixed-width values, codes cost every reader a gather, where offsets widen many at a time. So
// they must save real space, and their dictionary must stay in L2. Grouping 100M rows by 10,000
// wide keys, Zen 3: 0.48 s from plain values, 0.19 s from codes.
static bool codes_pay(Encoder *encoder, const Vector *coded, const ChunkStats *stats) {
    size_t plain_width = narrowest_width(encoder, stats);
    return plain_width > 2 && offset_width(coded->value_count - 1) < plain_width &&
           coded->value_count * type_width(coded->type) <= machine()->l2_bytes / 2 &&
           dictionary_is_usable(encoder, coded);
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

// Sets `*encoded` if the vector is one value throughout, or has runs worth keeping.
static bool try_runs(Encoder *encoder, const Vector *vector, uint32_t rows, Arena *scratch,
                     bool *encoded, Segment *out, Error *err) {
    uint64_t run_ends[SEGMENT_ROWS / 64];
    mark_run_ends(vector, rows, run_ends);
    uint32_t run_count = (uint32_t)row_mask_kernels()->count(run_ends, bitmap_words(rows));
    *encoded = true;
    if (run_count == 1) return encode_constant(encoder, *vector, scratch, out, err);
    if (!is_text(encoder->type) && run_count * MIN_ROWS_PER_TWO_RUNS <= rows * 2)
        return encode_runs(encoder, *vector, rows, run_ends, run_count, scratch, out, err);
    *encoded = false;
    return true;
}

static bool encode_flat(Encoder *encoder, Vector flat, uint32_t rows, Arena *scratch, Segment *out,
                        Error *err) {
    flat.value_count = rows;
    TRY(cover_nulls(&flat, scratch, err));
    bool encoded;
    TRY(try_runs(encoder, &flat, rows, scratch, &encoded, out, err));
    if (encoded) return true;
    TRY(inspect(encoder, &flat, rows, scratch, out, err));
    return store_values(encoder, &flat, out, err);
}

static bool encode_coded(Encoder *encoder, const Vector *coded, uint32_t rows, Arena *scratch,
                         Segment *out, Error *err) {
    uint32_t min_code;
    uint32_t max_code;
    narrow_kernels()->min_max(STORAGE_U32, coded->index, rows, &min_code, &max_code);
    Vector vector = *coded;
    if (max_code < count_entries(coded)) vector.validity = NULL;

    bool encoded;
    TRY(try_runs(encoder, &vector, rows, scratch, &encoded, out, err));
    if (encoded) return true;
    if (is_text(encoder->type)) {
        out->stats =
            (ChunkStats){.may_have_nulls = vector.validity != NULL, .may_have_values = true};
        TRY(check_stats(encoder, &out->stats, err));
    } else {
        TRY(inspect(encoder, &vector, rows, scratch, out, err));
        if (!codes_pay(encoder, coded, &out->stats))
            return store_values(encoder, &vector, out, err);
    }
    return store_codes(encoder, coded, rows, max_code, out, err);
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

#include "vector/vector.h"

#include "kernel/gather.h"

static const uint32_t zero_index[BATCH_MAX_ROWS + BUFFER_SLACK_BYTES / sizeof(uint32_t)];

static uint64_t *alloc_bitmap(uint32_t bits, Arena *arena, Error *err) {
    return arena_buffer(arena, bitmap_words(bits), sizeof(uint64_t), err);
}

// Rewrites runs as a dictionary, and leaves other encodings as they are.
static bool expand_runs(Vector *vector, Arena *scratch, Error *err) {
    if (vector->encoding != ENCODING_RUNS) return true;
    uint32_t rows = vector->value_count > 0 ? vector->index[vector->value_count - 1] : 0;
    uint32_t *index = arena_buffer(scratch, rows, sizeof *index, err);
    TRY(index);
    gather_kernels()->number_runs(vector->index, vector->value_count, index);
    vector->encoding = ENCODING_DICTIONARY;
    vector->index = index;
    vector->dictionary_id = 0;
    return true;
}

bool vector_view(const Vector *vector, uint32_t rows, Arena *scratch, VectorView *out, Error *err) {
    assert(rows <= BATCH_MAX_ROWS);
    UNUSED(rows);
    Vector expanded = *vector;
    TRY(expand_runs(&expanded, scratch, err));
    *out = (VectorView){.values = vector->values, .validity = vector->validity};
    if (expanded.encoding == ENCODING_DICTIONARY) out->index = expanded.index;
    if (expanded.encoding == ENCODING_CONSTANT) out->index = zero_index;
    return true;
}

bool vector_alloc(Type type, uint32_t rows, Arena *scratch, Vector *out, Error *err) {
    void *values = arena_buffer(scratch, rows, type_width(type), err);
    TRY(values);
    *out = (Vector){.type = type, .encoding = ENCODING_FLAT, .value_count = rows, .values = values};
    return true;
}

bool vector_add_validity(Vector *vector, Arena *scratch, Error *err) {
    if (vector->validity) return true;
    TRY(vector->validity = alloc_bitmap(vector->value_count, scratch, err));
    memset(vector->validity, 0xFF, bitmap_words(vector->value_count) * sizeof(uint64_t));
    return true;
}

Vector vector_constant(const Value *value) {
    static const uint64_t null_bit[1] = {0};
    return (Vector){.type = value->type,
                    .encoding = ENCODING_CONSTANT,
                    .value_count = 1,
                    .values = (void *)&value->as,
                    .validity = value->is_null ? (uint64_t *)null_bit : NULL};
}

static bool flatten_validity(const Vector *source, Vector *flat, Arena *scratch, Error *err) {
    uint32_t rows = flat->value_count;
    TRY(flat->validity = alloc_bitmap(rows, scratch, err));
    if (source->encoding == ENCODING_CONSTANT) {
        int fill = bitmap_get(source->validity, 0) ? 0xFF : 0;
        memset(flat->validity, fill, bitmap_words(rows) * sizeof(uint64_t));
    } else {
        gather_kernels()->gather_bits(source->validity, source->index, rows, flat->validity);
    }
    if (bitmap_count(flat->validity, rows) == rows) flat->validity = NULL;
    return true;
}

bool vector_flatten(const Vector *vector, uint32_t rows, Arena *scratch, Vector *out, Error *err) {
    Vector source = *vector;
    if (source.encoding == ENCODING_FLAT) {
        *out = source;
        return true;
    }
    bool fills_runs = source.encoding == ENCODING_RUNS && !source.validity && rows > 0 &&
                      source.index[source.value_count - 1] == rows;
    if (!fills_runs) TRY(expand_runs(&source, scratch, err));
    TRY(vector_alloc(source.type, rows, scratch, out, err));
    size_t width = type_width(source.type);
    if (source.encoding == ENCODING_CONSTANT)
        gather_kernels()->fill(source.values, width, rows, out->values);
    else if (fills_runs)
        gather_kernels()->fill_runs(source.values, width, source.index, source.value_count,
                                    out->values);
    else
        gather_kernels()->gather(source.values, width, source.index, rows, out->values);
    return !source.validity || flatten_validity(&source, out, scratch, err);
}

bool vector_select(const Vector *vector, const uint32_t *selection, uint32_t count, Arena *scratch,
                   Vector *out, Error *err) {
    *out = *vector;
    if (out->encoding == ENCODING_CONSTANT) return true;
    if (out->encoding == ENCODING_FLAT) {
        out->encoding = ENCODING_DICTIONARY;
        out->index = selection;
        out->dictionary_id = 0;
        return true;
    }
    TRY(expand_runs(out, scratch, err));
    uint32_t *index = arena_buffer(scratch, count, sizeof *index, err);
    TRY(index);
    gather_kernels()->gather(out->index, sizeof *index, selection, count, index);
    out->index = index;
    return true;
}

bool vector_slice(const Vector *vector, uint32_t first, uint32_t count, Arena *scratch, Vector *out,
                  Error *err) {
    *out = *vector;
    if (out->encoding == ENCODING_CONSTANT) return true;
    TRY(expand_runs(out, scratch, err));
    if (out->encoding == ENCODING_DICTIONARY) {
        out->index += first;
        return true;
    }
    out->values = (uint8_t *)out->values + first * type_width(out->type);
    out->value_count = count;
    const uint64_t *validity = out->validity;
    if (!validity) return true;
    TRY(out->validity = alloc_bitmap(count, scratch, err));
    bitmap_copy(validity, first, count, out->validity);
    return true;
}

static bool keep_strings(Vector *vector, Arena *arena, Error *err) {
    String *strings = vector->values;
    for (uint32_t i = 0; i < vector->value_count; i++) {
        if (!validity_get(vector->validity, i)) strings[i] = string_make(NULL, 0);
        TRY(string_keep(&strings[i], arena, err));
    }
    return true;
}

static bool copy_values(Vector source, uint32_t count, Arena *arena, Vector *out, Error *err) {
    TRY(vector_alloc(source.type, count, arena, out, err));
    out->encoding = source.encoding;
    if (count > 0) memcpy(out->values, source.values, count * type_width(source.type));
    if (!source.validity) return true;
    TRY(out->validity = alloc_bitmap(count, arena, err));
    bitmap_copy(source.validity, 0, count, out->validity);
    return true;
}

bool vector_copy(const Vector *vector, uint32_t rows, Arena *arena, Vector *out, Error *err) {
    if (vector->encoding == ENCODING_FLAT)
        TRY(copy_values(*vector, rows, arena, out, err));
    else if (vector->encoding == ENCODING_CONSTANT)
        TRY(copy_values(*vector, 1, arena, out, err));
    else
        TRY(vector_flatten(vector, rows, arena, out, err));

    return type_storage(out->type) != STORAGE_STRING || keep_strings(out, arena, err);
}

static uint32_t position_of_row(const Vector *vector, uint32_t row) {
    if (vector->encoding == ENCODING_FLAT) return row;
    if (vector->encoding == ENCODING_CONSTANT) return 0;
    if (vector->encoding == ENCODING_DICTIONARY) return vector->index[row];
    uint32_t run = 0;
    while (vector->index[run] <= row)
        run++;
    return run;
}

Value vector_get(const Vector *vector, uint32_t row) {
    uint32_t position = position_of_row(vector, row);
    Value value = value_null(vector->type);
    value.is_null = !validity_get(vector->validity, position);
    size_t width = type_width(vector->type);
    if (!value.is_null) memcpy(&value.as, (uint8_t *)vector->values + position * width, width);
    return value;
}

uint64_t vector_new_dictionary_id(void) {
    static atomic_uint_fast64_t last_id;
    return atomic_fetch_add(&last_id, 1) + 1;
}

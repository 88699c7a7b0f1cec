// The range begins with the vectors themselves. Each column's values, validity and long text
// follow, so reading has only to set the pointers again.
#include "table/spilled_batch.h"

static size_t padded(size_t bytes) {
    return round_up(bytes, CACHE_LINE_BYTES);
}

static size_t value_bytes(const Vector *vector) {
    return vector->value_count * type_width(vector->type);
}

static size_t validity_bytes(const Vector *vector) {
    return vector->validity ? bitmap_words(vector->value_count) * sizeof(uint64_t) : 0;
}

static uint32_t string_count(const Vector *vector) {
    return type_storage(vector->type) == STORAGE_STRING ? vector->value_count : 0;
}

static bool has_long_text(const Vector *vector, uint32_t position) {
    return validity_get(vector->validity, position) &&
           !string_is_inline((const String *)vector->values + position);
}

static size_t column_bytes(const Vector *vector) {
    size_t text_bytes = 0;
    for (uint32_t i = 0, count = string_count(vector); i < count; i++)
        if (has_long_text(vector, i)) text_bytes += ((const String *)vector->values)[i].length;
    return padded(value_bytes(vector)) + padded(validity_bytes(vector) + text_bytes);
}

// Returns how far it wrote.
static size_t write_column(const Vector *vector, char *out) {
    String *strings = memcpy(out, vector->values, value_bytes(vector));
    size_t at = padded(value_bytes(vector));
    if (vector->validity) memcpy(out + at, vector->validity, validity_bytes(vector));
    at += validity_bytes(vector);
    for (uint32_t i = 0, count = string_count(vector); i < count; i++) {
        if (!validity_get(vector->validity, i)) strings[i] = string_make(NULL, 0);
        if (string_is_inline(&strings[i])) continue;
        memcpy(out + at, strings[i].pointer, strings[i].length);
        at += strings[i].length;
    }
    return padded(at);
}

// Returns how far it read.
static size_t read_column(Vector *vector, char *in) {
    String *strings = vector->values = in;
    size_t at = padded(value_bytes(vector));
    if (vector->validity) vector->validity = (void *)(in + at);
    at += validity_bytes(vector);
    for (uint32_t i = 0, count = string_count(vector); i < count; i++) {
        if (string_is_inline(&strings[i])) continue;
        strings[i].pointer = in + at;
        at += strings[i].length;
    }
    return padded(at);
}

static bool make_plain(const Vector *vector, uint32_t rows, Arena *scratch, Vector *out,
                       Error *err) {
    *out = *vector;
    if (out->encoding == ENCODING_CONSTANT) {
        out->value_count = 1;
        return true;
    }
    TRY(vector_flatten(vector, rows, scratch, out, err));
    out->value_count = rows;
    return true;
}

bool spilled_batch_write(const Batch *batch, SpillFile *file, Arena *scratch, SpilledBatch *out,
                         Error *err) {
    Batch plain;
    TRY(batch_alloc(batch->column_count, batch->row_count, scratch, &plain, err));
    size_t header_bytes = batch->column_count * sizeof(Vector);
    size_t bytes = padded(header_bytes);
    for (uint32_t i = 0; i < batch->column_count; i++) {
        TRY(make_plain(&batch->columns[i], batch->row_count, scratch, &plain.columns[i], err));
        bytes += column_bytes(&plain.columns[i]);
    }

    char *range = arena_buffer(scratch, bytes, 1, err);
    TRY(range);
    memcpy(range, plain.columns, header_bytes);
    size_t at = padded(header_bytes);
    for (uint32_t i = 0; i < batch->column_count; i++)
        at += write_column(&plain.columns[i], range + at);
    *out = (SpilledBatch){.file = file,
                          .offset = spill_file_size(file),
                          .bytes = bytes,
                          .column_count = batch->column_count,
                          .row_count = batch->row_count};
    return spill_file_append(file, range, bytes, err);
}

bool spilled_batch_read(const SpilledBatch *spilled, Arena *arena, Batch *out, Error *err) {
    char *range = arena_buffer(arena, spilled->bytes, 1, err);
    TRY(range && spill_file_read(spilled->file, spilled->offset, spilled->bytes, range, err));
    *out = (Batch){.columns = (void *)range,
                   .column_count = spilled->column_count,
                   .row_count = spilled->row_count};
    size_t at = padded(out->column_count * sizeof(Vector));
    for (uint32_t i = 0; i < out->column_count; i++)
        at += read_column(&out->columns[i], range + at);
    return true;
}

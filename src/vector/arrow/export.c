// Turns vectors into Arrow arrays.
#include "vector/arrow/arrow.h"
#include "vector/packed.h"

enum { MAX_BUFFERS = 3 };

static bool export_bits(const Vector *vector, Arena *arena, ArrowArray *out, Error *err) {
    uint64_t *bits = arena_array(arena, bitmap_words(vector->value_count), sizeof *bits, err);
    TRY(out->buffers[1] = bits);
    const uint8_t *values = vector->values;
    for (uint32_t i = 0; i < vector->value_count; i++)
        bits[i / 64] |= (uint64_t)values[i] << i % 64;
    return true;
}

static bool export_bytes(const Vector *vector, Arena *arena, ArrowArray *out, Error *err) {
    const String *strings = vector->values;
    uint32_t *offsets = arena_buffer(arena, (size_t)vector->value_count + 1, sizeof *offsets, err);
    TRY(out->buffers[1] = offsets);
    size_t total = offsets[0] = 0;
    for (uint32_t i = 0; i < vector->value_count; i++) {
        total += validity_get(vector->validity, i) ? strings[i].length : 0;
        offsets[i + 1] = (uint32_t)total;
    }
    if (total > INT32_MAX)
        return FAIL(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED,
                    "a batch of rows has more than 2 GiB of text");
    char *bytes = arena_buffer(arena, total, 1, err);
    TRY(out->buffers[2] = bytes);
    for (uint32_t i = 0; i < vector->value_count; i++) {
        uint32_t length = offsets[i + 1] - offsets[i];
        if (length > STRING_INLINE_BYTES)
            long_text_copy(bytes + offsets[i], strings[i].pointer, length);
        else // What is too much is overwritten, or lies in the slack.
            memcpy(bytes + offsets[i], strings[i].inline_text, STRING_INLINE_BYTES);
    }
    return true;
}

static bool export_flat(const ArrowField *field, const Vector *vector, Arena *arena,
                        ArrowArray *out, Error *err);

static bool export_children(const ArrowField *field, const Vector *vector, Arena *arena,
                            ArrowArray *out, Error *err) {
    out->n_children = field->child_count;
    TRY(out->children =
            (ArrowArray **)arena_array(arena, field->child_count, sizeof(ArrowArray *), err));
    for (uint32_t i = 0; i < field->child_count; i++) {
        Vector child;
        uint32_t *offsets = NULL;
        TRY(field->kind == ARROW_STRUCT
                ? packed_structs_unpack(vector, i, arena, &child, err)
                : packed_lists_unpack(vector, arena, &offsets, &child, err));
        out->buffers[1] = offsets;
        TRY(out->children[i] = arena_alloc(arena, sizeof(ArrowArray), err));
        TRY(export_flat(&field->children[i], &child, arena, out->children[i], err));
    }
    return true;
}

// What lies under a NULL may be left over from other rows, or from another query.
static void clear_nulls(const Vector *vector) {
    size_t width = type_width(vector->type);
    for (size_t word = 0; word < bitmap_words(vector->value_count); word++) {
        for (uint64_t nulls = ~vector->validity[word]; nulls; nulls &= nulls - 1) {
            size_t row = word * 64 + (size_t)__builtin_ctzll(nulls);
            if (row < vector->value_count) memset((char *)vector->values + row * width, 0, width);
        }
    }
    if (vector->value_count % 64)
        vector->validity[vector->value_count / 64] &= ((uint64_t)1 << vector->value_count % 64) - 1;
}

// The vector is the caller's own, and may be changed.
static bool export_flat(const ArrowField *field, const Vector *vector, Arena *arena,
                        ArrowArray *out, Error *err) {
    ArrowLayout layout = arrow_layout(field);
    *out = (ArrowArray){.length = vector->value_count, .n_buffers = layout == LAYOUT_BYTES ? 3 : 2};
    if (layout == LAYOUT_STRUCT) out->n_buffers = 1;
    TRY(out->buffers = (const void **)arena_array(arena, MAX_BUFFERS, sizeof(void *), err));
    if (vector->validity)
        out->null_count =
            out->length - (int64_t)bitmap_count(vector->validity, vector->value_count);
    if (vector->validity && out->null_count > 0) {
        out->buffers[0] = vector->validity;
        clear_nulls(vector);
    }
    switch (layout) {
    case LAYOUT_BITS: return export_bits(vector, arena, out, err);
    case LAYOUT_FIXED: return arrow_export_fixed(vector, arena, &out->buffers[1], err);
    case LAYOUT_BYTES: return export_bytes(vector, arena, out, err);
    default: return export_children(field, vector, arena, out, err);
    }
}

bool arrow_export(const ArrowField *field, const Batch *batches, uint32_t batch_count,
                  uint32_t column, Arena *arena, ArrowArray *out, Error *err) {
    uint32_t rows = 0;
    for (uint32_t i = 0; i < batch_count; i++)
        rows += batches[i].row_count;
    Vector all;
    TRY(vector_alloc(field->type, rows, arena, &all, err));
    size_t width = type_width(field->type), at = 0;
    for (const Batch *batch = batches; batch < batches + batch_count; at += batch++->row_count) {
        Vector flat;
        TRY(vector_flatten(&batch->columns[column], batch->row_count, arena, &flat, err));
        memcpy((char *)all.values + at * width, flat.values, batch->row_count * width);
        if (!flat.validity) continue;
        TRY(vector_add_validity(&all, arena, err));
        for (uint32_t row = 0; row < batch->row_count; row++)
            bitmap_put(all.validity, at + row, bitmap_get(flat.validity, row));
    }
    return export_flat(field, &all, arena, out, err);
}

size_t arrow_buffer_bytes(const ArrowField *field, const ArrowArray *array, int64_t buffer) {
    size_t length = (size_t)array->length;
    ArrowLayout layout = arrow_layout(field);
    if (!array->buffers[buffer]) return 0;
    if (buffer == 0 || layout == LAYOUT_BITS) return divide_up(length, 8);
    if (buffer == 2) return ((const uint32_t *)array->buffers[1])[length];
    return (layout == LAYOUT_FIXED ? length : length + 1) * field->width;
}

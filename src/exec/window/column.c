#include "exec/window/column.h"

#include "kernel/gather.h"

bool column_init(Column *column, Type type, bool may_be_null, size_t rows, Arena *arena,
                 Error *err) {
    *column = (Column){.type = type, .storage = type_storage(type), .row_mask = UINT32_MAX};
    TRY(column->values = arena_buffer(arena, rows, type_width(type), err));
    if (may_be_null) TRY(column->is_null = arena_buffer(arena, rows, sizeof(bool), err));
    return true;
}

void column_init_constant(Column *column, const Value *value) {
    *column = (Column){.type = value->type,
                       .storage = type_storage(value->type),
                       .values = (void *)&value->as,
                       .is_null = value->is_null ? (bool *)&value->is_null : NULL};
}

bool column_write(const Column *column, uint32_t first, const Vector *vector, uint32_t count,
                  Arena *scratch, Arena *heap, Error *err) {
    if (column->row_mask == 0) return true;
    Vector flat;
    TRY(vector_flatten(vector, count, scratch, &flat, err));
    size_t width = storage_width(column->storage);
    void *values = memcpy((uint8_t *)column->values + first * width, flat.values, count * width);
    if (column->is_null) {
        bool *is_null = memset(column->is_null + first, false, count);
        for (uint32_t i = 0; flat.validity && i < count; i++)
            is_null[i] = !bitmap_get(flat.validity, i);
    }
    if (!heap || column->storage != STORAGE_STRING) return true;
    String *strings = values;
    for (uint32_t i = 0; i < count; i++) {
        if (!validity_get(flat.validity, i)) strings[i] = string_make(NULL, 0);
        TRY(string_keep(&strings[i], heap, err));
    }
    return true;
}

bool column_gather(const Column *column, const uint32_t *rows, uint32_t count, Arena *scratch,
                   Vector *out, Error *err) {
    size_t width = storage_width(column->storage);
    TRY(vector_alloc(column->type, count, scratch, out, err));
    if (column->row_mask == 0)
        gather_kernels()->fill(column->values, width, count, out->values);
    else
        gather_kernels()->gather(column->values, width, rows, count, out->values);
    if (!column->is_null) return true;

    TRY(vector_add_validity(out, scratch, err));
    uint64_t any_null = 0;
    for (size_t first = 0; first < count; first += 64) {
        uint64_t nulls = 0;
        for (size_t i = first; i < MIN(first + 64, count); i++)
            nulls |= (uint64_t)column->is_null[rows[i] & column->row_mask] << (i - first);
        out->validity[first / 64] = ~nulls;
        any_null |= nulls;
    }
    if (!any_null) out->validity = NULL;
    return true;
}

#include "exec/window/tape/column.h"

#include "exec/window/tape/tape_text.h"
#include "kernel/gather.h"

bool column_tape_init(ColumnTape *column, TapeStore *store, Type type, bool may_be_null,
                      size_t rows, Arena *arena, Error *err) {
    *column = (ColumnTape){.type = type};
    TRY(tape_init(&column->values, store, rows, type_width(type), arena, err));
    return !may_be_null || tape_init(&column->is_null, store, rows, sizeof(bool), arena, err);
}

ColumnTape column_tape_from(const ColumnTape *column, uint32_t first) {
    ColumnTape rest = *column;
    rest.values = tape_from(&column->values, first);
    rest.is_null = tape_from(&column->is_null, first);
    return rest;
}

// ---- Writing

static bool write_nulls(const Tape *tape, uint32_t first, const Vector *flat, uint32_t count,
                        Arena *scratch, Error *err) {
    bool *is_null = tape_draft(tape, first, count, scratch, err);
    TRY(is_null);
    memset(is_null, false, count);
    for (uint32_t i = 0; flat->validity && i < count; i++)
        is_null[i] = !bitmap_get(flat->validity, i);
    return tape_write(tape, first, count, is_null, err);
}

static bool write_strings(const Tape *tape, uint32_t first, const Vector *flat, uint32_t count,
                          Arena *scratch, Arena *heap, Error *err) {
    String *strings = tape_draft(tape, first, count, scratch, err);
    TRY(strings);
    memcpy(strings, flat->values, count * sizeof *strings);
    for (uint32_t i = 0; flat->validity && i < count; i++)
        if (!bitmap_get(flat->validity, i)) strings[i] = string_make(NULL, 0);
    if (heap) TRY(tape_text_keep(tape->store, strings, count, heap, scratch, err));
    return tape_write(tape, first, count, strings, err);
}

bool column_write(const ColumnTape *column, uint32_t first, const Vector *vector, uint32_t count,
                  Arena *scratch, Arena *heap, Error *err) {
    if (column->constant) return true;
    Vector flat;
    TRY(vector_flatten(vector, count, scratch, &flat, err));
    if (tape_exists(&column->is_null))
        TRY(write_nulls(&column->is_null, first, &flat, count, scratch, err));
    if (type_storage(column->type) == STORAGE_STRING)
        return write_strings(&column->values, first, &flat, count, scratch, heap, err);
    return tape_write(&column->values, first, count, flat.values, err);
}

// ---- Reading

Column column_of_constant(const Value *value) {
    return (Column){.type = value->type,
                    .storage = type_storage(value->type),
                    .values = &value->as,
                    .is_null = value->is_null ? &value->is_null : NULL};
}

static Column column_without_rows(const ColumnTape *column) {
    if (column->constant) return column_of_constant(column->constant);
    return (Column){
        .type = column->type, .storage = type_storage(column->type), .row_mask = UINT32_MAX};
}

static bool must_load_text(const ColumnTape *column) {
    const TapeStore *store = column->values.store;
    return store && store->has_text && type_storage(column->type) == STORAGE_STRING;
}

bool column_read(const ColumnTape *column, uint32_t first, uint32_t count, Arena *scratch,
                 Column *out, Error *err) {
    *out = column_without_rows(column);
    if (column->constant) return true;
    if (tape_exists(&column->is_null))
        TRY(out->is_null = tape_read(&column->is_null, first, count, scratch, err));
    TRY(out->values = tape_read(&column->values, first, count, scratch, err));
    if (!must_load_text(column)) return true;
    String *strings = arena_copy(scratch, out->values, count * sizeof *strings, err);
    TRY(out->values = strings);
    return tape_text_load(column->values.store, strings, count, scratch, err);
}

static bool gather_values(const ColumnTape *column, const uint32_t *rows, uint32_t count, void *out,
                          Arena *scratch, Error *err) {
    if (column->constant) {
        gather_kernels()->fill(&column->constant->as, type_width(column->type), count, out);
        return true;
    }
    TRY(tape_gather(&column->values, rows, count, out, scratch, err));
    return !must_load_text(column) ||
           tape_text_load(column->values.store, out, count, scratch, err);
}

static bool gather_nulls(const ColumnTape *column, const uint32_t *rows, uint32_t count,
                         Arena *scratch, const bool **out, Error *err) {
    bool *is_null = arena_buffer(scratch, count, sizeof *is_null, err);
    TRY(*out = is_null);
    if (!column->constant) return tape_gather(&column->is_null, rows, count, is_null, scratch, err);
    memset(is_null, column->constant->is_null, count);
    return true;
}

bool column_pick(const ColumnTape *column, const uint32_t *rows, uint32_t count, Arena *scratch,
                 Column *out, Error *err) {
    *out = column_without_rows(column);
    if (column->constant) return true;
    void *values = arena_buffer(scratch, count, type_width(column->type), err);
    TRY((out->values = values) && gather_values(column, rows, count, values, scratch, err));
    return !column_tape_may_be_null(column) ||
           gather_nulls(column, rows, count, scratch, &out->is_null, err);
}

bool column_gather(const ColumnTape *column, const uint32_t *rows, uint32_t count, Arena *scratch,
                   Vector *out, Error *err) {
    TRY(vector_alloc(column->type, count, scratch, out, err));
    TRY(gather_values(column, rows, count, out->values, scratch, err));
    if (!column_tape_may_be_null(column)) return true;

    const bool *is_null;
    TRY(gather_nulls(column, rows, count, scratch, &is_null, err));
    if (!memchr(is_null, true, count)) return true;
    TRY(vector_add_validity(out, scratch, err));
    for (size_t first = 0; first < count; first += 64) {
        uint64_t nulls = 0;
        for (size_t i = first; i < MIN(first + 64, count); i++)
            nulls |= (uint64_t)is_null[i] << (i - first);
        out->validity[first / 64] = ~nulls;
    }
    return true;
}

bool column_get(const ColumnTape *column, TapeCache *values, uint32_t row, Arena *scratch,
                Datum *out, Error *err) {
    if (column->constant) {
        *out = column->constant->as;
        return true;
    }
    const void *value = tape_cache_read(values, row, err);
    TRY(value);
    memcpy(out, value, column->values.width);
    return !must_load_text(column) ||
           tape_text_load(column->values.store, (String *)out, 1, scratch, err);
}

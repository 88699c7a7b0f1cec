// A ColumnarSource whose values are a function of the row number, so a test can check any row.
#pragma once

#include <math.h>
#include <stdio.h>

#include "table/columnar/columnar.h"

enum { SYNTHETIC_MAX_COLUMNS = 2, SYNTHETIC_TEXT_BYTES = 32 };

typedef struct SyntheticColumn {
    Type type;
    Int128 base; // Entry k is `base + k * stride`.
    uint64_t stride;
    uint64_t entries;    // How many distinct values there are. With 0, entry k is in row k.
    uint32_t run_rows;   // Of equal values, on average.
    uint32_t null_every; // One run in this many is NULL, unless it is 0.
    bool coded;          // Whether the reader gives a dictionary.
    bool has_stats;
    ChunkStats stats; // Of every part. A column of row numbers has exact ones of its own.
} SyntheticColumn;

typedef struct SyntheticSource {
    SyntheticColumn columns[SYNTHETIC_MAX_COLUMNS];
    TableColumn table_columns[SYNTHETIC_MAX_COLUMNS];
    uint32_t part_count;
    uint64_t part_rows;
    uint32_t opened[SYNTHETIC_MAX_COLUMNS];
    atomic_bool *cancel_on_read;
} SyntheticSource;

typedef struct SyntheticReader {
    const SyntheticSource *source;
    const SyntheticColumn *column;
    uint64_t row;
    Vector dictionary;
} SyntheticReader;

// Returns false for NULL.
static inline bool synthetic_entry(const SyntheticColumn *column, uint64_t row, uint64_t *entry) {
    // Runs are of uneven length: a row joins the one before it by chance, within a fixed stretch.
    uint64_t stretch = (uint64_t)MAX(column->run_rows, 1) * 2;
    uint64_t split = hash_word(row / stretch) % stretch;
    uint64_t run = column->run_rows > 1 ? row / stretch * 2 + (row % stretch > split) : row;
    uint64_t random = hash_word(run + 1) >> 8;
    *entry = column->entries ? random % column->entries : row;
    return !column->null_every || hash_word(random) % column->null_every != 0;
}

// Text is written to `text`. Some floats are NaN.
static inline Value synthetic_value(const SyntheticColumn *column, uint64_t entry, char *text) {
    Int128 number = column->base + (Int128)entry * column->stride;
    if (type_is_float(column->type))
        return value_float(column->type, entry == 3 ? NAN : (double)number / 4);
    if (column->type.id != TYPE_TEXT) return value_integer(column->type, number);
    int length =
        snprintf(text, SYNTHETIC_TEXT_BYTES, "%0*lld", (int)(entry % 24), (long long)number);
    return value_string(column->type, text, (size_t)length);
}

static inline Value synthetic_row(const SyntheticColumn *column, uint64_t row, char *text) {
    uint64_t entry;
    if (!synthetic_entry(column, row, &entry)) return value_null(column->type);
    return synthetic_value(column, entry, text);
}

static inline bool synthetic_put(const SyntheticColumn *column, uint64_t entry, bool valid,
                                 Vector *vector, uint32_t at, Arena *arena, Error *err) {
    char text[SYNTHETIC_TEXT_BYTES];
    // What lies under a NULL is outside the column's bounds.
    Value value = synthetic_value(column, valid ? entry : column->entries + 1, text);
    if (column->type.id == TYPE_TEXT) TRY(string_keep(&value.as.string, arena, err));
    size_t width = type_width(column->type);
    memcpy((uint8_t *)vector->values + at * width, &value.as, width);
    if (valid) return true;
    TRY(vector_add_validity(vector, arena, err));
    bitmap_clear(vector->validity, at);
    return true;
}

static inline bool synthetic_open(const void *context, uint32_t part, uint32_t position,
                                  Arena *arena, void **out, Error *err) {
    SyntheticSource *source = (SyntheticSource *)context;
    const SyntheticColumn *column = &source->columns[position];
    source->opened[position]++;
    SyntheticReader *reader = arena_alloc(arena, sizeof *reader, err);
    TRY(reader);
    *reader =
        (SyntheticReader){.source = source, .column = column, .row = part * source->part_rows};
    *out = reader;
    if (!column->coded) return true;
    uint32_t count = (uint32_t)column->entries + 1;
    TRY(vector_alloc(column->type, count, arena, &reader->dictionary, err));
    for (uint32_t i = 0; i < count; i++)
        TRY(synthetic_put(column, i, i < column->entries, &reader->dictionary, i, arena, err));
    reader->dictionary.encoding = ENCODING_DICTIONARY;
    return true;
}

static inline bool synthetic_read(void *context, uint32_t rows, Arena *scratch, Vector *out,
                                  Error *err) {
    SyntheticReader *reader = context;
    const SyntheticColumn *column = reader->column;
    if (reader->source->cancel_on_read) atomic_store(reader->source->cancel_on_read, true);
    uint32_t *codes = NULL;
    if (column->coded) {
        *out = reader->dictionary;
        TRY(out->index = codes = arena_buffer(scratch, rows, sizeof *codes, err));
    } else {
        TRY(vector_alloc(column->type, rows, scratch, out, err));
    }
    for (uint32_t i = 0; i < rows; i++) {
        uint64_t entry;
        bool valid = synthetic_entry(column, reader->row++, &entry);
        if (codes)
            codes[i] = (uint32_t)(valid ? entry : column->entries);
        else
            TRY(synthetic_put(column, entry, valid, out, i, scratch, err));
    }
    return true;
}

static inline uint64_t synthetic_part_rows(const void *context, uint32_t part) {
    UNUSED(part);
    return ((const SyntheticSource *)context)->part_rows;
}

static inline void synthetic_stats(const void *context, uint32_t part, uint32_t position,
                                   ChunkStats *out) {
    const SyntheticSource *source = context;
    const SyntheticColumn *column = &source->columns[position];
    *out = (ChunkStats){.may_have_nulls = column->null_every > 0,
                        .may_have_values = true,
                        .may_have_nans = type_is_float(column->type)};
    if (column->has_stats) {
        *out = column->stats;
    } else if (column->entries == 0) {
        static char text[SYNTHETIC_TEXT_BYTES]; // Unused, since row numbers are integers.
        out->has_min = out->has_max = true;
        out->min = synthetic_value(column, part * source->part_rows, text);
        out->max = synthetic_value(column, (part + 1) * source->part_rows - 1, text);
    }
}

static inline ChunkKey synthetic_key(const void *context, uint32_t part, uint32_t position) {
    UNUSED(context);
    return (ChunkKey){.words = {part, position}};
}

static inline void synthetic_locate(const void *context, uint32_t part, uint32_t position,
                                    Error *err) {
    UNUSED(context);
    error_context(err, "part %u, column %u", part, position);
}

static inline bool synthetic_table(SyntheticSource *source, Arena *arena, const Table **out,
                                   Error *err) {
    static const ColumnarOps ops = {.part_rows = synthetic_part_rows,
                                    .chunk_stats = synthetic_stats,
                                    .chunk_key = synthetic_key,
                                    .open_chunk = synthetic_open,
                                    .read_chunk = synthetic_read,
                                    .locate_error = synthetic_locate};
    for (size_t i = 0; i < SYNTHETIC_MAX_COLUMNS; i++)
        source->table_columns[i] = (TableColumn){.name = "c", .type = source->columns[i].type};
    ColumnarSource columnar = {.ops = &ops,
                               .source = source,
                               .label = "synthetic",
                               .columns = source->table_columns,
                               .column_count = SYNTHETIC_MAX_COLUMNS,
                               .part_count = source->part_count};
    return columnar_table(&columnar, arena, out, err);
}

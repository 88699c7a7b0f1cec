// Reads a sheet's rows into batches.
#include "xlsx/source.h"

#define UNWANTED UINT32_MAX

// A batch of very many columns has fewer rows.
enum { BATCH_MAX_CELLS = 128 * 1024 };

typedef struct SheetReader {
    const SheetSource *source;
    Sheet *sheet; // NULL if no column is wanted.
    uint64_t rows_left;
    const uint32_t *positions;
    uint32_t count;
    uint32_t *output_of; // For each of the table's columns.
} SheetReader;

static bool find_first_row(SheetReader *reader, Arena *arena, Error *err) {
    const SheetSource *source = reader->source;
    Package *package;
    TRY(package_open(source->file, source->cancelled, arena, &package, err));
    TRY(sheet_open(package, &source->survey->workbook, source->options->range, arena,
                   &reader->sheet, err));
    SheetRow row;
    for (uint64_t i = 0; i < source->survey->skipped_rows; i++)
        TRY(sheet_next(reader->sheet, &row, err));
    return true;
}

static bool open_part(const void *context, uint32_t part, const uint32_t *positions, uint32_t count,
                      Arena *arena, void **out, Error *err) {
    UNUSED(part);
    const SheetSource *source = context;
    const SheetSurvey *survey = source->survey;
    SheetReader *reader = arena_alloc(arena, sizeof *reader, err);
    TRY(*out = reader);
    *reader = (SheetReader){.source = source, .rows_left = survey->row_count, .count = count};
    if (count == 0) return true;

    TRY(reader->positions = arena_copy(arena, positions, count * sizeof *positions, err));
    TRY(reader->output_of = arena_array(arena, survey->column_count, sizeof(uint32_t), err));
    for (uint32_t i = 0; i < survey->column_count; i++)
        reader->output_of[i] = UNWANTED;
    for (uint32_t i = 0; i < count; i++)
        reader->output_of[positions[i]] = i;
    return find_first_row(reader, arena, err) || sheet_fail(source->file, &survey->workbook, err);
}

static bool make_null_vector(Type type, uint32_t rows, Arena *scratch, Vector *out, Error *err) {
    TRY(vector_alloc(type, rows, scratch, out, err) && vector_add_validity(out, scratch, err));
    memset(out->values, 0, rows * type_width(type));
    memset(out->validity, 0, bitmap_words(rows) * sizeof *out->validity);
    return true;
}

static bool read_row(SheetReader *reader, uint32_t index, Arena *scratch, Batch *out, Error *err) {
    const SheetSurvey *survey = reader->source->survey;
    SheetRow row;
    TRY(sheet_next(reader->sheet, &row, err));
    for (const Cell *cell = row.cells; cell < row.cells + row.count; cell++) {
        uint32_t position = cell->column - survey->first_column;
        if (position >= survey->column_count || reader->output_of[position] == UNWANTED) continue;
        if (cell->kind == CELL_ERROR && !reader->source->keeps_errors) continue;
        Vector *column = &out->columns[reader->output_of[position]];
        size_t width = type_width(column->type);
        Datum datum;
        TRY(cell_convert(cell, column->type, scratch, &datum, err));
        memcpy((char *)column->values + index * width, &datum, width);
        bitmap_set(column->validity, index);
    }
    return true;
}

static bool read_rows(void *context, uint32_t max_rows, Arena *scratch, Batch *out, Error *err) {
    SheetReader *reader = context;
    const SheetSource *source = reader->source;
    uint32_t rows =
        (uint32_t)MIN(reader->rows_left, MIN(max_rows, BATCH_MAX_CELLS / MAX(reader->count, 1)));
    reader->rows_left -= rows;
    TRY(batch_alloc(reader->count, rows, scratch, out, err));
    if (!reader->sheet || rows == 0) return true;

    for (uint32_t i = 0; i < reader->count; i++)
        TRY(make_null_vector(source->columns[reader->positions[i]].type, rows, scratch,
                             &out->columns[i], err));
    for (uint32_t i = 0; i < rows; i++)
        if (!read_row(reader, i, scratch, out, err))
            return sheet_fail(source->file, &source->survey->workbook, err);
    for (uint32_t i = 0; i < reader->count; i++)
        if (bitmap_count(out->columns[i].validity, rows) == rows) out->columns[i].validity = NULL;
    return true;
}

const RowwiseOps sheet_source_ops = {.open_part = open_part, .read = read_rows};

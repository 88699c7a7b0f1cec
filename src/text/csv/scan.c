#include "text/csv/scan.h"
#include "base/transient.h"

#include "text/csv/schema.h"

typedef struct PartReader {
    const CsvFile *file;
    const uint32_t *positions;
    uint32_t count;
    uint32_t rows_left;
    bool drops_rows;       // Those with a cell that does not fit its declared type.
    CsvSplitter *splitter; // NULL if the rows need only be counted.
    TextCursor *cells;
} PartReader;

static bool open_part(const void *source, uint32_t index, const uint32_t *positions, uint32_t count,
                      Arena *arena, void **out, Error *err) {
    const CsvFile *file = source;
    const CsvPart *part = &file->survey->parts.items[index];
    PartReader *reader = *out = arena_alloc(arena, sizeof *reader, err);
    TRY(reader);
    *reader = (PartReader){file, positions, count, part->row_count,
                           file->options->ignores_errors && file->options->types.count > 0};
    if (count == 0 && !reader->drops_rows) return true;

    TRY(input_open(file->input, arena, err));
    for (uint32_t i = 0; i < count; i++)
        if (file->columns[positions[i]].is_ambiguous)
            return csv_fail_ambiguous(file, positions[i], arena, err);
    TRY(reader->cells = arena_buffer(arena, BATCH_MAX_ROWS, sizeof *reader->cells, err));
    const CsvShape *shape = &file->survey->layout.shape;
    TRY(reader->splitter = csv_splitter_create(shape, csv_file_source(file), arena, err));
    csv_splitter_move(reader->splitter, part->start, part->end);
    return true;
}

static bool convert_column(PartReader *reader, uint32_t column, uint32_t rows, uint64_t *rejects,
                           Arena *scratch, Vector *out, Error *err) {
    const CsvFile *file = reader->file;
    uint32_t failed_row;
    csv_splitter_cells(reader->splitter, column, reader->cells);
    if (csv_convert(&file->columns[column].format, reader->cells, rows, scratch, rejects, out,
                    &failed_row, err))
        return true;
    if (error_is_about_data(err) && !err->hint[0])
        error_hint(err,
                   "If it marks a missing value, name it in nullstr. Otherwise read the column "
                   "as text, or set ignore_errors = true to skip such rows.");
    return csv_file_fail(file, csv_splitter_row_offset(reader->splitter, failed_row),
                         file->survey->names[column], scratch, err);
}

// Which rows there are must not depend on which columns a query wants, so the others count too.
static bool drop_rejects(PartReader *reader, uint64_t *rejects, Arena *scratch, Batch *batch,
                         Error *err) {
    const CsvFile *file = reader->file;
    uint32_t rows = batch->row_count, kept = 0;
    for (uint32_t column = 0; column < file->column_count; column++) {
        bool is_checked = !file->survey->facts[column].is_declared ||
                          file->columns[column].format.type.id == TYPE_TEXT;
        for (uint32_t i = 0; i < reader->count; i++)
            is_checked |= reader->positions[i] == column;
        Vector unused;
        if (!is_checked) TRY(convert_column(reader, column, rows, rejects, scratch, &unused, err));
    }
    uint32_t *selection = arena_buffer(scratch, rows, sizeof *selection, err);
    TRY(selection);
    for (uint32_t row = 0; row < rows; row++)
        if (!bitmap_get(rejects, row)) selection[kept++] = row;
    return kept == rows || batch_select(batch, selection, kept, scratch, batch, err);
}

static bool read_batch(PartReader *reader, uint32_t max_rows, Arena *scratch, Batch *out,
                       Error *err) {
    uint32_t rows = MIN(max_rows, reader->rows_left);
    if (reader->splitter && rows > 0) {
        TRY(csv_splitter_next(reader->splitter, rows, &rows, err));
        if (rows == 0)
            return FAIL(err, SQLSTATE_IO_ERROR, "file \"%s\" changed while it was being read",
                        file_path(reader->file->file));
    }
    reader->rows_left -= rows;
    TRY(batch_alloc(reader->count, rows, scratch, out, err));
    if (rows == 0) return true;

    uint64_t bits[BATCH_MAX_ROWS / 64] = {0};
    uint64_t *rejects = reader->drops_rows ? bits : NULL;
    for (uint32_t i = 0; i < reader->count; i++)
        TRY(convert_column(reader, reader->positions[i], rows, rejects, scratch, &out->columns[i],
                           err));
    return !rejects || drop_rejects(reader, rejects, scratch, out, err);
}

static bool read_rows(void *context, uint32_t max_rows, Arena *scratch, Batch *out, Error *err) {
    PartReader *reader = context;
    do {
        TRY(read_batch(reader, max_rows, scratch, out, err));
    } while (out->row_count == 0 && reader->rows_left > 0);
    return true;
}

const RowwiseOps csv_scan_ops = {.open_part = open_part, .read = read_rows};

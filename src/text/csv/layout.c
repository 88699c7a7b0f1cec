#include "text/csv/layout.h"

#include "text/csv/dialect.h"

// A sample grows until it has this many rows.
enum { FIRST_SAMPLE_BYTES = 32 * 1024, ENOUGH_ROWS = 16, ENOUGH_BYTES = 2 * 1024 * 1024 };

typedef struct Opening {
    TextCursor text;
    uint64_t offset;
    bool is_whole;
} Opening;

static bool read_opening(Input *input, uint64_t offset, size_t bytes, Arena *arena, Opening *out,
                         Error *err) {
    size_t length;
    char *text = arena_buffer(arena, bytes, 1, err);
    TRY(text && input_read(input, offset, bytes, text, &length, err));
    bool is_whole = length < bytes;
    if (is_whole && length > 0 && !csv_is_line_end(text[length - 1])) text[length++] = '\n';
    if (!is_whole && text[length - 1] == '\r') length--; // Its LF may follow.
    *out = (Opening){{text, text + length}, offset, is_whole};
    return true;
}

static bool skip_lines(Input *input, int64_t count, Arena *scratch, uint64_t *offset, Error *err) {
    for (bool has_more = true; count > 0 && has_more; arena_reset(scratch)) {
        Opening opening;
        TRY(read_opening(input, *offset, FIRST_SAMPLE_BYTES, scratch, &opening, err));
        const char *at = opening.text.at;
        while (count > 0 && at < opening.text.end) {
            count -= csv_is_line_end(*at);
            at = csv_is_line_end(*at) ? csv_after_line_end(at, opening.text.end) : at + 1;
        }
        *offset += (uint64_t)(at - opening.text.at);
        has_more = !opening.is_whole;
    }
    return true;
}

// Excel takes the delimiter from a first line such as sep=; which it may pad with more of them.
static void take_delimiter_line(Opening *opening, CsvOptions *options) {
    TextCursor text = opening->text;
    bool is_quoted = cursor_accept(&text, '"');
    if (cursor_left(&text) < 6 || strncasecmp(text.at, "sep=", 4) != 0) return;
    char delimiter = text.at[4];
    text.at += 5;
    if (is_quoted) cursor_accept(&text, '"');
    while (cursor_accept(&text, delimiter)) {
    }
    if (cursor_done(&text) || !csv_is_line_end(*text.at) || delimiter == options->dialect.quote)
        return;
    text.at = csv_after_line_end(text.at, text.end);
    opening->offset += (uint64_t)(text.at - opening->text.at);
    opening->text = text;
    if (options->has_delimiter) return;
    options->has_delimiter = true;
    options->dialect.delimiter[0] = delimiter;
}

static bool check_is_text(const Opening *opening, const char *path, Error *err) {
    TextCursor text = opening->text;
    for (; !cursor_done(&text) && !csv_is_line_end(*text.at); text.at++)
        if (*text.at == '\0')
            return FAIL(err, SQLSTATE_BAD_COPY_FILE_FORMAT,
                        "file \"%s\" is not text: its first line has a NUL byte", path);
    return true;
}

static bool take_sample(Input *input, const char *path, const CsvOptions *given, Arena *scratch,
                        Opening *opening, CsvSample *out, Error *err) {
    uint64_t offset = 0;
    TRY(skip_lines(input, given->skipped_lines, scratch, &offset, err));
    for (size_t bytes = FIRST_SAMPLE_BYTES;; bytes *= 4) {
        CsvOptions options = *given;
        arena_reset(scratch);
        TRY(read_opening(input, offset, bytes, scratch, opening, err));
        TRY(check_is_text(opening, path, err));
        take_delimiter_line(opening, &options);
        TRY(csv_choose_dialect(&options, opening->text, opening->is_whole, scratch, out, err));
        uint32_t enough = bytes < ENOUGH_BYTES ? ENOUGH_ROWS : 1;
        if (opening->is_whole || out->rows.count >= enough) return true;
        if (bytes >= MAX(options.max_row_bytes, ENOUGH_BYTES))
            return FAIL(err, SQLSTATE_BAD_COPY_FILE_FORMAT,
                        "file \"%s\" has no whole row in its first %zu bytes", path, bytes);
    }
}

// ---- Columns

// R writes no name above its row names.
static bool lacks_first_name(const CsvSample *sample, TableStart start) {
    const SampleRow *header = &sample->rows.items[start.row];
    if (!start.has_header || start.row + 1 == sample->rows.count) return false;
    bool ends_filled = false;
    for (uint32_t i = start.row + 1; i < sample->rows.count; i++) {
        const SampleRow *row = &sample->rows.items[i];
        if (row->count != header->count + 1 || !row->cells[0].is_quoted) return false;
        ends_filled |= row->reach == row->count;
    }
    return ends_filled && header->cells[0].is_quoted;
}

static uint32_t count_columns(const CsvSample *sample, TableStart start,
                              const CsvOptions *options) {
    uint32_t count = sample->rows.items[start.row].count + lacks_first_name(sample, start);
    for (uint32_t i = start.row; options->pads_rows && i < sample->rows.count; i++)
        count = MAX(count, sample->rows.items[i].reach);
    return count;
}

static const char *copy_name(const CsvDialect *dialect, const SampleCell *cell, Arena *arena,
                             Error *err) {
    TextCursor text = cursor_trim(cell->text);
    char *room = arena_bytes(arena, cursor_left(&text) + 1, err);
    if (!room) return NULL;
    if (cell->is_quoted) text = csv_cell_unescape(dialect, text, room);
    memmove(room, text.at, cursor_left(&text));
    room[cursor_left(&text)] = '\0';
    return room;
}

static bool name_columns(const CsvSample *sample, TableStart start, Arena *arena, CsvLayout *out,
                         Error *err) {
    CsvShape *shape = &out->shape;
    TRY(out->names = arena_array(arena, shape->column_count, sizeof *out->names, err));
    for (uint32_t i = 0; i < shape->column_count; i++)
        out->names[i] = "";
    if (!start.has_header) return true;
    const SampleRow *header = &sample->rows.items[start.row];
    uint32_t first = lacks_first_name(sample, start);
    for (uint32_t i = 0; i < header->count && first + i < shape->column_count; i++)
        TRY(out->names[first + i] = copy_name(&shape->dialect, &header->cells[i], arena, err));
    return true;
}

// Where all text is in quotes, as R and many databases write it, a bare NA is not text.
static bool quotes_all_text(const CsvSample *sample, TableStart start) {
    for (uint32_t i = start.row; i < sample->rows.count; i++) {
        const SampleRow *row = &sample->rows.items[i];
        for (const SampleCell *cell = row->cells; cell < row->cells + row->count; cell++)
            if (!cell->is_quoted && (cell->kind == SAMPLE_TEXT || (i == start.row && cell->kind)))
                return false;
    }
    return start.has_header;
}

// PostgreSQL, DuckDB and Polars write "" for empty text only. A program that quotes all text, and
// leaves no cell bare and empty, writes it for a missing value too.
static bool quotes_missing_values(const CsvSample *sample, TableStart start) {
    bool has_quoted_value = false;
    for (uint32_t i = start.row; i < sample->rows.count; i++) {
        const SampleRow *row = &sample->rows.items[i];
        uint32_t count = MIN(row->count, sample->rows.items[start.row].reach);
        for (const SampleCell *cell = row->cells; cell < row->cells + count; cell++) {
            bool is_name = start.has_header && i == start.row;
            if (!cell->is_quoted &&
                (is_name || cell->kind == SAMPLE_TEXT || cell->kind == SAMPLE_EMPTY))
                return false;
            has_quoted_value |= cell->is_quoted && cell->kind != SAMPLE_EMPTY;
        }
    }
    return has_quoted_value;
}

static bool choose_nulls(const CsvSample *sample, TableStart start, const CsvOptions *options,
                         Arena *arena, CsvNulls *out, Error *err) {
    static const char *const usual[] = {"", "\\N", "NA", "NULL"};
    bool quoted_empty =
        options->has_quoted_nulls ? options->quoted_nulls : quotes_missing_values(sample, start);
    *out = (CsvNulls){usual, quotes_all_text(sample, start) ? 4 : 2, quoted_empty};
    TextList given = options->nulls;
    if (given.count == 0) return true;
    const char **texts = arena_array(arena, given.count, sizeof *texts, err);
    TRY(texts);
    for (uint32_t i = 0; i < given.count; i++)
        TRY(texts[i] = arena_text(arena, given.items[i], strlen(given.items[i]), err));
    *out = (CsvNulls){texts, given.count, options->quoted_nulls, options->quoted_nulls};
    return true;
}

static const char *find_data(const CsvSample *sample, TableStart start, const Opening *opening) {
    TextCursor first = sample->rows.items[start.row].text;
    if (!start.has_header) return start.row > 0 ? first.at : opening->text.at;
    return start.row == 0 && sample->rule_end ? sample->rule_end : first.end;
}

bool csv_layout_find(Input *input, const char *path, const CsvOptions *options, Arena *scratch,
                     Arena *arena, CsvLayout *out, Error *err) {
    Opening opening;
    CsvSample sample;
    TRY(take_sample(input, path, options, scratch, &opening, &sample, err));
    *out = (CsvLayout){.shape = {.dialect = sample.dialect,
                                 .column_count = options->column_count,
                                 .least_cells = options->column_count,
                                 .keeps_empty_rows = options->keeps_empty_rows,
                                 .skips_bad_rows = options->ignores_errors,
                                 .max_row_bytes = options->max_row_bytes},
                       .data_start = opening.offset,
                       .has_quoted_cells = sample.quoted_cells > 0};
    CsvShape *shape = &out->shape;
    TableStart start = {0};
    if (sample.rows.count > 0) {
        start = csv_find_start(&sample, options);
        const SampleRow *first = &sample.rows.items[start.row];
        start.has_header &= !first->is_broken; // As data, it gets its error.
        out->has_header = start.has_header;
        out->data_start += (uint64_t)(find_data(&sample, start, &opening) - opening.text.at);
        if (options->column_count == 0) {
            shape->column_count = MAX(count_columns(&sample, start, options), 1);
            // Rows need not repeat a delimiter at the header's end.
            shape->least_cells =
                shape->column_count - (start.has_header ? first->count - first->reach : 0);
        }
    }
    if (options->pads_rows) shape->least_cells = 1;
    if (shape->column_count > CSV_MAX_COLUMNS)
        return FAIL(err, SQLSTATE_TOO_MANY_COLUMNS, "file \"%s\" has more than %d columns", path,
                    CSV_MAX_COLUMNS);
    TRY(choose_nulls(&sample, start, options, arena, &shape->nulls, err));
    return name_columns(&sample, start, arena, out, err);
}

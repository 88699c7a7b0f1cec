// Finds a batch's rows. The kernel marks the regular ones, and a row at which it stops is split by
// the grammar in row.c.
#include "text/csv/splitter_state.h"
#include "vector/vector.h"

enum {
    BATCH_MARKS = 48 * 1024,
    OVERLAP_BYTES = 4096, // Read beyond the stop at first, to finish the last row.
    GUESS_LINES = 64,     // How many starts a guess tries,
    GUESS_ROWS = 8,       // and how many good rows convince it.
};

// ---- The buffer

static bool resize(CsvSplitter *splitter, size_t capacity, Error *err) {
    // The cells that a short row lacks lie a delimiter apart beyond its end.
    size_t bytes = capacity + 1 + (size_t)splitter->shape->column_count * CSV_MAX_DELIMITER_BYTES;
    Arena *buffers = arena_child(splitter->arena, NULL, err);
    TRY(buffers);
    char *text = arena_buffer(buffers, bytes, 1, err);
    TRY(text && (splitter->spare = arena_buffer(buffers, bytes, 1, err)));
    if (splitter->buffers) {
        memcpy(text, splitter->text, splitter->length);
        arena_release(splitter->buffers);
    }
    splitter->buffers = buffers;
    splitter->text = text;
    splitter->capacity = (uint32_t)capacity;
    return true;
}

static bool grow(CsvSplitter *splitter, Error *err) {
    size_t limit = splitter->shape->max_row_bytes;
    if (!splitter->is_guess && splitter->capacity < limit)
        return resize(splitter, MIN(2 * (size_t)splitter->capacity, limit), err);
    error_set(err, 0, SQLSTATE_BAD_COPY_FILE_FORMAT, "the row is longer than %zu bytes", limit);
    error_hint(err, "Look for a quote that is not closed, or raise max_line_size.");
    return false;
}

// Keeps the unfinished row and reads on. The text's last line gets a line end if it has none.
static bool refill(CsvSplitter *splitter, Error *err) {
    splitter->base += splitter->position;
    splitter->length -= splitter->position;
    memmove(splitter->text, splitter->text + splitter->position, splitter->length);
    splitter->position = splitter->batch_start = 0;
    if (splitter->length == splitter->capacity) TRY(grow(splitter, err));

    uint64_t offset = splitter->base + splitter->length;
    size_t bytes = splitter->capacity - splitter->length;
    if (offset < splitter->stop && splitter->stop - offset < bytes)
        bytes = MIN(bytes, splitter->stop - offset + OVERLAP_BYTES);
    size_t length;
    TRY(splitter->source.read(splitter->source.context, offset, bytes,
                              splitter->text + splitter->length, &length, err));
    splitter->usable = splitter->length += (uint32_t)length;
    splitter->has_ended = length < bytes;
    if (splitter->length == 0) return true;
    char last = splitter->text[splitter->length - 1];
    if (!splitter->has_ended)
        splitter->usable -= last == '\r';
    else if (!csv_is_line_end(last))
        splitter->text[splitter->usable++] = '\n';
    return true;
}

CsvSplitter *csv_splitter_create(const CsvShape *shape, CsvSource source, Arena *arena,
                                 Error *err) {
    CsvSplitter *splitter = arena_alloc(arena, sizeof *splitter, err);
    if (!splitter) return NULL;
    const CsvDialect *dialect = &shape->dialect;
    *splitter = (CsvSplitter){
        .shape = shape,
        .source = source,
        .characters = {dialect->delimiter[0], dialect->quote, dialect->escape, dialect->comment},
        .delimiter_bytes = (uint32_t)MAX(strlen(dialect->delimiter), 1),
        .arena = arena,
        .stop = UINT64_MAX,
        .marks.max_count = BATCH_MARKS + shape->column_count};
    if (!dialect->delimiter[0]) splitter->characters.delimiter = '\n';
    if (dialect->escape == dialect->quote) splitter->characters.escape = 0;
    splitter->wraps[' '] = splitter->wraps['\t'] = dialect->trims;
    splitter->wraps[(uint8_t)dialect->quote] = true;
    for (uint32_t i = 0; i < shape->nulls.count; i++)
        splitter->null_lengths |= (uint64_t)1 << strlen(shape->nulls.texts[i]) % 64;

    CsvMarks *marks = &splitter->marks;
    size_t mark_room = marks->max_count + shape->column_count + 2 * CSV_BLOCK_BYTES;
    size_t line_room = 2 * BATCH_MAX_ROWS + CSV_BLOCK_BYTES;
    bool is_ready = (marks->offsets = arena_buffer(arena, mark_room, sizeof(uint32_t), err)) &&
                    (marks->line_ends = arena_buffer(arena, line_room, sizeof(uint32_t), err)) &&
                    (splitter->firsts = arena_buffer(arena, BATCH_MAX_ROWS, sizeof(uint32_t), err));
    return is_ready && resize(splitter, source.piece_bytes + OVERLAP_BYTES, err) ? splitter : NULL;
}

void csv_splitter_move(CsvSplitter *splitter, uint64_t offset, uint64_t stop) {
    splitter->base = offset;
    splitter->stop = stop;
    splitter->length = splitter->usable = splitter->position = splitter->batch_start = 0;
    splitter->has_ended = splitter->is_guess = false;
    splitter->quirks = (CsvQuirks){0};
}

static TextCursor unread_text(const CsvSplitter *splitter) {
    return (TextCursor){splitter->text + splitter->position, splitter->text + splitter->usable};
}

// ---- Guessing where a row starts

static bool starts_good_rows(const CsvShape *shape, TextCursor text) {
    for (int i = 0; i < GUESS_ROWS; i++) {
        CsvRow row = csv_row_split(&shape->dialect, text, NULL, NULL, 0);
        if (row.state == CSV_ROW_CUT) return i > 0;
        bool is_blank = csv_is_line_end(*text.at) || row.is_comment;
        bool is_short = row.cell_count < shape->least_cells;
        if (row.has_stray_quote || (is_short && !is_blank)) return false;
        text.at = row.next;
    }
    return true;
}

static void skip_line(TextCursor *text) {
    while (!cursor_done(text) && !csv_is_line_end(*text->at))
        text->at++;
    if (!cursor_done(text)) text->at = csv_after_line_end(text->at, text->end);
}

bool csv_splitter_guess(CsvSplitter *splitter, uint64_t offset, uint64_t stop, Error *err) {
    csv_splitter_move(splitter, offset - 1, stop);
    splitter->is_guess = true;
    TRY(refill(splitter, err));
    TextCursor text = unread_text(splitter);
    skip_line(&text);
    const char *start = text.at;
    for (int i = 0; i < GUESS_LINES && !cursor_done(&text); i++, skip_line(&text)) {
        if (!starts_good_rows(splitter->shape, text)) continue;
        start = text.at;
        break;
    }
    splitter->position = (uint32_t)(start - splitter->text);
    return true;
}

// ---- Rows

static bool wants_rows(const CsvSplitter *splitter, uint32_t max_rows) {
    return splitter->row_count < max_rows && splitter->base + splitter->position < splitter->stop;
}

// `line` has no line end.
static inline bool is_skipped(const CsvSplitter *splitter, TextCursor line, uint32_t cell_count) {
    const CsvShape *shape = splitter->shape;
    char first = *line.at;
    bool may_be_empty = splitter->wraps[(uint8_t)first] || cursor_done(&line) ||
                        first == splitter->characters.delimiter;
    if (LIKELY(!may_be_empty) || shape->column_count == 1) return false;
    bool has_empty_text =
        !shape->nulls.quoted_empty && memchr(line.at, shape->dialect.quote, cursor_left(&line));
    return !has_empty_text && (!shape->keeps_empty_rows || cell_count == 1) &&
           csv_row_is_empty(&shape->dialect, line);
}

static bool has_only_empty_extras(const CsvSplitter *splitter, uint32_t first, uint32_t line_end) {
    uint32_t last_wanted = splitter->marks.offsets[first + splitter->shape->column_count];
    TextCursor extras = {splitter->text + last_wanted, splitter->text + line_end};
    return csv_row_is_empty(&splitter->shape->dialect, extras);
}

// Takes the rows that the kernel can find, up to one that has the wrong number of cells.
static void take_regular_rows(CsvSplitter *splitter, uint32_t max_rows) {
    CsvMarks *marks = &splitter->marks;
    const char *text = splitter->text;
    uint32_t first = marks->count;
    marks->offsets[marks->count++] = splitter->position - 1;
    marks->line_count = 0;
    marks->max_lines = max_rows - splitter->row_count;
    csv_kernels()->find_marks(splitter->characters, text, splitter->position, splitter->usable,
                              marks);

    uint32_t column_count = splitter->shape->column_count;
    for (uint32_t i = 0; i < marks->line_count && wants_rows(splitter, max_rows); i++) {
        uint32_t last = marks->line_ends[i], end = marks->offsets[last];
        if (end >= splitter->position) { // Otherwise it is the LF after a CR.
            uint32_t cell_count = last - first;
            TextCursor line = {text + splitter->position, text + end};
            if (!is_skipped(splitter, line, cell_count)) {
                if (cell_count < column_count) break;
                if (cell_count > column_count && !has_only_empty_extras(splitter, first, end))
                    break;
                splitter->firsts[splitter->row_count++] = first;
            }
            splitter->position =
                (uint32_t)(csv_after_line_end(line.end, text + splitter->usable) - text);
        }
        first = last;
    }
    marks->count = first + 1;
}

static bool fail_unclosed(Error *err) {
    error_set(err, 0, SQLSTATE_BAD_COPY_FILE_FORMAT, "a quoted cell is not closed");
    error_hint(err, "The file may be cut short. If its quotes are ordinary text, set quote = ''.");
    return false;
}

static bool fail_cell_count(const CsvShape *shape, uint32_t count, TextCursor line, Error *err) {
    enum { SHOWN_BYTES = 120 };
    line = cursor_trim(line);
    error_set(err, 0, SQLSTATE_BAD_COPY_FILE_FORMAT, "expected %u cell%s but found %u in \"%.*s\"",
              shape->column_count, shape->column_count == 1 ? "" : "s", count,
              (int)MIN(cursor_left(&line), SHOWN_BYTES), line.at);
    error_hint(err, "Set %s, or ignore_errors = true to skip such rows.",
               count < shape->column_count ? "null_padding = true to fill short rows with NULL"
                                           : "delim or quote if they are not what tarn found");
    return false;
}

static bool has_extra_cells(const CsvSplitter *splitter, const CsvRow *row, const uint32_t *ends) {
    if (row->cell_count <= splitter->shape->column_count) return false;
    TextCursor extras = {splitter->text + ends[splitter->shape->column_count - 1], row->next};
    while (csv_is_line_end(extras.end[-1]))
        extras.end--;
    return !csv_row_is_empty(&splitter->shape->dialect, extras);
}

static void add_row(CsvSplitter *splitter, uint32_t cell_count) {
    CsvMarks *marks = &splitter->marks;
    uint32_t *offsets = marks->offsets + marks->count;
    offsets[0] = splitter->position - 1;
    for (uint32_t i = cell_count; i < splitter->shape->column_count; i++)
        offsets[i + 1] = offsets[i] + splitter->delimiter_bytes;
    splitter->firsts[splitter->row_count++] = marks->count;
    marks->count += splitter->shape->column_count + 1;
    splitter->has_escapes = true;
}

// Takes or skips one row of any kind, unless the buffer lacks its end.
static bool take_any_row(CsvSplitter *splitter, Error *err) {
    const CsvShape *shape = splitter->shape;
    TextCursor text = unread_text(splitter);
    uint32_t *ends = splitter->marks.offsets + splitter->marks.count + 1;
    CsvRow row = csv_row_split(&shape->dialect, text, splitter->text, ends, shape->column_count);
    if (row.state == CSV_ROW_CUT && !splitter->has_ended) return true;
    splitter->quirks.has_stray_quote |= row.has_stray_quote;
    splitter->quirks.hints_backslashes |= row.hints_backslashes;

    if (row.state != CSV_ROW_WHOLE) {
        if (!shape->skips_bad_rows) return fail_unclosed(err);
        skip_line(&text); // The lines that the quote swallowed may be good rows.
        row.next = text.at;
    } else if (!row.is_comment) {
        TextCursor line = {text.at, row.next};
        while (!cursor_done(&line) && csv_is_line_end(line.end[-1]))
            line.end--;
        bool is_bad = row.cell_count < shape->least_cells || has_extra_cells(splitter, &row, ends);
        bool is_trailer = shape->column_count > 1 && csv_line_is_trailer(line);
        if (!is_trailer && !is_skipped(splitter, line, row.cell_count)) {
            if (!is_bad) add_row(splitter, row.cell_count);
            if (is_bad && !shape->skips_bad_rows)
                return fail_cell_count(shape, row.cell_count, line, err);
        }
    }
    splitter->position = (uint32_t)(row.next - splitter->text);
    return true;
}

bool csv_splitter_next(CsvSplitter *splitter, uint32_t max_rows, uint32_t *row_count, Error *err) {
    CsvMarks *marks = &splitter->marks;
    splitter->row_count = marks->count = 0;
    splitter->has_escapes = marks->has_doubled_quotes = false;
    splitter->batch_start = splitter->position;
    while (wants_rows(splitter, max_rows) && !csv_splitter_is_at_end(splitter)) {
        if (splitter->row_count == 0) marks->count = 0;
        if (marks->count >= BATCH_MARKS) break;
        uint32_t before = splitter->position;
        if (splitter->delimiter_bytes == 1) take_regular_rows(splitter, max_rows);
        if (splitter->position == before) TRY(take_any_row(splitter, err));
        if (splitter->position != before) continue;
        if (splitter->row_count > 0) break;
        TRY(refill(splitter, err));
    }
    *row_count = splitter->row_count;
    return true;
}

uint64_t csv_splitter_offset(const CsvSplitter *splitter) {
    return splitter->base + MIN(splitter->position, splitter->length);
}

bool csv_splitter_is_at_end(const CsvSplitter *splitter) {
    return splitter->has_ended && splitter->position == splitter->usable;
}

CsvQuirks csv_splitter_quirks(const CsvSplitter *splitter) {
    return splitter->quirks;
}

#include "text/csv/row.h"

static inline bool at_delimiter(const CsvDialect *dialect, TextCursor text) {
    const char *delimiter = dialect->delimiter;
    if (*text.at != delimiter[0] || !delimiter[0]) return false;
    if (!delimiter[1]) return true;
    size_t length = strlen(delimiter);
    return cursor_left(&text) >= length && memcmp(text.at, delimiter, length) == 0;
}

// `text` is not empty.
static inline bool at_cell_end(const CsvDialect *dialect, TextCursor text) {
    return csv_is_line_end(*text.at) || at_delimiter(dialect, text) ||
           (dialect->comment && *text.at == dialect->comment);
}

static void skip_padding(const CsvDialect *dialect, TextCursor *text) {
    while (!cursor_done(text) && csv_is_padding(dialect, *text->at))
        text->at++;
}

static void skip_bare_cell(const CsvDialect *dialect, TextCursor *text, CsvRow *row) {
    TextCursor rest = *text;
    bool has_quote = false;
    for (; !cursor_done(&rest) && !at_cell_end(dialect, rest); rest.at++)
        has_quote |= *rest.at == dialect->quote;
    row->has_stray_quote |= has_quote && dialect->quote;
    *text = rest;
}

// For "a 5" disk" and for "Ace" Smith, after the second quote. The cell ends with its line, or
// sooner at a delimiter that follows a quote or has all quotes paired.
static void skip_careless_cell(const CsvDialect *dialect, TextCursor *text) {
    bool is_paired = true;
    for (; !cursor_done(text) && !csv_is_line_end(*text->at); text->at++) {
        if (at_delimiter(dialect, *text) && (is_paired || text->at[-1] == dialect->quote)) return;
        is_paired ^= *text->at == dialect->quote;
    }
}

static inline bool at_escape(const CsvDialect *dialect, TextCursor text) {
    if (cursor_left(&text) < 2) return false;
    if (text.at[0] == dialect->quote) return text.at[1] == dialect->quote;
    return dialect->escape && text.at[0] == dialect->escape &&
           (text.at[1] == dialect->quote || text.at[1] == dialect->escape);
}

// Starts after the opening quote. False if the cell cannot be closed.
static bool skip_quoted_cell(const CsvDialect *dialect, TextCursor *text, CsvRow *row) {
    TextCursor rest = *text;
    bool has_line_end = false;
    for (; !cursor_done(&rest); rest.at++) {
        has_line_end |= csv_is_line_end(*rest.at);
        if (*rest.at != dialect->quote && *rest.at != dialect->escape) continue;
        if (at_escape(dialect, rest))
            rest.at++;
        else if (*rest.at == dialect->quote)
            break;
    }
    *text = rest;
    if (!cursor_accept(text, dialect->quote)) return true;
    skip_padding(dialect, text);
    if (cursor_done(text) || at_cell_end(dialect, *text)) return true;

    row->has_stray_quote = true;
    row->hints_backslashes |= rest.at[-1] == '\\';
    skip_careless_cell(dialect, text);
    return !has_line_end;
}

CsvRow csv_row_split(const CsvDialect *dialect, TextCursor text, const char *base, uint32_t *ends,
                     uint32_t max_cells) {
    CsvRow row = {.state = CSV_ROW_CUT};
    size_t delimiter_bytes = strlen(dialect->delimiter);
    bool is_closed = true;
    skip_padding(dialect, &text);
    row.is_comment = dialect->comment && cursor_peek(&text, 0) == dialect->comment;
    while (true) {
        if (dialect->quote && cursor_accept(&text, dialect->quote))
            is_closed = skip_quoted_cell(dialect, &text, &row);
        else
            skip_bare_cell(dialect, &text, &row);
        if (cursor_done(&text)) return row;
        if (row.cell_count < max_cells) ends[row.cell_count] = (uint32_t)(text.at - base);
        row.cell_count++;
        if (!is_closed || !at_delimiter(dialect, text)) break;
        text.at += delimiter_bytes;
        skip_padding(dialect, &text);
    }
    while (!cursor_done(&text) && !csv_is_line_end(*text.at))
        text.at++;
    if (cursor_done(&text)) return row;
    row.next = csv_after_line_end(text.at, text.end);
    row.state = is_closed ? CSV_ROW_WHOLE : CSV_ROW_UNCLOSED;
    return row;
}

bool csv_row_is_empty(const CsvDialect *dialect, TextCursor row) {
    while (true) {
        skip_padding(dialect, &row);
        char quote = dialect->quote;
        if (quote && cursor_peek(&row, 0) == quote && cursor_peek(&row, 1) == quote) row.at += 2;
        skip_padding(dialect, &row);
        if (cursor_done(&row)) return true;
        if (!at_delimiter(dialect, row)) return false;
        row.at += strlen(dialect->delimiter);
    }
}

bool csv_line_is_trailer(TextCursor line) {
    static const char *const endings[] = {" row)", " rows)", " row affected)", " rows affected)"};
    if (cursor_is_word(line, "\x1A")) return true;
    TRY(cursor_accept(&line, '('));
    cursor_take(&line, ascii_is_digit);
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (cursor_is_word(line, endings[i])) return true;
    return false;
}

TextCursor csv_cell_unescape(const CsvDialect *dialect, TextCursor cell, char *room) {
    size_t length = cursor_left(&cell);
    bool has_own_escape = dialect->escape && dialect->escape != dialect->quote;
    char *out = room;
    if (has_own_escape) {
        for (; !cursor_done(&cell); *out++ = *cell.at++)
            cell.at += at_escape(dialect, cell);
        return (TextCursor){room, out};
    }
    const char *quote = memchr(cell.at, dialect->quote, length);
    if (!quote) return cell;
    for (; quote; quote = memchr(cell.at, dialect->quote, cursor_left(&cell))) {
        out = mempcpy(out, cell.at, (size_t)(quote + 1 - cell.at));
        cell.at = quote + 1;
        cursor_accept(&cell, dialect->quote);
    }
    return (TextCursor){room, mempcpy(out, cell.at, cursor_left(&cell))};
}

// The grammar of CSV, one row at a time: where cells end, and what text they stand for. It defines
// what the splitter's fast path must give, and forgives what the fast path leaves to it.
#pragma once

#include "vector/text/text_cursor.h"

enum { CSV_MAX_DELIMITER_BYTES = 4, CSV_MAX_COLUMNS = 32768 };

// NUL stands for a character that the dialect lacks.
typedef struct CsvDialect {
    char delimiter[CSV_MAX_DELIMITER_BYTES + 1]; // Empty if a row is one cell.
    char quote;
    char escape; // Acts within quotes. A doubled quote stands for a quote in any case.
    char comment;
    bool trims; // Spaces and tabs around a cell are padding.
} CsvDialect;

typedef enum CsvRowState {
    CSV_ROW_WHOLE,
    CSV_ROW_CUT,      // The text ended first.
    CSV_ROW_UNCLOSED, // A quoted cell ran over lines to a quote that cannot close it.
} CsvRowState;

typedef struct CsvRow {
    CsvRowState state;
    uint32_t cell_count;
    const char *next; // After the row's line end.
    bool is_comment;
    bool has_stray_quote;   // One that neither encloses a cell nor is escaped.
    bool hints_backslashes; // Such a quote follows a backslash.
} CsvRow;

static inline bool csv_is_line_end(char character) {
    return character == '\n' || character == '\r';
}

static inline bool csv_is_padding(const CsvDialect *dialect, char character) {
    return (character == ' ' || character == '\t') && dialect->trims &&
           character != dialect->delimiter[0];
}

// Passes the line end at `at`, which may be a CR and an LF.
static inline const char *csv_after_line_end(const char *at, const char *end) {
    return at + (at[0] == '\r' && at + 1 < end && at[1] == '\n' ? 2 : 1);
}

// Reads the row that `text` starts with. Writes where each of the first `max_cells` cells ends, as
// an offset from `base`.
CsvRow csv_row_split(const CsvDialect *dialect, TextCursor text, const char *base, uint32_t *ends,
                     uint32_t max_cells);

// Whether no cell of a row, given without its line end, holds anything.
bool csv_row_is_empty(const CsvDialect *dialect, TextCursor row);

// Whether a line, given without its end, is no row although it has text: the count that psql or
// sqlcmd ends with, or the end-of-file mark of DOS.
bool csv_line_is_trailer(TextCursor line);

// Takes off a cell's padding and quotes, and says whether it had quotes.
static inline bool csv_cell_unwrap(const CsvDialect *dialect, TextCursor *cell) {
    while (!cursor_done(cell) && csv_is_padding(dialect, *cell->at))
        cell->at++;
    while (!cursor_done(cell) && csv_is_padding(dialect, cell->end[-1]))
        cell->end--;
    char quote = dialect->quote;
    if (!quote || cursor_left(cell) < 2 || *cell->at != quote || cell->end[-1] != quote)
        return false;
    *cell = (TextCursor){cell->at + 1, cell->end - 1};
    return true;
}

// The text of an unwrapped cell that had quotes: the cell itself, or a shorter copy in `room`.
TextCursor csv_cell_unescape(const CsvDialect *dialect, TextCursor cell, char *room);

// Splits the text that COPY FROM reads into rows and cells, by PostgreSQL's rules for its text
// format and for CSV. Unlike read_csv, it guesses nothing and forgives nothing.
// Threads: one at a time for a splitter.
#pragma once

#include "base/arena.h"
#include "vector/text/text_cursor.h"

typedef struct CopyDialect {
    bool is_csv;
    char delimiter;
    char quote, escape; // For CSV.
    const char *null;
    size_t null_length;
} CopyDialect;

static inline bool copy_is_null_text(const CopyDialect *dialect, TextCursor cell) {
    return cursor_equal(cell, (TextCursor){dialect->null, dialect->null + dialect->null_length});
}

// The end of the first row whose line feed is at or after `wanted`, or NULL. `text` starts a row.
const char *copy_row_end(const CopyDialect *dialect, TextCursor text, const char *wanted);

// Where the line `\.` is, which ends the data, or NULL. In CSV that is data, except as the last
// line.
const char *copy_find_end_mark(const CopyDialect *dialect, TextCursor text, bool is_last);

typedef struct CopyCell {
    TextCursor text; // It may be read for BUFFER_SLACK_BYTES beyond its end.
    bool is_null;    // It is the dialect's text for NULL, without quotes.
} CopyCell;

// Takes the row that `*text` starts with. Fills up to `max_cells` cells, and counts all. Text that
// had quotes or escapes is copied to `scratch`.
MUST_USE bool copy_row_split(const CopyDialect *dialect, TextCursor *text, Arena *scratch,
                             CopyCell *cells, uint32_t max_cells, uint32_t *count, Error *err);

// Fails with 22021 at a NUL or at what is not UTF-8, and moves `*text` there.
MUST_USE bool copy_check_utf8(TextCursor *text, Error *err);

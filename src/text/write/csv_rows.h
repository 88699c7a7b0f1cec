// Writes rows as CSV, or in the text format of PostgreSQL's COPY.
#pragma once

#include "text/input/encoding.h"
#include "text/write/text_rows.h"
#include "vector/batch.h"
#include "vector/text/text_style.h"

typedef struct CsvStyle {
    const char *delimiter, *newline, *null;
    char quote, escape;      // Without a quote, no cell is quoted.
    const bool *force_quote; // For each column. May be NULL.
    bool uses_backslashes;   // PostgreSQL's text format, which has no quotes.
    bool escapes_formulas;   // Puts an apostrophe before text that a spreadsheet would compute.
    // For a reader that is told nothing: true and 1.0 for t and 1, and quotes around padded text.
    bool suits_guessing;
    TextStyle values;
    TextEncoding encoding; // Of the rows, if it is Latin-1 or Windows-1252.
} CsvStyle;

// As PostgreSQL's COPY writes CSV.
static inline CsvStyle csv_default_style(TextStyle values) {
    return (CsvStyle){.delimiter = ",",
                      .newline = "\n",
                      .null = "",
                      .quote = '"',
                      .escape = '"',
                      .values = values};
}

void csv_write_header(const CsvStyle *style, const Field *columns, uint32_t count, Buffer *out);

// The batch's vectors are flat or constant.
MUST_USE bool csv_write_rows(const CsvStyle *style, const Batch *batch, Arena *scratch,
                             TextRows rows, Error *err);

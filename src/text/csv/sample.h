// The first rows of a file under one dialect, with a rough kind for each cell. The dialect and the
// header are chosen from these. Types are not.
#pragma once

#include "text/csv/options.h"

typedef enum CellKind {
    CELL_EMPTY,
    CELL_VAGUE, // Such as n/a or "y", which may be a name or a value.
    CELL_TEXT,
    CELL_NUMBER,
    CELL_MOMENT,
    CELL_BOOLEAN,
    CELL_ADDRESS, // An e-mail address, a URL or a UUID, which no column is named.
    CELL_KIND_COUNT
} CellKind;

typedef struct SampleCell {
    TextCursor text; // Without padding and quotes.
    CellKind kind;
    bool is_quoted;
} SampleCell;

typedef struct SampleRow {
    TextCursor text; // With its line end.
    SampleCell *cells;
    uint32_t count;
    uint32_t filled;  // How many cells are not empty.
    uint32_t reach;   // The count without empty cells at the end.
    bool follows_gap; // A blank line or an empty row.
    bool has_stray_quote, is_broken;
} SampleRow;

typedef struct CsvSample {
    CsvDialect dialect;
    ARRAY(SampleRow) rows; // Without empty ones and comments.
    uint32_t width;        // The number of cells that prevails.
    uint32_t quoted_cells;
    const char *rule_end; // Of a line of dashes below the first row, if there is one.
} CsvSample;

static inline bool cell_is_typed(const SampleCell *cell) {
    return cell->kind > CELL_TEXT;
}

// `text` ends with a line end if it `is_whole`, and has slack after it.
MUST_USE bool csv_sample_take(const CsvDialect *dialect, const CsvSpelling *spelling,
                              TextCursor text, bool is_whole, Arena *arena, CsvSample *out,
                              Error *err);

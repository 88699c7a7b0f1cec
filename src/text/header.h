// Finds where a table starts among a file's first rows, below any titles, and whether it has a
// header. A sheet and its export as CSV go by the same rules.
#pragma once

#include "vector/text/text_cursor.h"

// What an option says.
typedef enum HeaderChoice { HEADER_DETECT, HEADER_ABSENT, HEADER_PRESENT } HeaderChoice;

typedef enum SampleKind {
    SAMPLE_EMPTY,
    SAMPLE_VAGUE, // Such as n/a or "y", which may be a name or a value.
    SAMPLE_TEXT,
    SAMPLE_NUMBER,
    SAMPLE_MOMENT,
    SAMPLE_BOOLEAN,
    SAMPLE_ADDRESS, // An e-mail address, a URL or a UUID, which no column is named.
    SAMPLE_KIND_COUNT
} SampleKind;

typedef struct SampleCell {
    TextCursor text; // Without padding and quotes.
    SampleKind kind;
    bool is_quoted;
} SampleCell;

typedef struct SampleRow {
    TextCursor text; // A line with its end, or a sheet's first cell. Never empty.
    SampleCell *cells;
    uint32_t count;
    uint32_t filled;  // How many cells are not empty.
    uint32_t reach;   // The count without empty cells at the end.
    bool follows_gap; // A blank line or an empty row.
    bool has_stray_quote, is_broken;
} SampleRow;

typedef struct Sample {
    const SampleRow *rows; // At least one, and none is empty.
    uint32_t count;
    uint32_t width; // The number of cells that prevails.
} Sample;

typedef struct TableStart {
    uint32_t row; // The header, or the first row of data.
    bool has_header;
    bool is_evident; // The header has text above columns of another kind.
} TableStart;

static inline bool cell_is_typed(const SampleCell *cell) {
    return cell->kind > SAMPLE_TEXT;
}

TableStart header_find(const Sample *sample, bool allows_titles);

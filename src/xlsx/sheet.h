// Streams the rows of a worksheet that have values.
// Ownership: the arena given to sheet_open. Threads: one at a time.
#pragma once

#include "xlsx/workbook.h"

// Columns count from 0 and rows from 1. The last of each is included.
typedef struct CellRange {
    uint32_t first_column, last_column;
    uint32_t first_row, last_row;
} CellRange;

typedef struct SheetRow {
    uint32_t number;
    const Cell *cells; // From left to right, without the empty ones.
    uint32_t count;
} SheetRow;

typedef struct Sheet Sheet;

MUST_USE bool sheet_open(Package *package, const Workbook *workbook, CellRange range, Arena *arena,
                         Sheet **out, Error *err);

// The row is borrowed until the next call. One without cells means the end.
MUST_USE bool sheet_next(Sheet *sheet, SheetRow *out, Error *err);

// The first pass over a sheet: where its table lies, and what each column is called and holds.
// Ownership: the arena given to sheet_survey, which may be a cache entry's. Threads: any.
#pragma once

#include "text/header.h"
#include "xlsx/sheet.h"

typedef struct SheetOptions {
    const char *sheet; // May be NULL.
    CellRange range;
    bool fixes_rows, fixes_columns; // The range names its first row; its last column.
    HeaderChoice header;
    bool stops_at_empty;
} SheetOptions;

typedef struct SheetColumn {
    const char *name;
    uint32_t kinds;
} SheetColumn;

typedef struct SheetSurvey {
    Workbook workbook;
    uint64_t skipped_rows, row_count; // Of those that sheet_next gives.
    uint32_t first_column, column_count;
    SheetColumn *columns;  // At least one.
    bool ends_with_totals; // By its last row's label.
} SheetSurvey;

MUST_USE bool sheet_survey(File *file, const SheetOptions *options, const atomic_bool *cancelled,
                           Arena *arena, SheetSurvey *out, Error *err);

// Puts the file and the sheet before the error's message, and returns false.
bool sheet_fail(const File *file, const Workbook *workbook, Error *err);

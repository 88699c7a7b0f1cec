// One CSV file while a statement reads it, and what a pass over all of it has found.
#pragma once

#include "text/csv/layout.h"

// Whole rows, so that parts can be read side by side.
typedef struct CsvPart {
    uint64_t start, end;
    uint32_t row_count;
} CsvPart;

// The column cache keeps this, so it borrows nothing.
typedef struct CsvSurvey {
    CsvLayout layout;
    const char **names; // In SQL.
    CsvFacts *facts;    // For each column.
    TextEncoding encoding;
    ARRAY(CsvPart) parts;
    uint64_t row_count;
    bool is_stream;
    bool ends_with_totals; // By its last row's label.
} CsvSurvey;

typedef struct CsvFile {
    File *file;
    Input *input;
    const CsvOptions *options;
    const CsvSurvey *survey;
    struct CsvColumn *columns;
    uint32_t column_count; // Without empty ones that a delimiter at the end of each row makes.
} CsvFile;

// For a splitter that reads one part at a time from the open input.
CsvSource csv_file_source(const CsvFile *file);

// Puts the file, the line at `offset` and the column, unless that is NULL, before the error's
// message. The input is open. Returns false.
bool csv_file_fail(const CsvFile *file, uint64_t offset, const char *column, Arena *scratch,
                   Error *err);

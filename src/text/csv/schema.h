// Settles from the surveys how each column is read. Columns of one name get one type in all files,
// though each file may spell its numbers and dates in its own way.
#pragma once

#include "text/csv/convert.h"
#include "text/csv/file.h"

typedef struct CsvColumn {
    CsvFormat format;
    Reading reading;
    bool is_ambiguous; // Reading it is an error.
} CsvColumn;

// Fills in each file's columns.
MUST_USE bool csv_settle_columns(CsvFile *files, uint32_t file_count, const TimeZone *zone,
                                 Arena *arena, Error *err);

// Says why a column is ambiguous. The file's input is open. Returns false.
bool csv_fail_ambiguous(const CsvFile *file, uint32_t column, Arena *scratch, Error *err);

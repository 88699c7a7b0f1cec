// Finds where a table starts in a sample, below any title lines, and whether it has a header.
#pragma once

#include "text/csv/sample.h"

typedef struct CsvStart {
    uint32_t row; // The header, or the first row of data.
    bool has_header;
    bool is_evident; // The header has text above columns of another kind.
} CsvStart;

// The sample has a row.
CsvStart csv_find_start(const CsvSample *sample, const CsvOptions *options);

// The first rows of a file under one dialect, with a rough kind for each cell. The dialect and the
// header are chosen from these. Types are not.
#pragma once

#include "text/csv/options.h"
#include "text/header.h"

typedef struct CsvSample {
    CsvDialect dialect;
    ARRAY(SampleRow) rows; // Without empty ones and comments.
    uint32_t width;        // The number of cells that prevails.
    uint32_t quoted_cells;
    const char *rule_end; // Of a line of dashes below the first row, if there is one.
} CsvSample;

// `text` ends with a line end if it `is_whole`, and has slack after it.
MUST_USE bool csv_sample_take(const CsvDialect *dialect, const CsvSpelling *spelling,
                              TextCursor text, bool is_whole, Arena *arena, CsvSample *out,
                              Error *err);

// The sample has a row.
TableStart csv_find_start(const CsvSample *sample, const CsvOptions *options);

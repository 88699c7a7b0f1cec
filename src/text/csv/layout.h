// Works out from a file's first lines how it is laid out: its dialect, where its data starts, and
// what its columns are called.
#pragma once

#include "text/csv/options.h"
#include "text/csv/splitter.h"

typedef struct CsvLayout {
    CsvShape shape;      // It has no columns if the file has no rows and options name none.
    uint64_t data_start; // The offset of the first row.
    const char **names;  // In the file's encoding. Empty for a column that the header leaves out.
    bool has_header;
    bool has_quoted_cells; // In the first lines.
} CsvLayout;

// `input` is open. The layout borrows nothing from the options.
MUST_USE bool csv_layout_find(Input *input, const char *path, const CsvOptions *options,
                              Arena *scratch, Arena *arena, CsvLayout *out, Error *err);

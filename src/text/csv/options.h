// The options of read_csv, checked. What they leave open is worked out from the file.
#pragma once

#include "table/file_reader.h"
#include "text/csv/facts.h"
#include "text/csv/row.h"
#include "text/header.h"
#include "text/input/input.h"

typedef struct DeclaredType {
    const char *name; // NULL for the column at the type's own position.
    Type type;
} DeclaredType;

typedef struct CsvOptions {
    InputOptions input;
    CsvDialect dialect;
    bool has_delimiter, has_quote, has_escape;
    HeaderChoice header;
    int64_t skipped_lines; // Negative to detect title lines.

    TextList names;
    ARRAY(DeclaredType) types;
    uint32_t column_count; // If `columns` fixes it, or 0.
    bool all_text, normalizes_names;

    TextList nulls; // None for the usual ones.
    bool quoted_nulls, has_quoted_nulls;
    char point; // NUL to detect it.
    CsvSpelling spelling;
    uint8_t date_readings; // What a format with a day and a month leaves of READ_DATE.

    bool pads_rows, keeps_empty_rows, ignores_errors;
    size_t max_row_bytes, part_bytes;

    uint64_t fingerprint[2]; // Differs if the options do.
} CsvOptions;

MUST_USE bool csv_options_read(const ReadRequest *request, Arena *arena, CsvOptions *out,
                               Error *err);

// The options of COPY for CSV and for PostgreSQL's own formats, checked.
#pragma once

#include "table/file_options.h"
#include "text/copy/rows.h"

typedef enum CopyHeader {
    COPY_NO_HEADER,
    COPY_SKIP_HEADER,
    COPY_MATCH_HEADER,
    COPY_HEADER_IF_NAMES, // The first row is data unless it holds just the columns' names.
} CopyHeader;

typedef struct CopyFormat {
    bool is_binary; // Then only the columns matter.
    CopyDialect dialect;
    CopyHeader header;
    const Field *columns; // Those that each row has.
    uint32_t column_count;
    bool *force_null, *force_not_null; // For each column.
} CopyFormat;

// For the text and binary formats, in either direction. Fails with 0A000, as PostgreSQL does.
MUST_USE bool copy_refuse_csv_options(FileOptions *options, bool is_binary);

// `out` comes with its columns, `dialect.is_csv`, and the defaults for the delimiter and the
// header.
MUST_USE bool copy_format_read(FileOptions *options, CopyFormat *out);

// Copies the caller's Arrow data into a table, in one transaction.
// Threads: any.
#pragma once

#include "library/intake.h"

typedef enum IngestMode {
    INGEST_CREATE,
    INGEST_APPEND, // By the columns' names.
    INGEST_REPLACE,
    INGEST_CREATE_APPEND,
} IngestMode;

// Each part is taken as it is spelt. The first two may be NULL or empty.
typedef struct TableName {
    const char *catalog, *schema, *table;
} TableName;

typedef struct IngestTarget {
    TableName name;
    bool is_temporary;
    IngestMode mode;
} IngestTarget;

// Appends it as SQL.
void table_name_write(TableName name, Buffer *out);

MUST_USE bool ingest(uint64_t session_id, const IngestTarget *target, ArrowInput *input,
                     int64_t *row_count, Error *err);

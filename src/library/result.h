// Runs a caller's statement, and gives its rows as an Arrow stream. The session's thread fills a
// batch while the caller reads the one before, and then waits. If the thread is wanted for another
// errand, it sets the remaining rows aside, on disk if they are many.
// Ownership: the stream, which holds the session. Threads: one reader at a time.
#pragma once

#include "library/intake.h"

typedef struct QueryText {
    const char *sql;
    const char *const *parameters; // As in tarn_execute.
    size_t parameter_count;
    ArrowInput *parameter_rows; // If set, the statement runs for each row.
} QueryText;

// Returns once the first batch is ready. Only a query may still be running then, and its row count
// is -1. Without `out`, the rows are dropped, and even a query has ended.
MUST_USE bool result_run(uint64_t session_id, const QueryText *query, ArrowArrayStream *out,
                         int64_t *row_count, Error *err);

// NULL unless this is a result's stream, and one of its calls has failed.
const Error *result_failure(const ArrowArrayStream *stream);

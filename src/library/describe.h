// Tells about a statement without running it. A failure leaves the transaction as it was.
// Threads: any.
#pragma once

#include "library/ingest.h"

MUST_USE bool describe_check_syntax(uint64_t session_id, const char *sql, Error *err);

// The caller releases `out`. Its columns are called $1, $2 and so on.
MUST_USE bool describe_parameters(uint64_t session_id, const char *sql, ArrowSchema *out,
                                  Error *err);

// `parameters` is the schema of their values, or NULL.
MUST_USE bool describe_result(uint64_t session_id, const char *sql, const ArrowSchema *parameters,
                              ArrowSchema *out, Error *err);

MUST_USE bool describe_table(uint64_t session_id, TableName name, ArrowSchema *out, Error *err);

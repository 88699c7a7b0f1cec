// PREPARE, EXECUTE, DEALLOCATE and DISCARD, and what they share with prepared.c.
#pragma once

#include "engine/prepare/prepared.h"
#include "expr/parameters.h"

// ---- prepared.c

typedef struct PrepareRequest {
    const char *name;
    const char *sql;
    size_t length;
    const Type *types;
    uint32_t type_count;
    bool is_from_sql; // The text is a whole PREPARE.
} PrepareRequest;

MUST_USE bool prepare(Connection *connection, const PrepareRequest *request, const Prepared **out,
                      Error *err);

// The two ends of prepared_start. `arena` comes to hold the prepared statement.
MUST_USE bool prepared_begin_run(const Prepared *prepared, const Value *values, Arena *arena,
                                 Parameters **out, Error *err);
MUST_USE bool prepared_check_columns(const Prepared *prepared, const Statement *statement,
                                     Error *err);

// ---- statements.c

MUST_USE bool run_prepare(Statement *statement, Error *err);
MUST_USE bool run_deallocate(Statement *statement, Error *err);
MUST_USE bool run_discard(Statement *statement, bool in_script, Error *err);

// These two are for EXECUTE, by itself or under CREATE TABLE AS. The first puts the
// prepared statement, or its query, in the EXECUTE's place before it starts the statement.
MUST_USE bool start_execution(Statement *statement, bool in_script, Error *err);
MUST_USE bool describe_execution(Statement *statement, Error *err);

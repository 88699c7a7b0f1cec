// The statements that make, change and drop tables and views. For now all of those are temporary.
#pragma once

#include "engine/statement.h"

// ---- statement.c

// `change` is as in PlanOptions, and stands in for the statement's query.
MUST_USE bool statement_plan(Statement *statement, const AstStatement *change, Error *err);
MUST_USE bool statement_run(Statement *statement, Error *err);
MUST_USE bool statement_run_in(Statement *statement, Arena *arena, Error *err);
MUST_USE bool statement_warn(Statement *statement, const char *sqlstate, const char *message,
                             Error *err);
MUST_USE bool statement_notify(Statement *statement, const Error *notice, Error *err);

// ---- target.c

// Fails with 25006 in a read-only transaction.
MUST_USE bool check_may_define(const Statement *statement, Error *err);

// Finds the relation that a statement changes. Fails with 42P01 if there is none, and with 0A000 if
// it is a datastore's.
MUST_USE bool find_target(const Statement *statement, const AstTable *name,
                          const TempRelation **out, Error *err);

// Fails with 42809 unless the relation is of the wanted kind.
MUST_USE bool check_kind(const TempRelation *relation, bool wants_view, Error *err);

// A view that reads the relation, or NULL.
const TempRelation *find_dependent(const TempSchema *schema, const char *name);

// Makes `name` mean `relation` from now on, or nothing if that is NULL.
MUST_USE bool statement_store(Statement *statement, const char *name, const TempRelation *relation,
                              Error *err);

// ---- create.c, drop.c

MUST_USE bool start_create(Statement *statement, Error *err);
MUST_USE bool run_drop(Statement *statement, Error *err);
MUST_USE bool run_truncate(Statement *statement, Error *err);
MUST_USE bool run_analyze(Statement *statement, Error *err);

// ---- write.c

// A table's next version, while a query fills it.
typedef struct Write {
    TempRelation relation;
    MemoryWriter *writer;
    const TableColumn *columns;
    uint32_t column_count;
} Write;

// Starts a version with no rows, and the first `column_count` columns of the statement's plan.
// `names` replace the first of their names.
MUST_USE bool write_begin(Statement *statement, const TempRelation *relation, uint32_t column_count,
                          AstNameList names, Error *err);
MUST_USE bool write_batch(Statement *statement, const Batch *batch, Error *err);
MUST_USE bool write_finish(Statement *statement, Error *err);

// ---- write/modify.c

// INSERT, UPDATE, DELETE and MERGE.
MUST_USE bool start_change(Statement *statement, Error *err);

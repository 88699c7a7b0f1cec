// What the statements that define and change tables share.
#pragma once

#include "engine/statement.h"
#include "plan/planner.h"

// ---- statement.c

// The two halves of statement_start_with.
MUST_USE bool statement_new(Connection *connection, const AstStatement *ast,
                            struct Parameters *parameters, Arena *arena, Statement **out,
                            Error *err);
MUST_USE bool statement_dispatch(Statement *statement, bool in_script, Error *err);

// A part of `outer`, whose parameters, deadline and recording it shares.
MUST_USE bool statement_new_within(const Statement *outer, const AstStatement *ast, Arena *arena,
                                   Statement **out, Error *err);

// Runs a statement that has started to its end. `visit` may be NULL.
MUST_USE bool statement_drain(Statement *statement, BatchVisitor *visit, void *context, Error *err);

// Makes the first `count` columns of its plan those of its result.
MUST_USE bool statement_declare_results(Statement *statement, uint32_t count, Error *err);

PlanOptions statement_plan_options(Statement *statement);

uint64_t statement_hash_seed(const Statement *statement);

// `change` is as in PlanOptions, and stands in for the statement's query.
MUST_USE bool statement_plan(Statement *statement, const AstStatement *change, Error *err);
MUST_USE bool statement_run(Statement *statement, Error *err);
MUST_USE bool statement_run_in(Statement *statement, Arena *arena, Error *err);

// As query_next, for the query that one of those two has started.
MUST_USE bool statement_query_next(Statement *statement, uint32_t wait_ms, Batch *out,
                                   QueryStep *step, Error *err);

MUST_USE bool statement_warn(Statement *statement, const char *sqlstate, const char *message,
                             Error *err);
MUST_USE bool statement_take_notices(Statement *statement, Statement *from, Error *err);
MUST_USE bool statement_notify(Statement *statement, const Error *notice, Error *err);

// ---- target.c

// Fails with 25006 in a read-only transaction.
MUST_USE bool check_may_define(const Statement *statement, Error *err);

// Has the statement see the connection's temporary relations as they are now.
MUST_USE bool statement_hold_temp(Statement *statement, Error *err);

// Puts `relation`, or nothing if that is NULL, in the place of the temporary one called `name`.
MUST_USE bool statement_store(Statement *statement, const char *name, const TempRelation *relation,
                              Error *err);

// ---- define/analyze.c

// Gathers statistics for the statement's targets, or for all tables if it has none.
MUST_USE bool run_analyze(Statement *statement, Error *err);

// ---- write/modify.c

// INSERT, UPDATE, DELETE and MERGE.
MUST_USE bool start_change(Statement *statement, Error *err);
MUST_USE bool describe_change(Statement *statement, Error *err);

// Plans and runs a statement's query, with the workers and options that its settings allow.
// Ownership and threads: the statement's.
#pragma once

#include "engine/statement.h"
#include "plan/bind/definition.h"
#include "plan/planner.h"

// Plans a statement that is a query. It runs once its rows are asked for.
MUST_USE bool start_query(Statement *statement, Error *err);

PlanOptions statement_plan_options(Statement *statement);
Definer statement_definer(Statement *statement, Error *err);
// `change` is as in PlanOptions, and stands in for the statement's query.
MUST_USE bool statement_plan(Statement *statement, const AstStatement *change, Error *err);
// Makes the first `count` columns of its plan those of its result.
MUST_USE bool statement_declare_results(Statement *statement, uint32_t count, Error *err);

MUST_USE bool statement_run(Statement *statement, Error *err);
MUST_USE bool statement_run_in(Statement *statement, Arena *arena, Error *err);
// As query_next, for the query that one of those two has started.
MUST_USE bool statement_query_next(Statement *statement, uint32_t wait_ms, Batch *out,
                                   QueryStep *step, Error *err);

uint64_t statement_hash_seed(const Statement *statement);
// How many workers may read files side by side for the connection.
uint32_t connection_worker_count(const Connection *connection);

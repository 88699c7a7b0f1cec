// The statement EXPLAIN.
#pragma once

#include "engine/statement.h"

MUST_USE bool start_explain(Statement *statement, Error *err);
MUST_USE bool describe_explain(Statement *statement, Error *err);

// EXPLAIN ANALYZE drops the query's rows, and has rows of its own once those have ended.
MUST_USE bool advance_analyze(Statement *statement, uint32_t wait_ms, Error *err);

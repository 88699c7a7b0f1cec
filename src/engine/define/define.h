// The statements that define schemas, tables and views: CREATE, DROP, ALTER, COMMENT ON, TRUNCATE
// and ANALYZE.
#pragma once

#include "engine/statement.h"

MUST_USE bool start_definition(Statement *statement, Error *err);

// Gathers statistics for the statement's targets, or for all tables if it has none.
MUST_USE bool run_analyze(Statement *statement, Error *err);

// The statement EXPLAIN. What it explains is a statement of its own, which is only planned, or
// under ANALYZE runs to its end as it would alone.
#pragma once

#include "engine/statement.h"

MUST_USE bool start_explain(Statement *statement, Error *err);
MUST_USE bool explain_declare_result(Statement *statement, Error *err);

// Fails with 0A000 for a statement that has no plan to show.
MUST_USE bool explain_check_subject(const AstStatement *ast, Error *err);

// Learns a statement's parameter types and result columns without running it.
// Ownership: `arena`. Threads: the connection's.
#pragma once

#include "engine/statement.h"
#include "expr/parameters.h"

// Fills in the types that the slots of `parameters` lack. Of `*out`, only the columns count. If
// those depend on a value, it sets `lacks_value`, gives no columns and may leave types unknown.
MUST_USE bool statement_describe(Connection *connection, const AstStatement *ast,
                                 Parameters *parameters, Arena *arena, Statement **out, Error *err);

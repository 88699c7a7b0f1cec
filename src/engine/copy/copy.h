// The COPY statement.
#pragma once

#include "engine/statement.h"
#include "table/write/row_target.h"

// Gives the statement its target, and sets its query going.
MUST_USE bool start_copy(Statement *statement, Error *err);

// For COPY TO $n, makes that parameter text, and in a run sets `*path` to its value.
MUST_USE bool copy_bind_path(Statement *statement, const char **path, Error *err);

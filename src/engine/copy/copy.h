// The COPY statement.
#pragma once

#include "engine/statement.h"
#include "table/write/row_target.h"

// Gives the statement its target, and sets its query going.
MUST_USE bool start_copy(Statement *statement, Error *err);

// DECLARE and CLOSE.
#pragma once

#include "engine/statement.h"

// `in_script` is as in statement_start.
MUST_USE bool run_declare(Statement *statement, bool in_script, Error *err);
MUST_USE bool run_close(Statement *statement, Error *err);

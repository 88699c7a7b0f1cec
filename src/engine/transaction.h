// The statements that begin, mark and end transactions.
#pragma once

#include "engine/statement.h"

// `in_script` is as in statement_start.
MUST_USE bool run_transaction_statement(Statement *statement, bool in_script, Error *err);

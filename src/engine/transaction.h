// The statements that begin, mark and end transactions.
#pragma once

#include "engine/statement.h"

// `in_script` is as in statement_start.
MUST_USE bool run_transaction_statement(Statement *statement, bool in_script, Error *err);

// Comes before any statement. Fails if the transaction has failed and the statement cannot end
// that. A transaction block's first query fixes its snapshot.
MUST_USE bool enter_transaction(const Statement *statement, Error *err);

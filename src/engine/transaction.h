// The statements that begin, mark and end transactions.
#pragma once

#include "engine/statement.h"

// `in_script` is as in statement_start.
MUST_USE bool run_transaction_statement(Statement *statement, bool in_script, Error *err);

// Comes before any statement. Fails if the transaction has failed and the statement cannot end
// that. A transaction block's first query fixes its snapshot.
MUST_USE bool enter_transaction(const Statement *statement, Error *err);

// Whether it changes rows or definitions, and can be run again after a conflict.
bool statement_is_change(const AstStatement *ast);

// Fails with 25P02 if the transaction has failed and `ast`, which may be NULL, cannot end that.
MUST_USE bool check_not_failed(const Connection *connection, const AstStatement *ast, Error *err);

// Fails with 25P01 outside BEGIN and COMMIT. `what` names the statement.
MUST_USE bool check_in_block(const Statement *statement, const char *what, Error *err);

// Fails with 25006 in a read-only transaction.
MUST_USE bool check_may_write(const Statement *statement, Error *err);

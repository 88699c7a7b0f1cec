// Adds to a statement's notices, unless `client_min_messages` rules them out.
#pragma once

#include "engine/statement.h"

MUST_USE bool statement_warn(Statement *statement, const char *sqlstate, const char *message,
                             Error *err);
// Sends a notice with the SQLSTATE of success.
MUST_USE PRINTF_LIKE(3, 4) bool statement_notify(Statement *statement, Error *err,
                                                 const char *format, ...);
// For the error that `err` holds: if `may_skip` it becomes a notice, and otherwise this fails.
MUST_USE bool statement_skip_or_fail(Statement *statement, bool may_skip, Error *err);
// A warning or a notice, by its SQLSTATE. It serves the layers below as their Notifier.
MUST_USE bool statement_hear_notice(void *statement, const Error *notice, Error *err);

// Moves them from a statement that ran as a part of this one.
MUST_USE bool statement_take_notices(Statement *statement, Statement *from, Error *err);

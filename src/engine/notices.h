// Adds to a statement's notices, unless `client_min_messages` rules them out.
#pragma once

#include "engine/statement.h"

MUST_USE bool statement_warn(Statement *statement, const char *sqlstate, const char *message,
                             Error *err);
MUST_USE bool statement_notify(Statement *statement, const Error *notice, Error *err);
// One or the other, by its SQLSTATE. It serves the layers below as their Notifier.
MUST_USE bool statement_hear_notice(void *statement, const Error *notice, Error *err);

// Moves them from a statement that ran as a part of this one.
MUST_USE bool statement_take_notices(Statement *statement, Statement *from, Error *err);

// A statement's view of its connection's temporary tables and views, and its changes to them.
#pragma once

#include "engine/statement.h"

// Has the statement see the connection's temporary relations as they are now.
MUST_USE bool statement_hold_temp(Statement *statement, Error *err);
// Puts `relation`, or nothing if that is NULL, in the place of the temporary one called `name`.
MUST_USE bool statement_store(Statement *statement, const char *name, const TempRelation *relation,
                              Error *err);

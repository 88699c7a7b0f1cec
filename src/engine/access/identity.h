// As whom a statement runs. The settings `session_authorization` and `role` say as whom the client
// wants it to, and each statement checks anew that the user who logged in may be those.
#pragma once

#include "engine/statement.h"

// Fills in the users and the role of the statement's session.
MUST_USE bool statement_identify(Statement *statement, Error *err);

// Finds the role that a statement names. Fails with 42704.
MUST_USE bool statement_find_role(const Statement *statement, const Users *users,
                                  const AstName *name, const User **out, Error *err);

// Fails with 42501 unless the statement's role may act as that one.
MUST_USE bool statement_check_may_become(const Statement *statement, const User *role, Error *err);

// Changes either setting, and is_superuser with it. A NULL name means the default.
MUST_USE bool connection_set_identity(Connection *connection, SettingId id, const char *name,
                                      SettingScope scope, Error *err);

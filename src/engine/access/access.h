// The statements about users and privileges.
#pragma once

#include "catalog/relation.h"
#include "engine/statement.h"

// ---- user_change.c

MUST_USE bool run_user_change(Statement *statement, Error *err);

// ---- grant.c

MUST_USE bool run_grant(Statement *statement, Error *err);

// ---- change_privileges.c

// What an INSERT, UPDATE, DELETE, MERGE or COPY FROM needs on its target.
Privileges privileges_for_change(const AstStatement *ast);

// ---- ownership.c

// OWNER TO, for a stored object of the schema's datastore that the statement's role owns.
MUST_USE bool change_owner(Statement *statement, const CatalogSchema *schema,
                           const StoredObject *object, const AstName *new_owner, Error *err);

// Gives a new table or view its owner, and the schema's default privileges.
MUST_USE bool set_first_access(const Statement *statement, const CatalogSchema *schema,
                               StoredObject *object, Error *err);

// Gives a table the owner and the grants of the one that it replaces.
MUST_USE bool inherit_access(const CatalogRelation *old, const CatalogRelation *table, Error *err);

// Fails with 2BP01 if the user owns anything.
MUST_USE bool check_owns_nothing(const Statement *statement, const User *user, Error *err);

// REASSIGN OWNED and DROP OWNED.
MUST_USE bool run_owned(Statement *statement, Error *err);

// What a user may do with a schema or a relation. A name reaches rows only through
// catalog_use_relation, which asks here.
// Ownership: lists belong to the arena given. Threads: one at a time.
#pragma once

#include "catalog/relation.h"

// Who owns an object and what has been granted on it, as of the newest commit.
typedef struct Access {
    int64_t owner_id; // users_owner gives the user to show.
    Grants grants;    // Direct ones, to users who exist and to PUBLIC_ID. None is the owner's.
} Access;

MUST_USE bool schema_access(const CatalogSession *session, const CatalogSchema *schema,
                            Arena *arena, Access *out, Error *err);
MUST_USE bool relation_access(const CatalogSession *session, const CatalogRelation *relation,
                              Arena *arena, Access *out, Error *err);

// All that `user` holds, by whatever means. A NULL user is PUBLIC. As in PostgreSQL, those on a
// relation do not depend on its schema's.
MUST_USE bool schema_privileges(const CatalogSession *session, const User *user,
                                const CatalogSchema *schema, Privileges *out, Error *err);
MUST_USE bool relation_privileges(const CatalogSession *session, const User *user,
                                  const CatalogRelation *relation, Privileges *out, Error *err);

// Those of the session's role, which are none without USAGE on the schema.
MUST_USE bool relation_usable_privileges(const CatalogSession *session,
                                         const CatalogRelation *relation, Privileges *out,
                                         Error *err);

// These fail with 42501 unless the session's role holds all that is `needed`. Outside a view, a
// relation needs USAGE on its schema too.
MUST_USE bool schema_check_privileges(const CatalogSession *session, const CatalogSchema *schema,
                                      Privileges needed, Error *err);
MUST_USE bool relation_check_privileges(const CatalogSession *session,
                                        const CatalogRelation *relation, Privileges needed,
                                        Error *err);

// Fails with 42501 and "permission denied to `action`" unless the role is an administrator.
MUST_USE bool session_check_admin(const CatalogSession *session, const char *action, Error *err);

// Whether `user` may act as `role`.
bool user_may_become(const Users *users, const User *user, const User *role);

// Whether the session's role may read whatever `other` may.
bool session_sees_as_much(const CatalogSession *session, const User *other);

// The role whose rights hold within a view.
MUST_USE bool view_role(const CatalogSession *session, const CatalogRelation *view,
                        const User **out, Error *err);

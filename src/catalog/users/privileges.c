#include "catalog/users/privileges.h"

#include "catalog/transaction/pending.h"

enum {
    READ_PRIVILEGES = PRIVILEGE_SELECT | PRIVILEGE_USAGE,
    WRITE_PRIVILEGES = PRIVILEGE_INSERT | PRIVILEGE_UPDATE | PRIVILEGE_DELETE | PRIVILEGE_USAGE,
};

// Where an object's owner and grants are recorded.
typedef struct Record {
    const StoredObject *object; // NULL if nowhere.
    const char *files;          // The name of plain files, for which `object` is their schema.
} Record;

// A transaction keeps its snapshot of the rows, but not privileges that have been taken away since.
static bool find_record(const CatalogSession *session, const CatalogSchema *schema,
                        const StoredObject *object, Record *out, Error *err) {
    *out = (Record){.object = object};
    if (!object || !session->newest || object->defined_at == AT_COMMIT) return true;
    Transaction *newest;
    TRY(transaction_of(session->newest, transaction_log(schema->transaction), &newest, err));
    const StoredObject *current = transaction_find_id(newest, object->id);
    if (current) out->object = current;
    return true;
}

static bool find_relation_record(const CatalogSession *session, const CatalogRelation *relation,
                                 Record *out, Error *err) {
    const CatalogSchema *schema = &relation->schema;
    bool is_files = relation->kind == RELATION_FILES;
    TRY(find_record(session, schema, is_files ? schema->object : relation->object, out, err));
    if (is_files) out->files = relation->name;
    return true;
}

static int64_t owner_of(Record record) {
    return record.object && !record.files ? record.object->owner_id : PROCESS_USER_ID;
}

static bool applies(const Grant *grant, Record record) {
    if (!record.files) return grant_is_direct(grant);
    return grant->files && strcmp(grant->files, record.files) == 0;
}

// ---- Listing

static bool list_access(const CatalogSession *session, Record record, Arena *arena, Access *out,
                        Error *err) {
    *out = (Access){.owner_id = owner_of(record)};
    for (uint32_t i = 0; record.object && i < record.object->grants.count; i++) {
        Grant grant = record.object->grants.items[i];
        bool is_held = grant.grantee == PUBLIC_ID || users_find_id(session->users, grant.grantee);
        if (!applies(&grant, record) || !is_held || grant.grantee == out->owner_id) continue;
        grant.files = NULL;
        TRY(ARRAY_PUSH(arena, &out->grants, grant, err));
    }
    return true;
}

bool schema_access(const CatalogSession *session, const CatalogSchema *schema, Arena *arena,
                   Access *out, Error *err) {
    Record record;
    return find_record(session, schema, schema->object, &record, err) &&
           list_access(session, record, arena, out, err);
}

bool relation_access(const CatalogSession *session, const CatalogRelation *relation, Arena *arena,
                     Access *out, Error *err) {
    Record record;
    TRY(find_relation_record(session, relation, &record, err));
    TRY(list_access(session, record, arena, out, err));
    if (relation->temp && session->role) out->owner_id = session->role->id;
    return true;
}

// ---- What a user holds

static bool belongs_to(const Users *users, const User *user, const User *role) {
    return user && role && users_is_member(users, user, role);
}

// `all` is what there is to hold on such an object.
static Privileges held_on(const Users *users, const User *user, Record record, Privileges all) {
    all |= PRIVILEGE_OWN;
    if (user == &dropped_user) return 0;
    if (user && user->is_admin) return all;
    if (user && user->is_read_only) return all & READ_PRIVILEGES;
    if (belongs_to(users, user, users_find_id(users, owner_of(record)))) return all;
    Privileges held = 0;
    if (belongs_to(users, user, users_find(users, READ_ALL_ROLE))) held |= READ_PRIVILEGES;
    if (belongs_to(users, user, users_find(users, WRITE_ALL_ROLE))) held |= WRITE_PRIVILEGES;
    for (uint32_t i = 0; record.object && i < record.object->grants.count; i++) {
        const Grant *grant = &record.object->grants.items[i];
        if (applies(grant, record) &&
            (grant->grantee == PUBLIC_ID ||
             belongs_to(users, user, users_find_id(users, grant->grantee))))
            held |= grant->privileges;
    }
    return held & all;
}

bool schema_privileges(const CatalogSession *session, const User *user, const CatalogSchema *schema,
                       Privileges *out, Error *err) {
    Record record;
    TRY(find_record(session, schema, schema->object, &record, err));
    *out = held_on(session->users, user, record, SCHEMA_PRIVILEGES);
    if (schema->is_temporary) *out |= SCHEMA_PRIVILEGES;
    if (!schema->object) *out |= PRIVILEGE_USAGE;
    return true;
}

bool relation_privileges(const CatalogSession *session, const User *user,
                         const CatalogRelation *relation, Privileges *out, Error *err) {
    Record record;
    TRY(find_relation_record(session, relation, &record, err));
    *out = held_on(session->users, user, record, TABLE_PRIVILEGES);
    if (relation->temp) *out = TABLE_PRIVILEGES | PRIVILEGE_OWN;
    if (relation->kind == RELATION_SYSTEM && user != &dropped_user) *out |= PRIVILEGE_SELECT;
    return true;
}

bool relation_usable_privileges(const CatalogSession *session, const CatalogRelation *relation,
                                Privileges *out, Error *err) {
    TRY(schema_privileges(session, session->role, &relation->schema, out, err));
    if (*out & PRIVILEGE_USAGE)
        return relation_privileges(session, session->role, relation, out, err);
    *out = 0;
    return true;
}

// ---- Checks

static bool fail_denied(const CatalogSession *session, Privileges needed, const char *kind,
                        const char *name, Error *err) {
    error_set(err, 0, SQLSTATE_INSUFFICIENT_PRIVILEGE,
              needed & PRIVILEGE_OWN ? "must be owner of %s %s" : "permission denied for %s %s",
              kind, name);
    if (session->open_view)
        error_hint(err, "View \"%s\" reads it with the privileges of \"%s\".",
                   session->open_view->relation->name, session->role->name);
    else if (session->role->is_read_only)
        error_hint(err, "User \"%s\" is read-only.", session->role->name);
    return false;
}

bool schema_check_privileges(const CatalogSession *session, const CatalogSchema *schema,
                             Privileges needed, Error *err) {
    if (session_is_admin(session)) return true;
    Privileges held;
    TRY(schema_privileges(session, session->role, schema, &held, err));
    return (held & needed) == needed || fail_denied(session, needed, "schema", schema->name, err);
}

bool relation_check_privileges(const CatalogSession *session, const CatalogRelation *relation,
                               Privileges needed, Error *err) {
    if (session_is_admin(session)) return true;
    if (!session->open_view)
        TRY(schema_check_privileges(session, &relation->schema, PRIVILEGE_USAGE, err));
    Privileges held;
    TRY(relation_privileges(session, session->role, relation, &held, err));
    const char *kind = relation->kind == RELATION_VIEW ? "view" : "table";
    return (held & needed) == needed || fail_denied(session, needed, kind, relation->name, err);
}

bool session_check_admin(const CatalogSession *session, const char *action, Error *err) {
    if (session_is_admin(session)) return true;
    error_set(err, 0, SQLSTATE_INSUFFICIENT_PRIVILEGE, "permission denied to %s", action);
    error_hint(err, "Only an administrator may do that.");
    return false;
}

bool user_may_become(const Users *users, const User *user, const User *role) {
    if (user->is_read_only && !role->is_read_only) return false;
    return user->is_admin || users_is_member(users, user, role);
}

bool session_sees_as_much(const CatalogSession *session, const User *other) {
    const User *role = session->role;
    return session_is_admin(session) || role->is_read_only ||
           belongs_to(session->users, role, other) ||
           belongs_to(session->users, role, users_find(session->users, READ_ALL_ROLE));
}

// A datastore may have come from a server with other users. A view whose owner is not known lends
// no rights, but its reader's own may do.
bool view_role(const CatalogSession *session, const CatalogRelation *view, const User **out,
               Error *err) {
    *out = session->role;
    if (!session->role || view->temp) return true;
    Record record;
    TRY(find_relation_record(session, view, &record, err));
    int64_t id = owner_of(record);
    const User *owner = id == PROCESS_USER_ID ? &process_user : users_find_id(session->users, id);
    if (owner) *out = owner;
    return true;
}

// The catalogs of users and privileges. None shows a password or its verifier.
#include "catalog/pg/tables.h"
#include "sql/identifier.h"

// ---- Owners and grants

const User *walk_system_owner(const Walk *walk) {
    return users_owner(walk->session->users, PROCESS_USER_ID);
}

static Ownership ownership_of(const Walk *walk, Access access) {
    return (Ownership){users_owner(walk->session->users, access.owner_id), access.grants};
}

bool schema_ownership(const Walk *walk, const ListedSchema *schema, Ownership *out) {
    Access access;
    TRY(schema_access(walk->session, &schema->schema, walk->scratch, &access, walk->err));
    *out = ownership_of(walk, access);
    return true;
}

bool relation_ownership(const Walk *walk, const ListedRelation *relation, Ownership *out) {
    Access access;
    TRY(relation_access(walk->session, &relation->relation, walk->scratch, &access, walk->err));
    *out = ownership_of(walk, access);
    return true;
}

bool walk_may_see(const Walk *walk, const ListedRelation *relation, bool *out) {
    const CatalogSession *session = walk->session;
    Privileges held = PRIVILEGE_OWN;
    if (!session_is_admin(session))
        TRY(relation_privileges(session, session->role, &relation->relation, &held, walk->err));
    *out = held != 0;
    return true;
}

// NULL for PUBLIC.
static const User *grantee_of(const Walk *walk, const Grant *grant) {
    return grant->grantee == PUBLIC_ID ? NULL : users_find_id(walk->session->users, grant->grantee);
}

static void write_acl_name(const char *name, Buffer *out) {
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    if (name[strspn(name, plain)] == '\0')
        buffer_append_text(out, name);
    else
        sql_quote_name(name, out);
}

// PUBLIC has the empty name.
static const char *acl_item(const Walk *walk, const char *grantee, Privileges privileges,
                            const User *owner) {
    Buffer item = buffer_new(walk->scratch);
    write_acl_name(grantee, &item);
    buffer_append_char(&item, '=');
    privileges_write(privileges, &item);
    buffer_append_char(&item, '/');
    write_acl_name(owner->name, &item);
    return buffer_text(&item, walk->err);
}

bool walk_set_acl(const Walk *walk, const char *column, Ownership ownership, Privileges all) {
    Grants grants = ownership.grants;
    if (grants.count == 0 || !system_rows_need(walk->rows, column)) return true;
    const char **items =
        (const char **)arena_array(walk->scratch, grants.count + 1, sizeof *items, walk->err);
    TRY(items && (items[0] = acl_item(walk, ownership.owner->name, all, ownership.owner)));
    for (uint32_t i = 0; i < grants.count; i++) {
        const User *grantee = grantee_of(walk, &grants.items[i]);
        TRY(items[i + 1] = acl_item(walk, grantee ? grantee->name : "", grants.items[i].privileges,
                                    ownership.owner));
    }
    return walk_set_texts(walk, column, items, grants.count + 1);
}

// ---- Users

static bool add_role(const Walk *walk, const User *user) {
    Value is_admin = value_bool(user->is_admin);
    return ADD_ROW(walk, {"oid", system_number(user_oid(user))},
                   {"rolname", system_text(user->name)}, {"rolsuper", is_admin},
                   {"rolcreaterole", is_admin}, {"rolcanlogin", value_bool(user->can_login)},
                   {"rolbypassrls", is_admin});
}

static bool add_login(const Walk *walk, const User *user) {
    Value is_admin = value_bool(user->is_admin);
    return !user->can_login || ADD_ROW(walk, {"usename", system_text(user->name)},
                                       {"usesysid", system_number(user_oid(user))},
                                       {"usesuper", is_admin}, {"usebypassrls", is_admin});
}

static bool is_direct_member(const User *user, const User *role) {
    for (uint32_t i = 0; i < user->roles.count; i++)
        if (strcmp(user->roles.items[i], role->name) == 0) return true;
    return false;
}

static bool add_members(const Walk *walk, const User *role) {
    UserList all = walk->session->users->list;
    for (uint32_t i = 0; i < all.count; i++)
        if (is_direct_member(&all.items[i], role))
            TRY(ADD_ROW(walk, {"roleid", system_number(user_oid(role))},
                        {"member", system_number(user_oid(&all.items[i]))},
                        {"grantor", system_owner_cell(walk)}));
    return true;
}

static bool add_group(const Walk *walk, const User *role) {
    if (role->can_login) return true;
    UserList all = walk->session->users->list;
    Buffer members = buffer_new(walk->scratch);
    buffer_append_char(&members, '{');
    for (uint32_t i = 0; i < all.count; i++)
        if (is_direct_member(&all.items[i], role))
            buffer_format(&members, "%s%u", members.length > 1 ? "," : "", user_oid(&all.items[i]));
    buffer_append_char(&members, '}');
    const char *text = buffer_text(&members, walk->err);
    return text &&
           ADD_ROW(walk, {"groname", system_text(role->name)},
                   {"grosysid", system_number(user_oid(role))}, {"grolist", system_text(text)});
}

// ---- information_schema

static bool is_enabled(const Walk *walk, const User *role) {
    const CatalogSession *session = walk->session;
    return session_is_admin(session) || users_is_member(session->users, session->role, role);
}

static bool add_enabled_role(const Walk *walk, const User *role) {
    return !is_enabled(walk, role) || ADD_ROW(walk, {"role_name", system_text(role->name)});
}

static bool add_applicable_roles(const Walk *walk, const User *user) {
    UserList all = walk->session->users->list;
    for (uint32_t i = 0; i < all.count; i++)
        if (is_direct_member(user, &all.items[i]) && is_enabled(walk, user))
            TRY(ADD_ROW(walk, {"grantee", system_text(user->name)},
                        {"role_name", system_text(all.items[i].name)}));
    return true;
}

// The views of privileges differ in these.
typedef struct GrantView {
    bool shows_public;
    const char *column; // NULL for the table as a whole.
} GrantView;

static bool add_grant(const Walk *walk, GrantView view, const User *owner, const User *grantee,
                      Privileges privileges) {
    assert(owner);
    bool is_shown =
        is_enabled(walk, owner) || (grantee ? is_enabled(walk, grantee) : view.shows_public);
    if (view.column)
        privileges &= ~(Privileges)(PRIVILEGE_DELETE | PRIVILEGE_TRUNCATE | PRIVILEGE_TRIGGER);
    for (unsigned bit = 0; is_shown && bit < GRANTABLE_PRIVILEGE_COUNT; bit++) {
        Privileges privilege = 1U << bit;
        if (!(privileges & privilege)) continue;
        TRY(view.column
                ? SET_CELLS(walk, {"column_name", system_text(view.column)})
                : SET_CELLS(walk, {"with_hierarchy", yes_or_no(privilege == PRIVILEGE_SELECT)}));
        TRY(ADD_ROW(
            walk, {"grantor", system_text(owner->name)},
            {"grantee", system_text(grantee ? grantee->name : "PUBLIC")},
            {"privilege_type", system_text(privilege_name(bit))},
            {"is_grantable", yes_or_no(grantee && (grantee == owner || grantee->is_admin))}));
    }
    return true;
}

static bool add_grants(const Walk *walk, const ListedRelation *relation, GrantView view) {
    Ownership ownership;
    TRY(relation_ownership(walk, relation, &ownership));
    TRY(add_grant(walk, view, ownership.owner, ownership.owner, TABLE_PRIVILEGES));
    for (uint32_t i = 0; i < ownership.grants.count; i++) {
        const Grant *grant = &ownership.grants.items[i];
        TRY(add_grant(walk, view, ownership.owner, grantee_of(walk, grant), grant->privileges));
    }
    return true;
}

static bool add_column_grants(const Walk *walk, const ListedRelation *relation, bool shows_public) {
    const RelationDetails *details;
    TRY(walk_describe(walk, relation, &details));
    for (uint32_t i = 0; i < details->columns.count; i++)
        TRY(add_grants(walk, relation, (GrantView){shows_public, details->columns.items[i].name}));
    return true;
}

static bool add_table_privileges(const Walk *walk, const ListedRelation *relation) {
    return add_grants(walk, relation, (GrantView){.shows_public = true});
}

static bool add_role_table_grants(const Walk *walk, const ListedRelation *relation) {
    return add_grants(walk, relation, (GrantView){.shows_public = false});
}

static bool add_column_privileges(const Walk *walk, const ListedRelation *relation) {
    return add_column_grants(walk, relation, true);
}

static bool add_role_column_grants(const Walk *walk, const ListedRelation *relation) {
    return add_column_grants(walk, relation, false);
}

static const char login_layout[] =
    "usename name, usesysid oid, usecreatedb bool = f, usesuper bool, userepl bool = f, "
    "usebypassrls bool, passwd text = ********, valuntil timestamptz, useconfig text[]";

static const char table_grant_layout[] =
    "grantor name, grantee name, table_*, privilege_type varchar, is_grantable varchar(3), "
    "with_hierarchy varchar(3)";

static const char column_grant_layout[] =
    "grantor name, grantee name, table_*, column_name name, privilege_type varchar, "
    "is_grantable varchar(3)";

const PgTable pg_role_tables[] = {
    {"pg_roles", 0,
     "rolname name, rolsuper bool, rolinherit bool = t, rolcreaterole bool, "
     "rolcreatedb bool = f, rolcanlogin bool, rolreplication bool = f, rolconnlimit int4 = -1, "
     "rolpassword text = ********, rolvaliduntil timestamptz, rolbypassrls bool, "
     "rolconfig text[], oid oid",
     .add_user = add_role},
    {"pg_authid", 1260,
     "oid oid, rolname name, rolsuper bool, rolinherit bool = t, rolcreaterole bool, "
     "rolcreatedb bool = f, rolcanlogin bool, rolreplication bool = f, rolbypassrls bool, "
     "rolconnlimit int4 = -1, rolpassword text, rolvaliduntil timestamptz",
     .add_user = add_role},
    {"pg_user", 0, login_layout, .add_user = add_login},
    {"pg_shadow", 0, login_layout, .add_user = add_login},
    {"pg_group", 0, "groname name, grosysid oid, grolist oid[]", .add_user = add_group},
    {"pg_auth_members", 1261, "roleid oid, member oid, grantor oid, admin_option bool = f",
     .add_user = add_members},
    {"enabled_roles", 0, "role_name name", .add_user = add_enabled_role},
    {"applicable_roles", 0, "grantee name, role_name name, is_grantable varchar(3) = NO",
     .add_user = add_applicable_roles},
    {"table_privileges", 0, table_grant_layout, .add_relation = add_table_privileges,
     .key = TABLE_KEY},
    {"role_table_grants", 0, table_grant_layout, .add_relation = add_role_table_grants,
     .key = TABLE_KEY},
    {"column_privileges", 0, column_grant_layout, .add_relation = add_column_privileges,
     .key = TABLE_KEY, .is_costly = true},
    {"role_column_grants", 0, column_grant_layout, .add_relation = add_role_column_grants,
     .key = TABLE_KEY, .is_costly = true},
    {0},
};

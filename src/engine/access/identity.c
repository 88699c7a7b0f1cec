#include "engine/access/identity.h"

#include "catalog/users/privileges.h"

// These three give dropped_user for one who has gone, or may no longer be assumed.

static const User *login_user(const Connection *connection, const Users *users) {
    if (connection->options.user_id == PROCESS_USER_ID) return &process_user;
    const User *user = users_find_id(users, connection->options.user_id);
    return user ? user : &dropped_user;
}

static const User *session_user(const Connection *connection, const Users *users,
                                const char *name) {
    const User *login = login_user(connection, users);
    if (strcmp(name, connection->options.user) == 0) return login;
    const User *user = login->is_admin ? users_find(users, name) : NULL;
    return user ? user : &dropped_user;
}

static const User *assumed_role(const Users *users, const User *session, const char *name) {
    if (strcmp(name, NO_ROLE) == 0) return session;
    const User *role = users_find(users, name);
    return role && user_may_become(users, session, role) ? role : &dropped_user;
}

static const User *current_session_user(const Connection *connection, const Users *users) {
    return session_user(connection, users,
                        settings_text(&connection->settings, SETTING_SESSION_AUTHORIZATION));
}

// All are opened now, because workers may look into them.
static bool open_newest(Statement *statement, Error *err) {
    CatalogSession *session = &statement->catalog;
    TRY(transactions_new(&statement->connection->io, statement->arena, &session->newest, err));
    for (uint32_t i = 0;; i++) {
        CatalogLog *log = catalog_log_at(session->catalog, i).log;
        if (!log) return true;
        TRY(transaction_of(session->newest, log, &(Transaction *){0}, err));
    }
}

bool statement_identify(Statement *statement, Error *err) {
    const Connection *connection = statement->connection;
    CatalogSession *session = &statement->catalog;
    TRY(catalog_hold_users(connection->database->catalog, statement->arena, &session->users, err));
    statement->session_user = current_session_user(connection, session->users);
    session->role = assumed_role(session->users, statement->session_user,
                                 settings_text(&connection->settings, SETTING_ROLE));
    session->user = session->role->name;
    bool may_be_stale = connection->has_queried && connection->status != TRANSACTION_FAILED;
    return session->role->is_admin || !may_be_stale || open_newest(statement, err);
}

bool statement_find_role(const Statement *statement, const Users *users, const AstName *name,
                         const User **out, Error *err) {
    const char *text = name->text;
    if (!name->quoted && strcmp(text, "session_user") == 0)
        text = statement->session_user->name;
    else if (!name->quoted &&
             (strcmp(text, "current_user") == 0 || strcmp(text, "current_role") == 0))
        text = statement->catalog.role->name;
    return users_need(users, text, out, err);
}

bool statement_check_may_become(const Statement *statement, const User *role, Error *err) {
    return user_may_become(statement->catalog.users, statement->catalog.role, role) ||
           FAIL(err, SQLSTATE_INSUFFICIENT_PRIVILEGE, "must be member of role \"%s\"", role->name);
}

static bool check_identity(const Connection *connection, const Users *users, SettingId id,
                           const char *name, bool *is_admin, Error *err) {
    bool is_role = id == SETTING_ROLE;
    const User *user = is_role ? assumed_role(users, current_session_user(connection, users), name)
                               : session_user(connection, users, name);
    *is_admin = user->is_admin;
    if (user != &dropped_user || strcmp(name, is_role ? NO_ROLE : connection->options.user) == 0)
        return true;
    if (!users_find(users, name))
        return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE, "role \"%s\" does not exist", name);
    return FAIL(err, SQLSTATE_INSUFFICIENT_PRIVILEGE, "permission denied to set %s \"%s\"",
                is_role ? "role" : "session authorization", name);
}

static bool set_identity(Connection *connection, SettingId id, const char *name, SettingScope scope,
                         Arena *holder, Error *err) {
    const Users *users;
    bool is_admin;
    TRY(catalog_hold_users(connection->database->catalog, holder, &users, err));
    TRY(check_identity(connection, users, id, name, &is_admin, err));
    if (id != SETTING_ROLE)
        TRY(connection_assign(connection, setting_key(SETTING_ROLE), NO_ROLE, scope, err));
    return connection_assign(connection, setting_key(id), name, scope, err) &&
           connection_assign(connection, setting_key(SETTING_IS_SUPERUSER), is_admin ? "on" : "off",
                             scope, err);
}

bool connection_set_identity(Connection *connection, SettingId id, const char *name,
                             SettingScope scope, Error *err) {
    Arena holder;
    arena_init(&holder, connection->account);
    if (!name) name = settings_text(&connection->defaults, id);
    bool ok = set_identity(connection, id, name, scope, &holder, err);
    arena_release(&holder);
    return ok;
}

// CREATE, ALTER and DROP USER, and membership in roles. Users lie outside every datastore, so a
// change takes effect at once and is no part of the transaction.
#include "catalog/users/privileges.h"
#include "engine/access/access.h"
#include "engine/access/identity.h"
#include "engine/access/user_store.h"
#include "engine/notices.h"
#include "engine/transaction.h"
#include "sql/ast_access.h"

typedef struct Edit {
    Statement *statement;
    const AstUserChange *change;
    Verifier verifier; // Of the new password.
    Users *draft;
    Error *err;
} Edit;

// The result is valid until a user is added or removed.
static bool find_stored(const Edit *edit, const AstName *name, User **out) {
    const User *user;
    TRY(statement_find_role(edit->statement, edit->draft, name, &user, edit->err));
    *out = (User *)user;
    if (user->origin == USER_STORED) return true;
    if (user->origin == USER_BUILT_IN)
        return FAIL(edit->err, SQLSTATE_RESERVED_NAME, "role name \"%s\" is reserved", user->name);
    error_set(edit->err, 0, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE,
              "cannot change role \"%s\", which the configuration defines", user->name);
    error_hint(edit->err, "Edit the configuration, and send the server SIGHUP.");
    return false;
}

static bool check_name_free(const Edit *edit, const char *name) {
    if (strlen(name) > NAME_MAX_BYTES)
        return FAIL(edit->err, SQLSTATE_NAME_TOO_LONG, "a user's name has at most %d bytes",
                    NAME_MAX_BYTES);
    if (user_name_is_reserved(name))
        return FAIL(edit->err, SQLSTATE_RESERVED_NAME, "role name \"%s\" is reserved", name);
    return !users_find(edit->draft, name) ||
           FAIL(edit->err, SQLSTATE_DUPLICATE_OBJECT, "role \"%s\" already exists", name);
}

// ---- Membership

static bool leave_role(User *user, const char *role) {
    uint32_t before = user->roles.count;
    user->roles.count = 0;
    for (uint32_t i = 0; i < before; i++)
        if (strcmp(user->roles.items[i], role) != 0)
            user->roles.items[user->roles.count++] = user->roles.items[i];
    return user->roles.count < before;
}

static bool join_role(const Edit *edit, User *user, const User *role) {
    if (users_is_member(edit->draft, role, user))
        return FAIL(edit->err, SQLSTATE_INVALID_GRANT_OPERATION,
                    "role \"%s\" is a member of role \"%s\"", role->name, user->name);
    leave_role(user, role->name);
    return ARRAY_PUSH(&edit->draft->arena, &user->roles, role->name, edit->err);
}

static bool change_members(const Edit *edit, AstNameList roles, AstNameList members, bool joins) {
    for (uint32_t r = 0; r < roles.count; r++) {
        const User *role;
        TRY(statement_find_role(edit->statement, edit->draft, &roles.items[r], &role, edit->err));
        for (uint32_t m = 0; m < members.count; m++) {
            User *member;
            TRY(find_stored(edit, &members.items[m], &member));
            if (joins)
                TRY(join_role(edit, member, role));
            else
                leave_role(member, role->name);
        }
    }
    return true;
}

// With no `new_name`, the members leave.
static bool rename_in_members(const Edit *edit, const char *name, const char *new_name) {
    for (uint32_t i = 0; i < edit->draft->list.count; i++) {
        User *member = &edit->draft->list.items[i];
        if (member->origin == USER_STORED && leave_role(member, name) && new_name)
            TRY(ARRAY_PUSH(&edit->draft->arena, &member->roles, new_name, edit->err));
    }
    return true;
}

// ---- Users

static void apply_switch(AstSwitch said, bool *attribute) {
    if (said != AST_UNSAID) *attribute = said == AST_ON;
}

static bool apply_attributes(const Edit *edit, User *user) {
    const AstUserChange *change = edit->change;
    apply_switch(change->admin, &user->is_admin);
    apply_switch(change->read_only, &user->is_read_only);
    apply_switch(change->login, &user->can_login);
    if (change->sets_password) {
        user->method = edit->verifier.iterations ? AUTH_SCRAM : AUTH_REJECT;
        user->verifier = edit->verifier;
    }
    return !user->is_admin || !user->is_read_only ||
           FAIL(edit->err, SQLSTATE_INVALID_PARAMETER_VALUE,
                "an administrator cannot be read-only");
}

// Pivot trusts a user who is made with no word of a password, and PostgreSQL waits for one. Trust
// opens nothing new only if the administrator who asks for it was let in without a password too.
static bool choose_method_without_password(const Edit *edit, User *user) {
    const User *maker = users_find_id(edit->draft, edit->statement->connection->options.user_id);
    if (!maker || maker->method != AUTH_TRUST)
        return statement_notify(edit->statement, edit->err,
                                "\"%s\" cannot log in until it has a password", user->name);
    user->method = AUTH_TRUST;
    return statement_notify(edit->statement, edit->err,
                            "anybody may log in as \"%s\", which has no password", user->name);
}

static bool create_user(const Edit *edit) {
    const AstUserChange *change = edit->change;
    User user = {.name = change->users.items[0].text, .method = AUTH_REJECT};
    if (!check_name_free(edit, user.name))
        return statement_skip_or_fail(edit->statement,
                                      edit->statement->ast->if_needed &&
                                          error_is(edit->err, SQLSTATE_DUPLICATE_OBJECT),
                                      edit->err);
    TRY(user_id_at_random(&user.id, edit->err) && apply_attributes(edit, &user));
    if (user.can_login && !change->sets_password) TRY(choose_method_without_password(edit, &user));
    TRY(ARRAY_PUSH(&edit->draft->arena, &edit->draft->list, user, edit->err));
    return change_members(edit, change->roles, change->users, true) &&
           change_members(edit, change->users, change->members, true);
}

static bool check_not_own(const Edit *edit, const User *user, const char *sqlstate,
                          const char *done) {
    const Statement *statement = edit->statement;
    bool is_own = user->id == statement->catalog.role->id ||
                  user->id == statement->session_user->id ||
                  user->id == statement->connection->options.user_id;
    return !is_own || FAIL(edit->err, sqlstate, "current user cannot be %s", done);
}

static bool alter_user(const Edit *edit) {
    const char *new_name = edit->change->new_name.text;
    User *user;
    TRY(find_stored(edit, &edit->change->users.items[0], &user));
    if (!new_name) return apply_attributes(edit, user);
    TRY(check_not_own(edit, user, SQLSTATE_FEATURE_NOT_SUPPORTED, "renamed"));
    TRY(check_name_free(edit, new_name) && rename_in_members(edit, user->name, new_name));
    user->name = new_name;
    return true;
}

// Its grants stay in the datastores, where they mean nothing once nobody has its id.
static bool drop_user(const Edit *edit, const AstName *name) {
    User *user;
    if (!find_stored(edit, name, &user))
        return statement_skip_or_fail(edit->statement,
                                      edit->statement->ast->if_needed &&
                                          error_is(edit->err, SQLSTATE_UNDEFINED_OBJECT),
                                      edit->err);
    TRY(check_not_own(edit, user, SQLSTATE_OBJECT_IN_USE, "dropped"));
    TRY(check_owns_nothing(edit->statement, user, edit->err));
    TRY(rename_in_members(edit, user->name, NULL));
    UserList *list = &edit->draft->list;
    list->count--;
    memmove(user, user + 1, (size_t)(list->items + list->count - user) * sizeof *user);
    return true;
}

static bool edit_users(void *context, Users *draft, Error *err) {
    UNUSED(err); // The edit has it.
    Edit *edit = context;
    const AstUserChange *change = edit->change;
    edit->draft = draft;
    if (change->action == AST_USER_CREATE) return create_user(edit);
    if (change->action == AST_USER_ALTER) return alter_user(edit);
    if (change->action != AST_USER_DROP)
        return change_members(edit, change->roles, change->users,
                              change->action == AST_USER_GRANT_ROLES);
    for (uint32_t i = 0; i < change->users.count; i++)
        TRY(drop_user(edit, &change->users.items[i]));
    return true;
}

// ---- The statement

static bool changes_own_password(const Statement *statement, const AstUserChange *change) {
    const User *user;
    return change->action == AST_USER_ALTER && change->sets_password && !change->admin &&
           !change->read_only && !change->login &&
           statement_find_role(statement, statement->catalog.users, &change->users.items[0], &user,
                               &(Error){0}) &&
           user->id == statement->session_user->id && user->id == statement->catalog.role->id;
}

// Clients such as psql send a verifier, so that the server never sees the password.
static bool make_verifier(Statement *statement, const char *password, Verifier *out, Error *err) {
    if (!*password)
        return statement_notify(statement, err,
                                "empty string is not a valid password, clearing password");
    if (verifier_is_meant(password)) return verifier_parse(password, out, err);
    if (strlen(password) == 35 && strncmp(password, "md5", 3) == 0 &&
        strspn(password + 3, "0123456789abcdef") == 32)
        return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "MD5 passwords are not supported");
    return verifier_salt_at_random(out, err) &&
           verifier_set_password(out, password, statement->arena, err);
}

bool run_user_change(Statement *statement, Error *err) {
    static const struct {
        const char *command, *action;
    } words[] = {[AST_USER_CREATE] = {"CREATE ROLE", "create role"},
                 [AST_USER_ALTER] = {"ALTER ROLE", "alter role"},
                 [AST_USER_DROP] = {"DROP ROLE", "drop role"},
                 [AST_USER_GRANT_ROLES] = {"GRANT ROLE", "grant role"},
                 [AST_USER_REVOKE_ROLES] = {"REVOKE ROLE", "revoke role"},
                 [AST_USER_REASSIGN_OWNED] = {"REASSIGN OWNED"},
                 [AST_USER_DROP_OWNED] = {"DROP OWNED"}};
    const AstUserChange *change = statement->ast->user_change;
    const Connection *connection = statement->connection;
    statement->command = words[change->action].command;
    TRY(check_may_write(statement, err));
    if (!words[change->action].action) return run_owned(statement, err);
    if (!connection->database->user_store)
        return FAIL(err, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE, "only a server has users");
    if (!changes_own_password(statement, change))
        TRY(session_check_admin(&statement->catalog, words[change->action].action, err));

    Edit edit = {.statement = statement, .change = change, .err = err};
    if (change->password) TRY(make_verifier(statement, change->password, &edit.verifier, err));
    TRY(user_store_edit(connection->database->user_store, edit_users, &edit, err));
    return connection->status == TRANSACTION_IDLE ||
           statement_notify(statement, err, "%s has taken effect, and ROLLBACK will not undo it",
                            statement->command);
}

// CREATE, ALTER and DROP USER, which may be spelt ROLE or GROUP, and REASSIGN and DROP OWNED.
#include "sql/statement/access.h"

bool parse_role_list(Parser *p, AstNameList *out) {
    do {
        take(p, "group");
        TRY(parse_name_onto(p, WORD_RESERVED, out));
    } while (take(p, ","));
    return true;
}

bool parser_new_user_change(Parser *p, AstUserAction action, AstStatement *statement) {
    statement->kind = AST_STATEMENT_USER;
    TRY(statement->user_change = arena_alloc(p->arena, sizeof(AstUserChange), p->err));
    statement->user_change->action = action;
    return true;
}

static bool fail_repeated(Parser *p) {
    return FAIL_AT(p->err, here(p), SQLSTATE_SYNTAX_ERROR, "conflicting or redundant options");
}

static bool parse_password(Parser *p, AstUserChange *change) {
    if (change->sets_password) return fail_repeated(p);
    change->sets_password = true;
    take(p, "encrypted");
    TRY(expect(p, "password"));
    if (take(p, "null")) return true;
    if (!at_kind(p, TOKEN_STRING)) return syntax_error(p);
    change->password = take_text(p);
    return true;
}

// The attribute that the current word turns on, or with "no" before it off. NULL if none.
static AstSwitch *switch_at(const Parser *p, AstUserChange *change) {
    if (at(p, "superuser") || at(p, "nosuperuser")) return &change->admin;
    if (at(p, "readonly") || at(p, "noreadonly")) return &change->read_only;
    return at(p, "login") || at(p, "nologin") ? &change->login : NULL;
}

static bool parse_attribute(Parser *p, AstUserChange *change) {
    // Every user is like this.
    static const char *const usual[] = {"inherit",       "nocreatedb",  "nocreaterole",
                                        "noreplication", "nobypassrls", NULL};
    static const char *const lacking[] = {"noinherit", "createdb",   "createrole", "replication",
                                          "bypassrls", "connection", "valid",      "set",
                                          "reset",     "admin",      NULL};
    if (at(p, "password") || at(p, "encrypted")) return parse_password(p, change);
    if (change->action == AST_USER_CREATE) {
        if (take_both(p, "in", "role") || take_both(p, "in", "group"))
            return parse_role_list(p, &change->roles);
        if (take(p, "role") || take(p, "user")) return parse_role_list(p, &change->members);
    }
    if (at_both(p, "connection", "limit") &&
        token_is(peek(p, 2), "-")) // -1, which tools spell out.
        return take_both(p, "connection", "limit") && parse_option_word(p, &(const char *){NULL});
    AstSwitch *attribute = switch_at(p, change);
    if (attribute) {
        if (*attribute != AST_UNSAID) return fail_repeated(p);
        *attribute = strncmp(take_text(p), "no", 2) == 0 ? AST_OFF : AST_ON;
        return true;
    }
    if (token_is_any(peek(p, 0), lacking))
        return unsupported_word(p, change->action == AST_USER_CREATE ? "CREATE USER ... "
                                                                     : "ALTER USER ... ");
    if (!token_is_any(peek(p, 0), usual)) return syntax_error(p);
    advance(p);
    return true;
}

static bool parse_attributes(Parser *p, AstUserChange *change) {
    take(p, "with");
    while (!at_statement_end(p))
        TRY(parse_attribute(p, change));
    return true;
}

static bool parse_create_user(Parser *p, AstStatement *statement) {
    bool is_user = at(p, "user");
    advance(p);
    TRY(parser_new_user_change(p, AST_USER_CREATE, statement));
    AstUserChange *change = statement->user_change;
    statement->if_needed = take_if_not_exists(p);
    TRY(parse_name_onto(p, WORD_COLUMN, &change->users) && parse_attributes(p, change));
    if (change->login == AST_UNSAID) change->login = is_user ? AST_ON : AST_OFF;
    return true;
}

static bool parse_alter_user(Parser *p, AstStatement *statement) {
    advance(p);
    TRY(parser_new_user_change(p, AST_USER_ALTER, statement));
    AstUserChange *change = statement->user_change;
    TRY(parse_name_onto(p, WORD_RESERVED, &change->users));
    if (take_both(p, "rename", "to")) return parse_name(p, WORD_COLUMN, &change->new_name);
    return parse_attributes(p, change);
}

static bool parse_drop_user(Parser *p, AstStatement *statement) {
    advance(p);
    statement->if_needed = take_both(p, "if", "exists");
    return parser_new_user_change(p, AST_USER_DROP, statement) &&
           parse_role_list(p, &statement->user_change->users);
}

static bool parse_owned(Parser *p, AstUserAction action, AstStatement *statement) {
    TRY(expect(p, "owned") && expect(p, "by") && parser_new_user_change(p, action, statement));
    AstUserChange *change = statement->user_change;
    TRY(parse_role_list(p, &change->users));
    if (action == AST_USER_REASSIGN_OWNED)
        return expect(p, "to") && parse_name(p, WORD_RESERVED, &change->new_name);
    statement->cascade = take_cascade(p);
    return true;
}

bool parser_at_access(const Parser *p) {
    static const char *const kinds[] = {"user", "role", "group", NULL};
    if (at(p, "create") || at(p, "alter") || at(p, "drop"))
        return token_is_any(peek(p, 1), kinds) || at_both(p, "drop", "owned") ||
               at_both(p, "alter", "default");
    return at(p, "grant") || at(p, "revoke") || at(p, "reassign");
}

bool parse_access(Parser *p, AstStatement *statement) {
    if (take(p, "create")) return parse_create_user(p, statement);
    if (take_both(p, "alter", "default")) return parse_default_privileges(p, statement);
    if (take(p, "alter")) return parse_alter_user(p, statement);
    if (take(p, "reassign")) return parse_owned(p, AST_USER_REASSIGN_OWNED, statement);
    if (!take(p, "drop")) return parse_grant(p, statement);
    return at(p, "owned") ? parse_owned(p, AST_USER_DROP_OWNED, statement)
                          : parse_drop_user(p, statement);
}

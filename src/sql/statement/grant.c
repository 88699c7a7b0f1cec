// GRANT, REVOKE and ALTER DEFAULT PRIVILEGES.
#include "sql/statement/access.h"

// These may yet turn out to be roles.
static bool parse_privileges(Parser *p, AstGrant *grant) {
    grant->revokes = take(p, "revoke");
    TRY(grant->revokes || expect(p, "grant"));
    if (at_both(p, "grant", "option") || at_both(p, "admin", "option"))
        return unsupported(p, "the option to grant");
    if (take(p, "all"))
        take(p, "privileges");
    else
        TRY(parse_names(p, WORD_RESERVED, &grant->privileges));
    if (!at(p, "(")) return true;
    unsupported(p, "a privilege on columns");
    error_hint(p->err, "Grant SELECT on a view of those columns.");
    return false;
}

static bool parse_grantees(Parser *p, bool revokes, AstNameList *out) {
    TRY(expect(p, revokes ? "from" : "to") && parse_role_list(p, out));
    if (revokes) take_cascade(p); // Nobody can have passed a privilege on.
    if (at(p, "granted")) return unsupported(p, "GRANTED BY");
    return revokes || !at(p, "with") || unsupported(p, "the option to grant");
}

// Everybody may connect and call functions, and there are no sequences. So scripts may grant
// privileges on those, but to revoke them would promise what tarn does not do.
static bool take_lacking_kind(Parser *p, AstGrant *grant) {
    static const char *const kinds[] = {"database",   "sequences", "functions",
                                        "procedures", "routines",  NULL};
    if (!token_is_any(peek(p, 0), kinds) || (grant->revokes && !at(p, "sequences")))
        return unsupported_word(p, grant->revokes ? "REVOKE ON " : "GRANT ON ");
    grant->scope = AST_GRANT_NOTHING;
    advance(p);
    return true;
}

static bool parse_kind_in_plural(Parser *p, AstGrantScope scope, AstGrant *grant) {
    grant->scope = scope;
    if (take(p, "tables")) return true;
    return at_kind(p, TOKEN_WORD) ? take_lacking_kind(p, grant) : syntax_error(p);
}

static bool parse_scope(Parser *p, AstGrant *grant) {
    static const char *const others[] = {"database", "sequence", "function",   "procedure",
                                         "routine",  "type",     "domain",     "language",
                                         "foreign",  "large",    "tablespace", NULL};
    static const char *const after_table[] = {"to", "from", ",", ".", NULL};
    if (take(p, "all"))
        return parse_kind_in_plural(p, AST_GRANT_ALL_TABLES, grant) && expect(p, "in") &&
               expect(p, "schema");
    if (take(p, "table") || token_is_any(peek(p, 1), after_table)) return true;
    if (take(p, "schema")) grant->scope = AST_GRANT_SCHEMAS;
    return grant->scope == AST_GRANT_SCHEMAS || !token_is_any(peek(p, 0), others) ||
           take_lacking_kind(p, grant);
}

static bool start_grant(Parser *p, AstStatement *statement) {
    statement->kind = AST_STATEMENT_GRANT;
    statement->grant = arena_alloc(p->arena, sizeof(AstGrant), p->err);
    return statement->grant != NULL;
}

bool parse_grant(Parser *p, AstStatement *statement) {
    TRY(start_grant(p, statement));
    AstGrant *grant = statement->grant;
    TRY(parse_privileges(p, grant));
    if (grant->privileges.count == 0 || at(p, "on"))
        return expect(p, "on") && parse_scope(p, grant) && parse_targets(p, statement) &&
               parse_grantees(p, grant->revokes, &grant->grantees);
    TRY(parser_new_user_change(p, grant->revokes ? AST_USER_REVOKE_ROLES : AST_USER_GRANT_ROLES,
                               statement));
    statement->user_change->roles = grant->privileges;
    return parse_grantees(p, grant->revokes, &statement->user_change->users);
}

bool parse_default_privileges(Parser *p, AstStatement *statement) {
    TRY(expect(p, "privileges") && start_grant(p, statement));
    AstGrant *grant = statement->grant;
    while (at(p, "for") || at(p, "in")) {
        if (take(p, "for"))
            TRY((take(p, "user") || expect(p, "role")) && parse_role_list(p, &grant->makers));
        else
            TRY(take(p, "in") && expect(p, "schema") && parse_targets(p, statement));
    }
    if (statement->targets.count == 0)
        return unsupported(p, "ALTER DEFAULT PRIVILEGES without IN SCHEMA");
    grant->sets_defaults = true;
    return parse_privileges(p, grant) && expect(p, "on") &&
           parse_kind_in_plural(p, AST_GRANT_FUTURE_TABLES, grant) &&
           parse_grantees(p, grant->revokes, &grant->grantees);
}

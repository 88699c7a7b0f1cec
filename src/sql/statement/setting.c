// SET, SHOW and RESET.

#include "sql/identifier.h"
#include "sql/statement/access.h"

static bool parse_setting_name(Parser *p, AstName *out) {
    AstNameList parts = {0};
    do {
        TRY(parse_name_onto(p, WORD_COLUMN, &parts));
    } while (take(p, "."));
    return parser_join_names(p, &parts, out);
}

// What follows SHOW or RESET.
static bool parse_setting_or_all(Parser *p, AstName *out) {
    int32_t position = here(p);
    if (take_both(p, "time", "zone")) {
        *out = fixed_name("timezone", position);
    } else if (take_both(p, "session", "authorization")) {
        *out = fixed_name("session_authorization", position);
    } else if (take_both(p, "transaction", "isolation")) {
        *out = fixed_name("transaction_isolation", position);
        return expect(p, "level");
    } else if (!take(p, "all")) {
        return parse_setting_name(p, out);
    }
    return true;
}

// A schema's name keeps its case. As in DuckDB, one string may hold a whole list.
static bool parse_path_entry(Parser *p, const char **out) {
    bool is_string = at_kind(p, TOKEN_STRING);
    TRY(parse_option_word(p, out));
    const char *name = *out;
    if (is_string && strchr(name, ',')) return true;
    Buffer quoted = buffer_new(p->arena);
    identifier_write(cursor_over(name), &quoted);
    *out = buffer_text(&quoted, p->err);
    return *out != NULL;
}

static bool parse_setting_value(Parser *p, const AstStatement *statement, const char **out) {
    bool is_path = strcmp(statement->setting.text, "search_path") == 0;
    return is_path ? parse_path_entry(p, out) : parse_option_word(p, out);
}

static bool parse_assignment(Parser *p, AstStatement *statement) {
    TRY(parse_setting_name(p, &statement->setting));
    if (at_both(p, "from", "current")) return unsupported(p, "SET FROM CURRENT");
    TRY(take(p, "to") || expect(p, "="));
    if (take(p, "default")) return true;
    Buffer joined = buffer_new(p->arena);
    const char *separator = "";
    do {
        const char *value;
        TRY(parse_setting_value(p, statement, &value));
        buffer_format(&joined, "%s%s", separator, value);
        separator = ", ";
    } while (take(p, ","));
    statement->value = buffer_text(&joined, p->err);
    return statement->value != NULL;
}

// '...' [HOUR [TO MINUTE]], which becomes the setting INTERVAL '...'.
static bool parse_zone_interval(Parser *p, const char **out) {
    if (!at_kind(p, TOKEN_STRING)) return syntax_error(p);
    const char *text = take_text(p);
    bool in_hours = take(p, "hour") && !at(p, "to") && !strchr(text, ':');
    if (take(p, "to")) TRY(expect(p, "minute"));
    *out = arena_format(p->arena, p->err, "INTERVAL '%s%s'", text, in_hours ? " hour" : "");
    return *out != NULL;
}

static bool parse_set_time_zone(Parser *p, AstStatement *statement) {
    if (take(p, "interval")) return parse_zone_interval(p, &statement->value);
    return take(p, "default") || take(p, "local") || parse_option_word(p, &statement->value);
}

// The words of SET's special forms can name settings too.
static bool at_assignment(const Parser *p) {
    static const char *const marks[] = {"=", "to", ".", NULL};
    return token_is_any(peek(p, 1), marks);
}

bool parse_set(Parser *p, AstStatement *statement) {
    statement->kind = AST_STATEMENT_SET;
    if (!at_assignment(p)) statement->local = !take(p, "session") && take(p, "local");
    if (at_assignment(p)) return parse_assignment(p, statement);

    int32_t position = here(p);
    if (take_both(p, "time", "zone")) {
        statement->setting = fixed_name("timezone", position);
        return parse_set_time_zone(p, statement);
    }
    if (at(p, "names") || at(p, "schema")) {
        statement->setting =
            fixed_name(at(p, "names") ? "client_encoding" : "search_path", position);
        advance(p);
        return take(p, "default") || parse_setting_value(p, statement, &statement->value);
    }
    if (at(p, "transaction") || at(p, "characteristics"))
        return parse_set_transaction(p, statement);
    if (at(p, "role") || at(p, "authorization") || take_both(p, "session", "authorization")) {
        statement->setting =
            fixed_name(take(p, "role") ? "role" : "session_authorization", position);
        take(p, "authorization");
        return take(p, "default") || parse_option_word(p, &statement->value);
    }
    if (at(p, "variable")) return unsupported(p, "SET VARIABLE");
    if (at_both(p, "xml", "option")) return unsupported(p, "SET XML OPTION");
    return parse_assignment(p, statement);
}

bool parse_show_or_reset(Parser *p, AstStatement *statement) {
    statement->kind = at(p, "show") ? AST_STATEMENT_SHOW : AST_STATEMENT_RESET;
    advance(p);
    return parse_setting_or_all(p, &statement->setting);
}

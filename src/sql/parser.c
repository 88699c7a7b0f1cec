// The parser's entry, and the statements other than queries: EXPLAIN and settings.
#include "sql/parser.h"

#include <ctype.h>

#include "base/transient.h"
#include "sql/advice.h"
#include "sql/redact.h"
#include "sql/statement/access.h"

bool parser_add_option(Parser *p, AstName name, const char *value, AstStatement *statement) {
    AstOption option = {.name = name, .value = value};
    return ARRAY_PUSH(p->arena, &statement->options, option, p->err);
}

bool parse_option_word(Parser *p, const char **out) {
    const Token *token = peek(p, 0);
    if (token->kind == TOKEN_STRING || token_is_name(token, WORD_COLUMN) ||
        token_is_name(token, WORD_FUNCTION) || at(p, "true") || at(p, "false") || at(p, "on")) {
        *out = take_text(p);
        return true;
    }
    bool negative = !take(p, "+") && take(p, "-");
    if (!at_kind(p, TOKEN_INTEGER) && !at_kind(p, TOKEN_DECIMAL)) return syntax_error(p);
    *out = arena_format(p->arena, p->err, "%s%s", negative ? "-" : "", take_text(p));
    return *out != NULL;
}

// ---- Queries and EXPLAIN

bool unsupported_word(Parser *p, const char *prefix) {
    char *feature = arena_format(p->arena, p->err, "%s%s", prefix, peek(p, 0)->text);
    TRY(feature);
    for (char *letter = feature; *letter; letter++)
        *letter = (char)toupper(*letter);
    return unsupported(p, feature);
}

static bool refuse_other_statement(Parser *p) {
    static const char *const verbs[] = {"attach",  "call",    "cluster",  "detach", "do",
                                        "export",  "import",  "listen",   "notify", "pragma",
                                        "refresh", "reindex", "security", "use",    NULL};
    return !token_is_any(peek(p, 0), verbs) || unsupported_word(p, "");
}

bool parse_word_options(Parser *p, AstStatement *statement) {
    do {
        AstName name = fixed_name("analyze", here(p));
        const char *value = NULL;
        if (!take_analyze(p)) TRY(parse_name(p, WORD_RESERVED, &name));
        if (!at(p, ",") && !at(p, ")")) TRY(parse_option_word(p, &value));
        TRY(parser_add_option(p, name, value, statement));
    } while (take(p, ","));
    return expect(p, ")");
}

static bool at_explain_options(const Parser *p) {
    static const char *const query_starts[] = {"(", "select", "with", "table", "values", NULL};
    return at(p, "(") && !token_is_any(peek(p, 1), query_starts);
}

static bool parse_statement(Parser *p, AstStatement *statement);

// Running it finds out whether the statement has a plan.
static bool parse_explained(Parser *p, AstStatement *outer) {
    if (at(p, "explain")) return syntax_error(p);
    AstStatement *body = arena_alloc(p->arena, sizeof *body, p->err);
    TRY((p->statement = outer->body = body) && parse_statement(p, body));
    outer->holds_query = body->holds_query;
    outer->parameter_count = body->parameter_count;
    return true;
}

static bool parse_explain(Parser *p, AstStatement *statement) {
    statement->kind = AST_STATEMENT_EXPLAIN;
    if (at_explain_options(p)) {
        advance(p);
        TRY(parse_word_options(p, statement));
    } else {
        AstName analyze = fixed_name("analyze", here(p));
        if (take_analyze(p)) TRY(parser_add_option(p, analyze, NULL, statement));
        AstName verbose = fixed_name("verbose", here(p));
        if (take(p, "verbose")) TRY(parser_add_option(p, verbose, NULL, statement));
    }
    return parse_explained(p, statement);
}

// ---- Settings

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
    bool is_plain = name[0] && !isdigit((unsigned char)name[0]) &&
                    !name[strspn(name, "abcdefghijklmnopqrstuvwxyz_0123456789")];
    if (is_plain) return true;
    Buffer quoted = buffer_new(p->arena);
    sql_quote_name(name, &quoted);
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

static bool parse_set(Parser *p, AstStatement *statement) {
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

// ---- Statements

static bool parse_statement(Parser *p, AstStatement *statement) {
    statement->position = here(p);
    statement->kind = AST_STATEMENT_QUERY;
    if (parser_at_description(p)) return parse_description(p, &statement->query);
    if (parser_at_access(p)) return parse_access(p, statement);
    if (take(p, "create")) return parse_create(p, statement);
    if (take(p, "drop")) return parse_drop(p, statement);
    if (take(p, "truncate")) return parse_truncate(p, statement);
    if (take_analyze(p)) return parse_analyze(p, statement);
    if (take(p, "alter")) return parse_alter(p, statement);
    if (take(p, "comment")) return parse_comment(p, statement);
    if (take(p, "vacuum")) return parse_vacuum(p, statement);
    if (take(p, "compact")) return parse_compact(p, statement);
    if (parser_at_change(p)) return parse_change(p, statement);
    if (at(p, "with")) return parse_with_statement(p, statement);
    if (take(p, "copy")) return parse_copy(p, statement);
    if (take(p, "prepare")) return parse_prepare(p, statement);
    if (take(p, "execute")) {
        statement->kind = AST_STATEMENT_EXECUTE;
        return parse_execution(p, statement);
    }
    if (take(p, "deallocate")) return parse_deallocate(p, statement);
    if (take(p, "discard")) return parse_discard(p, statement);
    if (take(p, "explain")) return parse_explain(p, statement);
    if (parser_at_no_op(p)) return parse_no_op(p, statement);
    if (take(p, "set")) return parse_set(p, statement);
    if (at(p, "show") || at(p, "reset")) {
        statement->kind = at(p, "show") ? AST_STATEMENT_SHOW : AST_STATEMENT_RESET;
        advance(p);
        return parse_setting_or_all(p, &statement->setting);
    }
    if (parser_at_cursor_statement(p)) return parse_cursor_statement(p, statement);
    if (parser_at_transaction(p)) return parse_transaction(p, statement);
    return refuse_other_statement(p) && parse_query(p, &statement->query);
}

bool start_parser(Parser *p, const char *text, size_t length) {
    TRY(lexer_init(&p->lexer, text, length, p->arena, p->err));
    for (unsigned i = 0; i < LOOKAHEAD_TOKENS; i++)
        advance(p);
    return true;
}

void sql_quote_name(const char *name, Buffer *out) {
    buffer_append_text(out, "\"");
    for (; *name; name++) {
        if (*name == '"') buffer_append(out, name, 1);
        buffer_append(out, name, 1);
    }
    buffer_append_text(out, "\"");
}

// A token that could not be read for lack of memory looks like a wrong one to whatever peeks at it.
static bool end_parser(Parser *p, bool ok) {
    if (ok && (at_kind(p, TOKEN_END) || syntax_error(p))) return true;
    if (p->lexer.failed && error_is_transient(&p->lexer.error)) *p->err = p->lexer.error;
    return false;
}

bool sql_parse_name(const char *text, Arena *arena, AstNameList *out, Error *err) {
    Parser parser = {.arena = arena, .err = err}, *p = &parser;
    *out = (AstNameList){0};
    return end_parser(p, start_parser(p, text, strlen(text)) &&
                             parse_qualified_name(p, WORD_RESERVED, out));
}

bool sql_parse_type(const char *text, Arena *arena, AstType **out, Error *err) {
    Parser parser = {.arena = arena, .err = err}, *p = &parser;
    return end_parser(p, start_parser(p, text, strlen(text)) && parse_type_name(p, out));
}

bool sql_parse_expr(const char *text, Arena *arena, AstExpr **out, Error *err) {
    AstStatement none = {.kind = AST_STATEMENT_SHOW};
    Parser parser = {.statement = &none, .arena = arena, .err = err}, *p = &parser;
    return end_parser(p, start_parser(p, text, strlen(text)) && parse_expr(p, out));
}

static bool parse_script(Parser *p, const char *text, size_t length, AstStatementList *out) {
    Arena *arena = p->arena;
    Error *err = p->err;
    *out = (AstStatementList){0};
    TRY(start_parser(p, text, length));
    while (!at_kind(p, TOKEN_END)) {
        if (take(p, ";")) continue;
        const char *start = peek(p, 0)->start;
        AstStatement *statement = p->statement = arena_alloc(arena, sizeof *statement, err);
        TRY(statement && parse_statement(p, statement));
        if (!at_statement_end(p)) return syntax_error(p);
        if (statement->kind == AST_STATEMENT_CREATE_TABLE ||
            statement->kind == AST_STATEMENT_CREATE_VIEW ||
            statement->kind == AST_STATEMENT_EXPLAIN || statement->kind == AST_STATEMENT_PREPARE ||
            statement->kind == AST_STATEMENT_DECLARE) {
            const char *end = at(p, ";") ? peek(p, 0)->start : text + length;
            TRY(statement->text = arena_text(arena, start, (size_t)(end - start), err));
        }
        TRY(ARRAY_PUSH(arena, out, statement, err));
    }
    return true;
}

bool sql_parse(const char *text, size_t length, Arena *arena, AstStatementList *out, Error *err) {
    Parser parser = {.arena = arena, .err = err}, *p = &parser;
    if (end_parser(p, parse_script(p, text, length, out))) return true;
    sql_advise(text, length, arena, err);
    sql_redact_error(text, length, err);
    return false;
}

// Tells the kinds of statement apart by their first words, and reads EXPLAIN, which holds another.
#include "sql/statement/statement.h"

#include <ctype.h>

#include "sql/statement/access.h"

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

static bool at_explain_options(const Parser *p) {
    static const char *const query_starts[] = {"(", "select", "with", "table", "values", NULL};
    return at(p, "(") && !token_is_any(peek(p, 1), query_starts);
}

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

bool parse_statement(Parser *p, AstStatement *statement) {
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
    if (at(p, "show") || at(p, "reset")) return parse_show_or_reset(p, statement);
    if (parser_at_cursor_statement(p)) return parse_cursor_statement(p, statement);
    if (parser_at_transaction(p)) return parse_transaction(p, statement);
    return refuse_other_statement(p) && parse_query(p, &statement->query);
}

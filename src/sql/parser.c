// The parser's entry points.
#include "sql/parser.h"

#include "base/transient.h"
#include "sql/advice.h"
#include "sql/redact.h"
#include "sql/statement/statement.h"

// A token that could not be read for lack of memory looks like a wrong one to whatever peeks at it.
static bool end_parser(Parser *p, bool ok) {
    if (ok && (at_kind(p, TOKEN_END) || syntax_error(p))) return true;
    if (p->lexer.failed && error_is_transient(&p->lexer.error)) *p->err = p->lexer.error;
    return false;
}

bool sql_parse_name(const char *text, Arena *arena, AstNameList *out, Error *err) {
    Parser parser = {.arena = arena, .err = err}, *p = &parser;
    *out = (AstNameList){0};
    return end_parser(p, parser_start(p, text, strlen(text)) &&
                             parse_qualified_name(p, WORD_RESERVED, out));
}

bool sql_parse_type(const char *text, Arena *arena, AstType **out, Error *err) {
    Parser parser = {.arena = arena, .err = err}, *p = &parser;
    return end_parser(p, parser_start(p, text, strlen(text)) && parse_type_name(p, out));
}

bool sql_parse_expr(const char *text, Arena *arena, AstExpr **out, Error *err) {
    AstStatement none = {.kind = AST_STATEMENT_SHOW};
    Parser parser = {.statement = &none, .arena = arena, .err = err}, *p = &parser;
    return end_parser(p, parser_start(p, text, strlen(text)) && parse_expr(p, out));
}

static bool parse_script(Parser *p, const char *text, size_t length, AstStatementList *out) {
    Arena *arena = p->arena;
    Error *err = p->err;
    *out = (AstStatementList){0};
    TRY(parser_start(p, text, length));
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

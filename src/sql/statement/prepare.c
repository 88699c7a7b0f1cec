// PREPARE, EXECUTE, DEALLOCATE and DISCARD.
#include "sql/statement/statement.h"

static bool parse_parameter_types(Parser *p, AstTypeList *out) {
    do {
        AstType *type;
        TRY(parse_type_name(p, &type) && ARRAY_PUSH(p->arena, out, type, p->err));
    } while (take(p, ","));
    return expect(p, ")");
}

bool parse_body(Parser *p, AstStatement *outer) {
    AstStatement *statement = arena_alloc(p->arena, sizeof *statement, p->err);
    TRY(p->statement = outer->body = statement);
    statement->position = here(p);
    statement->kind = AST_STATEMENT_QUERY;
    if (parser_at_change(p)) return parse_change(p, statement);
    if (at(p, "with")) return parse_with_statement(p, statement);
    if (parser_at_description(p)) return parse_description(p, &statement->query);
    return parse_query(p, &statement->query);
}

bool parse_prepare(Parser *p, AstStatement *statement) {
    statement->kind = AST_STATEMENT_PREPARE;
    if (at(p, "transaction") && peek(p, 1)->kind == TOKEN_STRING)
        return unsupported(p, "PREPARE TRANSACTION");
    TRY(parse_name(p, WORD_COLUMN, &statement->prepared));
    if (take(p, "(")) TRY(parse_parameter_types(p, &statement->parameter_types));
    return expect(p, "as") && parse_body(p, statement);
}

bool parse_execution(Parser *p, AstStatement *statement) {
    TRY(parse_name(p, WORD_COLUMN, &statement->executed));
    if (!take(p, "(")) return true;
    do {
        AstExpr *argument;
        TRY(parse_expr(p, &argument) && ARRAY_PUSH(p->arena, &statement->values, argument, p->err));
    } while (take(p, ","));
    return expect(p, ")");
}

bool parse_deallocate(Parser *p, AstStatement *statement) {
    statement->kind = AST_STATEMENT_DEALLOCATE;
    if (!token_ends_statement(peek(p, 1))) take(p, "prepare");
    return take(p, "all") || parse_name(p, WORD_COLUMN, &statement->prepared);
}

bool parse_discard(Parser *p, AstStatement *statement) {
    statement->kind = AST_STATEMENT_DISCARD;
    if (take(p, "plans"))
        statement->discarded = AST_DISCARD_PLANS;
    else if (take(p, "sequences"))
        statement->discarded = AST_DISCARD_SEQUENCES;
    else if (take(p, "temp") || take(p, "temporary"))
        statement->discarded = AST_DISCARD_TEMP;
    else
        return expect(p, "all");
    return true;
}

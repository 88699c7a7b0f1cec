// DESCRIBE, SUMMARIZE and SHOW TABLES.
#include "sql/statement/statement.h"

bool parser_at_description(const Parser *p) {
    if (at_both(p, "show", "tables")) return !token_is(peek(p, 2), ".");
    // A table may have one of these names, and start a join in parentheses.
    const Token *next = peek(p, 1);
    bool is_name = token_is(next, ".") || token_is(next, "as") ||
                   (next->kind == TOKEN_WORD && next->word_class == WORD_FUNCTION);
    return !is_name && (at(p, "desc") || at(p, "describe") || at(p, "summarize"));
}

bool parser_select_from(Parser *p, AstTable *table, AstQuery **out) {
    AstQuery *query = *out = arena_alloc(p->arena, sizeof **out, p->err);
    TRY(query);
    query->kind = AST_QUERY_SELECT;
    query->position = table->position;
    TRY(parser_select_all_columns(p, query) && parser_raise(p, &query->height, table->height));
    return ARRAY_PUSH(p->arena, &query->select.from, table, p->err);
}

static bool parse_subject(Parser *p, AstExpr *call) {
    AstExpr *subquery;
    AstQuery *query;
    TRY(parser_new_expr(p, AST_SUBQUERY, here(p), &subquery));
    if (!take(p, "table") && (parser_at_query(p) || at(p, "("))) {
        TRY(parse_query(p, &query));
    } else {
        AstTable *table;
        TRY(parse_table_reference(p, &table) && parser_select_from(p, table, &query));
    }
    return parser_attach_query(p, subquery, query) && parser_add_argument(p, call, subquery);
}

bool parse_description(Parser *p, AstQuery **out) {
    AstTable *table = arena_alloc(p->arena, sizeof *table, p->err);
    TRY(table);
    *table = (AstTable){.kind = AST_TABLE_FUNCTION, .position = here(p)};
    if (take_both(p, "show", "tables")) {
        TRY(parser_new_call(p, "tarn_tables", table->position, &table->function));
    } else {
        const char *name = at(p, "summarize") ? "tarn_summarize" : "tarn_describe";
        advance(p);
        TRY(parser_new_call(p, name, table->position, &table->function));
        TRY(parse_subject(p, table->function));
    }
    TRY(parser_raise(p, &table->height, table->function->height));
    return parser_select_from(p, table, out);
}

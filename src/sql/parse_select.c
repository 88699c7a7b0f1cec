// One SELECT, from its list to HAVING.
#include "sql/grammar.h"

bool token_ends_select_list(const Token *token) {
    static const char *const enders[] = {
        ")",         ";",      "from",  "into",  "where",  "group", "having", "window", "union",
        "intersect", "except", "order", "limit", "offset", "fetch", "for",    NULL};
    return token->kind == TOKEN_END || token_is_any(token, enders);
}

static bool parse_clause_expr(Parser *p, AstQuery *query, AstExpr **out) {
    return parse_expr(p, out) && parser_raise(p, &query->height, (*out)->height);
}

static bool parse_distinct(Parser *p, AstQuery *query) {
    AstSelect *select = &query->select;
    select->distinct = !take(p, "all") && take(p, "distinct");
    if (!select->distinct || !take(p, "on")) return true;
    TRY(expect(p, "("));
    do {
        AstExpr *key;
        TRY(parse_clause_expr(p, query, &key));
        TRY(ARRAY_PUSH(p->arena, &select->distinct_on, key, p->err));
    } while (take(p, ","));
    return expect(p, ")");
}

static bool parse_item(Parser *p, AstSelectItem *item) {
    int32_t position = here(p);
    if (take(p, "*")) return parser_new_expr(p, AST_STAR, position, &item->expr);
    TRY(parse_select_expr(p, &item->expr));
    bool has_label = take(p, "as") || at_kind(p, TOKEN_QUOTED_NAME) ||
                     (at_kind(p, TOKEN_WORD) && !keyword_needs_as(peek(p, 0)->text));
    return !has_label || parse_name(p, WORD_RESERVED, &item->alias);
}

static bool parse_items(Parser *p, AstQuery *query) {
    if (!query->select.distinct && token_ends_select_list(peek(p, 0))) return true;
    do {
        AstSelectItem item = {0};
        TRY(parse_item(p, &item));
        TRY(parser_raise(p, &query->height, item.expr->height));
        TRY(ARRAY_PUSH(p->arena, &query->select.items, item, p->err));
    } while (take(p, ","));
    return true;
}

static bool parse_from(Parser *p, AstQuery *query) {
    AstTableList *from = &query->select.from;
    uint32_t joined_height = 0;
    do {
        AstTable *table;
        TRY(parse_table_reference(p, &table));
        joined_height = MAX(joined_height, table->height) + (from->count > 0 ? 1 : 0);
        TRY(parser_raise(p, &query->height, joined_height));
        TRY(ARRAY_PUSH(p->arena, from, table, p->err));
    } while (take(p, ","));
    return true;
}

static bool add_group_key(Parser *p, AstExpr *key, AstExprList *keys) {
    if (key->kind != AST_ROW) return ARRAY_PUSH(p->arena, keys, key, p->err);
    for (uint32_t i = 0; i < key->args.count; i++)
        TRY(add_group_key(p, key->args.items[i], keys));
    return true;
}

static bool parse_group_key(Parser *p, AstQuery *query) {
    if (at_both(p, "rollup", "(")) return unsupported(p, "ROLLUP");
    if (at_both(p, "cube", "(")) return unsupported(p, "CUBE");
    if (at_both(p, "grouping", "sets")) return unsupported(p, "GROUPING SETS");
    if (take_both(p, "(", ")")) return true;
    bool is_one_value = at(p, "row");
    AstExpr *key;
    TRY(parse_clause_expr(p, query, &key));
    AstExprList *keys = &query->select.group_by;
    return is_one_value ? ARRAY_PUSH(p->arena, keys, key, p->err) : add_group_key(p, key, keys);
}

static bool parse_group_by(Parser *p, AstQuery *query) {
    TRY(expect(p, "by"));
    query->select.grouped = true;
    if (at(p, "all") && token_ends_select_list(peek(p, 1))) return unsupported(p, "GROUP BY ALL");
    if (!take(p, "all")) take(p, "distinct"); // They differ only among grouping sets.
    do {
        TRY(parse_group_key(p, query));
    } while (take(p, ","));
    return true;
}

bool parse_select(Parser *p, AstQuery *query) {
    TRY(expect(p, "select") && parse_distinct(p, query) && parse_items(p, query));
    if (at(p, "into")) return unsupported(p, "SELECT INTO");
    if (take(p, "from")) TRY(parse_from(p, query));
    if (take(p, "where")) TRY(parse_clause_expr(p, query, &query->select.where));
    if (take(p, "group")) TRY(parse_group_by(p, query));
    if (take(p, "having")) TRY(parse_clause_expr(p, query, &query->select.having));
    return !at(p, "window") || unsupported(p, "the WINDOW clause");
}

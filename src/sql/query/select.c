// One SELECT, from its list to QUALIFY.
#include "sql/statement/statement.h"

bool parser_at_qualify(const Parser *p) {
    static const char *const follow_alias[] = {",",    "on",    "using",   "join",        "inner",
                                               "full", "cross", "natural", "tablesample", NULL};
    const Token *next = peek(p, 1), *second = peek(p, 2), *third = peek(p, 3);
    if (!at(p, "qualify") || token_ends_list(next) || token_is_any(next, follow_alias))
        return false;
    if (token_is(next, "left") || token_is(next, "right")) return token_is(second, "(");
    bool names_columns =
        token_is(next, "(") && token_is_name(second, WORD_COLUMN) && token_is_comma_or_close(third);
    return !names_columns;
}

// ---- What follows a star

static bool parse_column(Parser *p, AstExpr **out) {
    TRY(parser_new_expr(p, AST_COLUMN, here(p), out));
    return parse_qualified_name(p, WORD_COLUMN, &(*out)->names);
}

static bool parse_exclusion(Parser *p, AstExpr *star) {
    AstExpr *column;
    TRY(parse_column(p, &column));
    return ARRAY_PUSH(p->arena, &star->star_options->exclude, column, p->err);
}

static bool parse_replacement(Parser *p, AstExpr *star) {
    AstReplacement replacement;
    TRY(parse_expr_under(p, &star->height, &replacement.expr) && expect(p, "as"));
    TRY(parse_name(p, WORD_RESERVED, &replacement.column));
    return ARRAY_PUSH(p->arena, &star->star_options->replace, replacement, p->err);
}

static bool parse_renaming(Parser *p, AstExpr *star) {
    AstRenaming renaming;
    TRY(parse_column(p, &renaming.column) && expect(p, "as"));
    TRY(parse_name(p, WORD_RESERVED, &renaming.name));
    return ARRAY_PUSH(p->arena, &star->star_options->rename, renaming, p->err);
}

// `keyword item` or `keyword (item, ...)`, if it is there. A keyword alone is a label.
static bool parse_star_option(Parser *p, const char *keyword,
                              bool (*parse_one)(Parser *p, AstExpr *star), AstExpr *star) {
    if (token_ends_item(peek(p, 1)) || !take(p, keyword)) return true;
    if (!star->star_options)
        star->star_options = arena_alloc(p->arena, sizeof *star->star_options, p->err);
    TRY(star->star_options);
    if (!take(p, "(")) return parse_one(p, star);
    do {
        TRY(parse_one(p, star));
    } while (take_comma(p));
    return expect(p, ")");
}

// Unlike the set operation, it has a name in its parentheses.
static bool at_except_columns(const Parser *p) {
    const Token *after = peek(p, 3);
    return at_both(p, "except", "(") && token_is_name(peek(p, 2), WORD_COLUMN) &&
           (token_is_comma_or_close(after) || token_is(after, "."));
}

static bool parse_star_options(Parser *p, AstExpr *star) {
    const char *exclude = at_except_columns(p) ? "except" : "exclude";
    return parse_star_option(p, exclude, parse_exclusion, star) &&
           parse_star_option(p, "replace", parse_replacement, star) &&
           parse_star_option(p, "rename", parse_renaming, star);
}

// Makes `* [NOT] LIKE 'pattern'` into COLUMNS(*, lambda name: name [NOT] LIKE 'pattern').
static bool parse_star_pattern(Parser *p, AstExpr **star) {
    bool negated = at(p, "not");
    const Token *matcher = peek(p, negated);
    if (token_is(matcher, "glob") || token_is(matcher, "similar"))
        return unsupported(p, "GLOB or SIMILAR TO after *");
    bool ignores_case = token_is(matcher, "ilike");
    if (!ignores_case && !token_is(matcher, "like")) return true;
    if (peek(p, negated + 1)->kind != TOKEN_STRING) return true;
    int32_t position = here(p);
    if (negated) advance(p);
    advance(p);

    AstExpr *test;
    AstExpr *pattern;
    TRY(parser_new_column(p, fixed_name("name", position), position, &test));
    AstNameList parameters = test->names;
    TRY(parser_wrap(p, AST_OPERATOR, position, &test));
    static const char *const operators[2][2] = {{"~~", "~~*"}, {"!~~", "!~~*"}};
    test->text = operators[negated][ignores_case];
    TRY(parse_operand(p, &pattern) && parser_add_argument(p, test, pattern));
    TRY(parser_wrap(p, AST_LAMBDA, position, &test));
    test->names = parameters;
    return parser_wrap_in_call(p, "columns", (*star)->position, star) &&
           parser_add_argument(p, *star, test);
}

bool parse_star(Parser *p, AstExpr **out) {
    return parser_new_expr(p, AST_STAR, here(p), out) && expect(p, "*") &&
           parse_star_options(p, *out);
}

// ---- The select list

bool parse_prefix_alias(Parser *p, AstName *out) {
    if (!token_is_name(peek(p, 0), WORD_COLUMN) || !token_is(peek(p, 1), ":")) return true;
    return parse_name(p, WORD_COLUMN, out) && expect(p, ":");
}

static bool parse_distinct(Parser *p, AstQuery *query) {
    AstSelect *select = &query->select;
    select->distinct = !take(p, "all") && take(p, "distinct");
    if (!select->distinct || !take(p, "on")) return true;
    return expect(p, "(") && parse_exprs_under(p, &query->height, &select->distinct_on) &&
           expect(p, ")");
}

static bool at_bare_label(const Parser *p) {
    if (at_kind(p, TOKEN_QUOTED_NAME)) return true;
    return at_kind(p, TOKEN_WORD) && !keyword_needs_as(peek(p, 0)->text) && !parser_at_qualify(p);
}

static bool parse_item(Parser *p, AstSelectItem *item) {
    if (at(p, "*")) return parse_star(p, &item->expr) && parse_star_pattern(p, &item->expr);
    TRY(parse_prefix_alias(p, &item->alias));
    if (item->alias.text) return parse_expr(p, &item->expr);
    TRY(parse_select_expr(p, &item->expr));
    if (item->expr->kind == AST_STAR) TRY(parse_star_options(p, item->expr));
    bool has_label = take(p, "as") || at_bare_label(p);
    return !has_label || parse_name(p, WORD_RESERVED, &item->alias);
}

bool parse_select_items(Parser *p, uint16_t *height, AstSelectList *out) {
    do {
        AstSelectItem item = {0};
        TRY(parse_item(p, &item));
        TRY(parser_raise(p, height, item.expr->height));
        TRY(ARRAY_PUSH(p->arena, out, item, p->err));
    } while (take_comma(p));
    return true;
}

static bool parse_select_list(Parser *p, AstQuery *query) {
    TRY(expect(p, "select") && parse_distinct(p, query));
    if (!query->select.distinct && token_ends_list(peek(p, 0))) return true;
    return parse_select_items(p, &query->height, &query->select.items);
}

bool parser_select_all_columns(Parser *p, AstQuery *query) {
    AstSelectItem star = {0};
    TRY(parser_new_expr(p, AST_STAR, query->position, &star.expr));
    return ARRAY_PUSH(p->arena, &query->select.items, star, p->err);
}

bool parser_select_table(Parser *p, AstTable *table, AstQuery *query) {
    TRY(parser_select_all_columns(p, query) && parser_raise(p, &query->height, table->height));
    return ARRAY_PUSH(p->arena, &query->select.from, table, p->err);
}

bool parser_select_from(Parser *p, AstTable *table, AstQuery **out) {
    AstQuery *query = *out = arena_alloc(p->arena, sizeof **out, p->err);
    TRY(query);
    query->kind = AST_QUERY_SELECT;
    query->position = table->position;
    return parser_select_table(p, table, query);
}

// ---- GROUP BY

static bool at_grouping_sets(const Parser *p) {
    return at_both(p, "rollup", "(") || at_both(p, "cube", "(") || at_both(p, "grouping", "sets");
}

static bool parse_group_element(Parser *p, AstExpr **out);

static bool parse_grouping_sets(Parser *p, AstExpr **out) {
    if (!at(p, "grouping")) {
        TRY(parser_new_expr(p, at(p, "cube") ? AST_CUBE : AST_ROLLUP, here(p), out));
        advance(p);
        return expect(p, "(") && parse_arguments(p, *out) && expect(p, ")");
    }
    TRY(parser_new_expr(p, AST_GROUPING_SETS, here(p), out));
    TRY(take_both(p, "grouping", "sets") && expect(p, "(") && parser_enter(p));
    do {
        AstExpr *element;
        TRY(parse_group_element(p, &element) && parser_add_argument(p, *out, element));
    } while (take_comma(p));
    parser_leave(p);
    return expect(p, ")");
}

static bool parse_group_element(Parser *p, AstExpr **out) {
    int32_t position = here(p);
    if (take_both(p, "(", ")")) return parser_new_expr(p, AST_ROW, position, out);
    return at_grouping_sets(p) ? parse_grouping_sets(p, out) : parse_expr(p, out);
}

static bool add_group_key(Parser *p, AstExpr *key, AstExprList *keys) {
    if (key->kind != AST_ROW) return ARRAY_PUSH(p->arena, keys, key, p->err);
    for (uint32_t i = 0; i < key->args.count; i++)
        TRY(add_group_key(p, key->args.items[i], keys));
    return true;
}

static bool parse_group_key(Parser *p, AstQuery *query) {
    bool is_one_value = at(p, "row");
    AstExpr *key;
    TRY(parse_group_element(p, &key) && parser_raise(p, &query->height, key->height));
    AstExprList *keys = &query->select.group_by;
    return is_one_value ? ARRAY_PUSH(p->arena, keys, key, p->err) : add_group_key(p, key, keys);
}

static bool parse_group_by(Parser *p, AstQuery *query) {
    AstSelect *select = &query->select;
    TRY(expect(p, "by"));
    select->grouped = true;
    if (take(p, "all")) {
        select->group_by_all =
            token_ends_list(peek(p, 0)) || parser_at_qualify(p) || at(p, "using");
        if (select->group_by_all) return true;
    } else {
        select->group_distinct = take(p, "distinct");
    }
    do {
        TRY(parse_group_key(p, query));
    } while (take_comma(p));
    return true;
}

// ---- The whole

bool parse_from_list(Parser *p, uint16_t *height, AstTableList *from) {
    uint32_t joined_height = 0;
    do {
        AstTable *table;
        TRY(parse_table_reference(p, &table));
        joined_height = MAX(joined_height, table->height) + (from->count > 0 ? 1 : 0);
        TRY(parser_raise(p, height, joined_height));
        TRY(ARRAY_PUSH(p->arena, from, table, p->err));
    } while (take_comma(p));
    return true;
}

// In either order.
static bool parse_list_and_from(Parser *p, AstQuery *query) {
    if (take(p, "from")) {
        TRY(parse_from_list(p, &query->height, &query->select.from));
        return at(p, "select") ? parse_select_list(p, query) : parser_select_all_columns(p, query);
    }
    TRY(parse_select_list(p, query));
    if (at(p, "into")) TRY(parse_select_into(p, query));
    return !take(p, "from") || parse_from_list(p, &query->height, &query->select.from);
}

static bool parse_using_sample(Parser *p, AstQuery *query) {
    AstTableList from = query->select.from;
    if (from.count == 0 || !take_both(p, "using", "sample")) return true;
    return parse_sample(p, &query->height, &from.items[from.count - 1]->from_sample);
}

bool parse_select(Parser *p, AstQuery *query) {
    AstSelect *select = &query->select;
    TRY(parse_list_and_from(p, query));
    if (take(p, "where")) TRY(parse_expr_under(p, &query->height, &select->where));
    if (take(p, "group")) TRY(parse_group_by(p, query));
    if (take(p, "having")) TRY(parse_expr_under(p, &query->height, &select->having));
    if (take(p, "window")) TRY(parse_window_clause(p, query));
    if (take(p, "qualify")) TRY(parse_expr_under(p, &query->height, &select->qualify));
    return parse_using_sample(p, query);
}

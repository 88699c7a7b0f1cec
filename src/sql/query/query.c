// The outside of a query: WITH, set operations, ORDER BY and limits. Also VALUES and TABLE.
#include "sql/statement/statement.h"

static bool new_query(Parser *p, AstQueryKind kind, AstQuery **out) {
    if (p->statement) p->statement->holds_query = true;
    *out = arena_alloc(p->arena, sizeof **out, p->err);
    TRY(*out);
    (*out)->kind = kind;
    (*out)->position = here(p);
    (*out)->height = 1;
    return true;
}

static bool fail_repeated(Parser *p, int32_t position, const char *clause) {
    return FAIL_AT(p->err, position, SQLSTATE_SYNTAX_ERROR, "multiple %s clauses not allowed",
                   clause);
}

// ---- Terms and set operations

bool parse_values(Parser *p, AstQuery **out) {
    TRY(new_query(p, AST_QUERY_VALUES, out));
    do {
        advance(p);
        AstExpr *row;
        TRY(parser_new_expr(p, AST_ROW, here(p), &row));
        TRY(expect(p, "(") && parse_arguments(p, row) && expect(p, ")"));
        TRY(parser_raise(p, &(*out)->height, row->height));
        TRY(ARRAY_PUSH(p->arena, &(*out)->rows, row, p->err));
    } while (at_both(p, ",", "("));
    return true;
}

static bool parse_whole_table(Parser *p, AstQuery *query) {
    AstTable *table;
    return expect(p, "table") && parse_table_name(p, &table) &&
           parser_select_table(p, table, query);
}

static bool parse_term(Parser *p, AstQuery **out) {
    if (at(p, "(")) return parse_parenthesised_query(p, out);
    if (at(p, "values")) return parse_values(p, out) && (!take_comma(p) || syntax_error(p));
    TRY(new_query(p, AST_QUERY_SELECT, out));
    if (parser_at_pivot_query(p)) return parse_pivot_query(p, *out);
    return at(p, "table") ? parse_whole_table(p, *out) : parse_select(p, *out);
}

static bool parse_intersections(Parser *p, AstQuery **query);

static bool add_operand(Parser *p, AstQuery *parent, AstQuery *operand) {
    TRY(parser_raise(p, &parent->height, operand->height));
    return ARRAY_PUSH(p->arena, &parent->set.operands, operand, p->err);
}

static bool continues_chain(const AstQuery *left, const AstSetOperation *set) {
    bool has_clauses = left->with.count || left->order_by.count || left->limit || left->offset;
    return left->kind == AST_QUERY_SET && !has_clauses && left->set.kind == set->kind &&
           left->set.all == set->all && left->set.by_name == set->by_name;
}

static bool parse_set_operation(Parser *p, AstSetKind kind, AstQuery **query) {
    int32_t position = here(p);
    advance(p);
    AstSetOperation set = {.kind = kind, .all = !take(p, "distinct") && take(p, "all")};
    set.by_name = kind == AST_UNION && take_both(p, "by", "name");
    AstQuery *left = *query, *right;
    if (!continues_chain(left, &set)) {
        TRY(new_query(p, AST_QUERY_SET, query));
        (*query)->position = position;
        (*query)->set = set;
        TRY(add_operand(p, *query, left));
    }
    TRY(parse_term(p, &right));
    if (kind != AST_INTERSECT) TRY(parse_intersections(p, &right));
    return add_operand(p, *query, right);
}

static bool parse_intersections(Parser *p, AstQuery **query) {
    while (at(p, "intersect"))
        TRY(parse_set_operation(p, AST_INTERSECT, query));
    return true;
}

static bool parse_set_operations(Parser *p, AstQuery **query) {
    TRY(parse_intersections(p, query));
    while (at(p, "union") || at(p, "except"))
        TRY(parse_set_operation(p, at(p, "union") ? AST_UNION : AST_EXCEPT, query));
    return true;
}

// ---- ORDER BY and limits

static void take_nulls_place(Parser *p, AstSortKey *key) {
    if (take_both(p, "nulls", "first"))
        key->nulls = AST_NULLS_FIRST;
    else if (take_both(p, "nulls", "last"))
        key->nulls = AST_NULLS_LAST;
}

void take_sort_direction(Parser *p, AstSortKey *key) {
    key->descending = !take(p, "asc") && take(p, "desc");
    take_nulls_place(p, key);
}

static bool parse_direction(Parser *p, AstSortKey *key) {
    if (!take(p, "using")) {
        take_sort_direction(p, key);
        return true;
    }
    if (!at_kind(p, TOKEN_OPERATOR) && !at(p, "operator")) return syntax_error(p);
    key->descending = take(p, ">");
    if (!key->descending && !take(p, "<"))
        return unsupported(p, "ORDER BY USING an operator other than < or >");
    take_nulls_place(p, key);
    return true;
}

bool parse_order_by(Parser *p, AstSortList *out, uint16_t *height) {
    if (!take(p, "order")) return true;
    TRY(expect(p, "by"));
    if (out->count > 0) return fail_repeated(p, here(p), "ORDER BY");
    do {
        AstSortKey key = {0};
        TRY(parse_expr_under(p, height, &key.expr) && parse_direction(p, &key));
        TRY(ARRAY_PUSH(p->arena, out, key, p->err));
    } while (take_comma(p));
    return true;
}

static bool parse_query_order(Parser *p, AstQuery *query) {
    bool by_all = at_both(p, "order", "by") && token_is(peek(p, 2), "all");
    if (!by_all || query->order_by.count > 0)
        return parse_order_by(p, &query->order_by, &query->height);
    take_both(p, "order", "by");
    query->order_by_all = true;
    AstSortKey key = {0};
    TRY(parser_new_expr(p, AST_STAR, here(p), &key.expr));
    TRY(expect(p, "all") && parse_direction(p, &key));
    return ARRAY_PUSH(p->arena, &query->order_by, key, p->err);
}

static bool take_rows(Parser *p) {
    return take(p, "row") || take(p, "rows");
}

static bool parse_fetch(Parser *p, AstQuery *query) {
    TRY(take(p, "first") || expect(p, "next"));
    if (query->limit) return fail_repeated(p, here(p), "LIMIT");
    bool has_count = !(at(p, "row") || at(p, "rows"));
    TRY(has_count ? parse_restricted_expr(p, &query->limit)
                  : parser_new_literal(p, AST_INTEGER, here(p), "1", &query->limit));
    if (!take_rows(p)) return syntax_error(p);
    query->with_ties = take(p, "with");
    TRY(expect(p, query->with_ties ? "ties" : "only"));
    if (!query->with_ties || query->order_by.count > 0) return true;
    return FAIL(p->err, SQLSTATE_SYNTAX_ERROR,
                "WITH TIES cannot be specified without ORDER BY clause");
}

static bool parse_limit(Parser *p, AstQuery *query) {
    int32_t position = here(p);
    if (take(p, "fetch")) return parse_fetch(p, query);
    advance(p);
    if (query->limit) return fail_repeated(p, here(p), "LIMIT");
    TRY(take(p, "all") ? parser_new_expr(p, AST_NULL, position, &query->limit)
                       : parse_expr(p, &query->limit));
    if (!at(p, ",")) return true;
    error_set(p->err, position, SQLSTATE_SYNTAX_ERROR, "LIMIT #,# syntax is not supported");
    error_hint(p->err, "Write LIMIT count OFFSET start.");
    return false;
}

static bool parse_offset(Parser *p, AstQuery *query) {
    advance(p);
    if (query->offset) return fail_repeated(p, here(p), "OFFSET");
    TRY(parse_expr(p, &query->offset));
    take_rows(p);
    return true;
}

// A limit and an offset may come in either order.
static bool parse_limits(Parser *p, AstQuery *query) {
    bool offset_first = at(p, "offset");
    if (offset_first) TRY(parse_offset(p, query));
    if (at(p, "limit") || at(p, "fetch")) TRY(parse_limit(p, query));
    if (!offset_first && at(p, "offset")) TRY(parse_offset(p, query));
    if (query->limit) TRY(parser_raise(p, &query->height, query->limit->height));
    return !query->offset || parser_raise(p, &query->height, query->offset->height);
}

static bool parse_locking(Parser *p) {
    static const char *const strengths[] = {"update", "share", "no", "key", NULL};
    if (at(p, "for") && token_is_any(peek(p, 1), strengths))
        return unsupported(p, "row locking (FOR UPDATE, FOR SHARE)");
    return !take(p, "for") || (expect(p, "read") && expect(p, "only"));
}

bool parser_at_query_tail(const Parser *p) {
    static const char *const words[] = {"union",  "intersect", "except", "order", "limit",
                                        "offset", "fetch",     "for",    NULL};
    return token_is_any(peek(p, 0), words);
}

bool parse_query_tail(Parser *p, AstQuery **query) {
    TRY(parse_set_operations(p, query));
    TRY(parse_query_order(p, *query));
    return parse_locking(p) && parse_limits(p, *query) && parse_locking(p);
}

// ---- WITH

static bool refuse_modification(Parser *p) {
    return !parser_at_change(p) || unsupported(p, "a change to a table within a query");
}

static bool parse_cte(Parser *p, AstCte *cte) {
    TRY(parse_name(p, WORD_COLUMN, &cte->name));
    if (at(p, "(")) TRY(parse_name_list(p, &cte->columns));
    TRY(expect(p, "as"));
    if (take(p, "not")) {
        TRY(expect(p, "materialized"));
        cte->materialize = AST_MATERIALIZE_NEVER;
    } else if (take(p, "materialized")) {
        cte->materialize = AST_MATERIALIZE_ALWAYS;
    }
    TRY(expect(p, "(") && refuse_modification(p));
    TRY(parse_query(p, &cte->query) && expect(p, ")"));
    return parse_search_and_cycle(p, cte);
}

typedef struct WithClause {
    int32_t position;
    bool recursive;
    AstCteList ctes;
} WithClause;

static bool parse_with_clause(Parser *p, WithClause *out) {
    *out = (WithClause){.position = here(p)};
    advance(p);
    out->recursive = token_is_name(peek(p, 1), WORD_COLUMN) && take(p, "recursive");
    do {
        AstCte cte = {0};
        TRY(parse_cte(p, &cte) && ARRAY_PUSH(p->arena, &out->ctes, cte, p->err));
    } while (take_comma(p));
    return true;
}

static bool parse_query_after_with(Parser *p, const WithClause *with, AstQuery **out) {
    TRY(refuse_modification(p) && parse_term(p, out) && parse_query_tail(p, out));
    AstQuery *query = *out;
    if (query->with.count > 0) return fail_repeated(p, with->position, "WITH");
    query->with = with->ctes;
    query->recursive = with->recursive;
    for (uint32_t i = 0; i < with->ctes.count; i++)
        TRY(parser_raise(p, &query->height, with->ctes.items[i].query->height));
    return true;
}

static bool parse_with_query(Parser *p, AstQuery **out) {
    WithClause with;
    return parse_with_clause(p, &with) && parse_query_after_with(p, &with, out);
}

bool parse_with_statement(Parser *p, AstStatement *statement) {
    WithClause with;
    TRY(parse_with_clause(p, &with));
    if (!parser_at_change(p)) return parse_query_after_with(p, &with, &statement->query);
    statement->with = with.ctes;
    statement->recursive = with.recursive;
    return parse_change(p, statement);
}

bool parser_at_query(const Parser *p) {
    return at(p, "select") || at(p, "from") || at(p, "with") || at(p, "table") ||
           at_both(p, "values", "(") || parser_at_pivot_query(p);
}

bool parse_query(Parser *p, AstQuery **out) {
    TRY(parser_enter(p));
    TRY(at(p, "with") ? parse_with_query(p, out) : parse_term(p, out) && parse_query_tail(p, out));
    parser_leave(p);
    return true;
}

bool parse_parenthesised_query(Parser *p, AstQuery **out) {
    return expect(p, "(") && parse_query(p, out) && expect(p, ")");
}

// INSERT, UPDATE, DELETE and MERGE.
#include "sql/statement/statement.h"

// DEFAULT gives NULL.
static bool parse_value_or_default(Parser *p, AstExpr **out) {
    *out = NULL;
    return take(p, "default") || parse_expr(p, out);
}

static bool parse_row(Parser *p, AstExpr **row, bool *has_default) {
    TRY(parser_new_expr(p, AST_ROW, here(p), row) && expect(p, "("));
    do {
        AstExpr *value;
        TRY(parse_value_or_default(p, &value));
        *has_default |= !value;
        TRY(value ? parser_add_argument(p, *row, value)
                  : ARRAY_PUSH(p->arena, &(*row)->args, value, p->err));
    } while (take_comma(p));
    return expect(p, ")");
}

// A VALUES list with more after it is a query like any other.
static bool parse_rows(Parser *p, AstStatement *statement) {
    AstQuery values = {.kind = AST_QUERY_VALUES, .position = here(p)};
    bool has_default = false;
    advance(p);
    do {
        AstExpr *row;
        TRY(parse_row(p, &row, &has_default) && parser_raise(p, &values.height, row->height));
        TRY(ARRAY_PUSH(p->arena, &values.rows, row, p->err));
    } while (take_comma(p));
    if (!parser_at_query_tail(p)) {
        statement->rows = values.rows;
        return true;
    }
    if (has_default)
        return FAIL_AT(p->err, values.position, SQLSTATE_SYNTAX_ERROR,
                       "DEFAULT is not allowed in this context");
    TRY(statement->query = arena_copy(p->arena, &values, sizeof values, p->err));
    return parse_query_tail(p, &statement->query);
}

static bool parse_inserted(Parser *p, AstStatement *statement) {
    if (at(p, "overriding")) return unsupported(p, "OVERRIDING");
    if (statement->by_name) return parse_query(p, &statement->query);
    if (statement->names.count == 0 && take_both(p, "default", "values")) {
        AstExpr *row;
        TRY(parser_new_expr(p, AST_ROW, here(p), &row));
        return ARRAY_PUSH(p->arena, &statement->rows, row, p->err);
    }
    return at(p, "values") ? parse_rows(p, statement) : parse_query(p, &statement->query);
}

static bool parse_insert(Parser *p, AstStatement *statement) {
    statement->kind = AST_STATEMENT_INSERT;
    if (at(p, "or")) return unsupported(p, "INSERT OR REPLACE and INSERT OR IGNORE");
    TRY(expect(p, "into") && parse_table_name(p, &statement->target));
    if (take(p, "as")) TRY(parse_name(p, WORD_COLUMN, &statement->target->alias));
    statement->by_name = !take_both(p, "by", "position") && take_both(p, "by", "name");
    bool has_names = at(p, "(") && token_is_name(peek(p, 1), WORD_COLUMN) &&
                     !(token_is(peek(p, 1), "values") && token_is(peek(p, 2), "("));
    if (has_names && !statement->by_name) TRY(parse_name_list(p, &statement->names));
    TRY(parse_inserted(p, statement));
    return !at_both(p, "on", "conflict") || unsupported(p, "ON CONFLICT");
}

static bool parse_aliased_target(Parser *p, AstStatement *statement) {
    TRY(parse_table_name(p, &statement->target));
    bool has_alias = take(p, "as") || (token_is_name(peek(p, 0), WORD_COLUMN) && !at(p, "set"));
    return !has_alias || parse_name(p, WORD_COLUMN, &statement->target->alias);
}

static bool parse_sources(Parser *p, const char *keyword, AstStatement *statement) {
    uint16_t height = 0;
    if (take(p, keyword)) TRY(parse_from_list(p, &height, &statement->from));
    if (!take(p, "where")) return true;
    if (at_both(p, "current", "of")) return unsupported(p, "WHERE CURRENT OF");
    return parse_expr(p, &statement->where);
}

// ---- SET

// (SELECT name FROM (query) AS row(names)), for the name at `index`.
static bool select_field(Parser *p, AstQuery *query, AstNameList names, uint32_t index,
                         AstExpr **out) {
    AstTable *table;
    AstQuery *select;
    TRY(parser_new_table(p, AST_TABLE_SUBQUERY, query->position, &table));
    table->query = query;
    table->alias = fixed_name("row", query->position);
    table->column_aliases = names;
    TRY(parser_raise(p, &table->height, query->height) && parser_select_from(p, table, &select));
    AstExpr **item = &select->select.items.items[0].expr;
    TRY(parser_new_column(p, names.items[index], query->position, item));
    return parser_new_expr(p, AST_SUBQUERY, query->position, out) &&
           parser_attach_query(p, *out, select);
}

// False if only binding can tell.
static bool has_other_width(const AstQuery *query, uint32_t width) {
    if (query->kind != AST_QUERY_SELECT) return false;
    for (uint32_t i = 0; i < query->select.items.count; i++)
        if (query->select.items.items[i].expr->kind == AST_STAR) return false;
    return query->select.items.count != width;
}

static bool parse_assigned_row(Parser *p, AstNameList names, AstExprList *values) {
    int32_t position = here(p);
    AstExpr *row = NULL;
    AstQuery *query = NULL;
    bool has_default = false;
    static const char *const query_starts[] = {"select", "with", "values", "table", "from", NULL};
    if (!take(p, "row") && token_is_any(peek(p, 1), query_starts))
        TRY(parse_parenthesised_query(p, &query));
    else
        TRY(parse_row(p, &row, &has_default));
    if (row ? row->args.count != names.count : query && has_other_width(query, names.count))
        return FAIL_AT(p->err, position, SQLSTATE_SYNTAX_ERROR,
                       "number of columns does not match number of values");
    for (uint32_t i = 0; i < names.count; i++) {
        AstExpr *value = row ? row->args.items[i] : NULL;
        if (query) TRY(select_field(p, query, names, i, &value));
        TRY(ARRAY_PUSH(p->arena, values, value, p->err));
    }
    return true;
}

static bool parse_assignment(Parser *p, AstNameList *names, AstExprList *values) {
    if (at(p, "(")) {
        AstNameList row = {0};
        TRY(parse_name_list(p, &row) && expect(p, "=") && parse_assigned_row(p, row, values));
        for (uint32_t i = 0; i < row.count; i++)
            TRY(ARRAY_PUSH(p->arena, names, row.items[i], p->err));
        return true;
    }
    AstExpr *value;
    TRY(parse_name_onto(p, WORD_COLUMN, names));
    if (at(p, "[") || at(p, ".")) return unsupported(p, "assignment to a part of a column");
    TRY(expect(p, "=") && parse_value_or_default(p, &value));
    return ARRAY_PUSH(p->arena, values, value, p->err);
}

static bool parse_assignments(Parser *p, AstNameList *names, AstExprList *values) {
    TRY(expect(p, "set"));
    do {
        TRY(parse_assignment(p, names, values));
    } while (take_comma(p));
    return true;
}

// ---- MERGE

static bool parse_merge_match(Parser *p, AstMergeClause *clause) {
    clause->match = take(p, "not") ? AST_MERGE_NOT_MATCHED : AST_MERGE_MATCHED;
    TRY(expect(p, "matched"));
    if (clause->match == AST_MERGE_NOT_MATCHED && !take_both(p, "by", "target") &&
        take_both(p, "by", "source"))
        clause->match = AST_MERGE_NOT_MATCHED_BY_SOURCE;
    return !take(p, "and") || parse_expr(p, &clause->condition);
}

static bool parse_merge_insert(Parser *p, AstMergeClause *clause) {
    clause->action = AST_MERGE_INSERT;
    TRY(expect(p, "insert"));
    if (take_both(p, "default", "values")) return true;
    if (at(p, "(")) TRY(parse_name_list(p, &clause->names));
    AstExpr *row;
    bool has_default = false;
    TRY(expect(p, "values") && parse_row(p, &row, &has_default));
    clause->values = row->args;
    return true;
}

static bool parse_merge_action(Parser *p, AstMergeClause *clause) {
    if (take_both(p, "do", "nothing")) return true;
    if (clause->match == AST_MERGE_NOT_MATCHED) return parse_merge_insert(p, clause);
    clause->action = at(p, "delete") ? AST_MERGE_DELETE : AST_MERGE_UPDATE;
    return take(p, "delete") ||
           (expect(p, "update") && parse_assignments(p, &clause->names, &clause->values));
}

static bool parse_merge(Parser *p, AstStatement *statement) {
    statement->kind = AST_STATEMENT_MERGE;
    AstTable *source;
    TRY(expect(p, "into") && parse_aliased_target(p, statement) && expect(p, "using"));
    TRY(parse_table_reference(p, &source) &&
        ARRAY_PUSH(p->arena, &statement->from, source, p->err));
    TRY(expect(p, "on") && parse_expr(p, &statement->where));
    bool takes_all[AST_MERGE_NOT_MATCHED_BY_SOURCE + 1] = {0};
    do {
        AstMergeClause clause = {.position = here(p)};
        TRY(expect(p, "when") && parse_merge_match(p, &clause));
        TRY(expect(p, "then") && parse_merge_action(p, &clause));
        if (takes_all[clause.match])
            return FAIL_AT(p->err, clause.position, SQLSTATE_SYNTAX_ERROR,
                           "unreachable WHEN clause specified after unconditional WHEN clause");
        takes_all[clause.match] = !clause.condition;
        TRY(ARRAY_PUSH(p->arena, &statement->merge_clauses, clause, p->err));
    } while (at(p, "when"));
    return true;
}

// ---- Any change

bool parser_at_change(const Parser *p) {
    return at(p, "insert") || at(p, "update") || at(p, "delete") || at(p, "merge");
}

bool parse_change(Parser *p, AstStatement *statement) {
    if (take(p, "insert")) {
        TRY(parse_insert(p, statement));
    } else if (take(p, "update")) {
        statement->kind = AST_STATEMENT_UPDATE;
        TRY(parse_aliased_target(p, statement));
        TRY(parse_assignments(p, &statement->names, &statement->values));
        TRY(parse_sources(p, "from", statement));
    } else if (take(p, "delete")) {
        statement->kind = AST_STATEMENT_DELETE;
        TRY(expect(p, "from") && parse_aliased_target(p, statement));
        TRY(parse_sources(p, "using", statement));
    } else {
        TRY(expect(p, "merge") && parse_merge(p, statement));
    }
    uint16_t height = 0;
    return !take(p, "returning") || parse_select_items(p, &height, &statement->returning);
}

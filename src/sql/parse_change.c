// INSERT, UPDATE and DELETE.
#include "sql/parse_statement.h"

static bool refuse_returning(Parser *p) {
    return !at(p, "returning") || unsupported(p, "RETURNING");
}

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

bool parse_insert(Parser *p, AstStatement *statement) {
    statement->kind = AST_STATEMENT_INSERT;
    if (at(p, "or")) return unsupported(p, "INSERT OR REPLACE and INSERT OR IGNORE");
    TRY(expect(p, "into") && parse_table_name(p, &statement->target));
    if (take(p, "as")) TRY(parse_name(p, WORD_COLUMN, &statement->target->alias));
    statement->by_name = !take_both(p, "by", "position") && take_both(p, "by", "name");
    bool has_names = at(p, "(") && token_is_name(peek(p, 1), WORD_COLUMN) &&
                     !(token_is(peek(p, 1), "values") && token_is(peek(p, 2), "("));
    if (has_names && !statement->by_name) TRY(parse_name_list(p, &statement->names));
    TRY(parse_inserted(p, statement));
    return at_both(p, "on", "conflict") ? unsupported(p, "ON CONFLICT") : refuse_returning(p);
}

static bool parse_aliased_target(Parser *p, AstStatement *statement) {
    TRY(parse_table_name(p, &statement->target));
    bool has_alias = take(p, "as") || (token_is_name(peek(p, 0), WORD_COLUMN) && !at(p, "set"));
    return !has_alias || parse_name(p, WORD_COLUMN, &statement->target->alias);
}

static bool parse_where(Parser *p, AstStatement *statement) {
    if (take(p, "where")) {
        if (at_both(p, "current", "of")) return unsupported(p, "WHERE CURRENT OF");
        TRY(parse_expr(p, &statement->where));
    }
    return refuse_returning(p);
}

bool parse_update(Parser *p, AstStatement *statement) {
    statement->kind = AST_STATEMENT_UPDATE;
    TRY(parse_aliased_target(p, statement) && expect(p, "set"));
    do {
        AstExpr *value;
        if (at(p, "(")) return unsupported(p, "assignment to a list of columns");
        TRY(parse_name_onto(p, WORD_COLUMN, &statement->names));
        if (at(p, "[") || at(p, ".")) return unsupported(p, "assignment to a part of a column");
        TRY(expect(p, "=") && parse_value_or_default(p, &value));
        TRY(ARRAY_PUSH(p->arena, &statement->values, value, p->err));
    } while (take_comma(p));
    return at(p, "from") ? unsupported(p, "UPDATE ... FROM") : parse_where(p, statement);
}

bool parse_delete(Parser *p, AstStatement *statement) {
    statement->kind = AST_STATEMENT_DELETE;
    TRY(expect(p, "from") && parse_aliased_target(p, statement));
    return at(p, "using") ? unsupported(p, "DELETE ... USING") : parse_where(p, statement);
}

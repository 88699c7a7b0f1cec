// PIVOT and UNPIVOT: the standard clauses that follow a table, and DuckDB's statements.
#include "sql/grammar.h"

// The table is the one being made, whose height they raise.
typedef bool ItemRule(Parser *p, AstTable *table);

static bool parse_list(Parser *p, ItemRule *parse_one, AstTable *table) {
    do {
        TRY(parse_one(p, table));
    } while (take_comma(p));
    return true;
}

static bool parse_label(Parser *p, AstName *out) {
    bool has_as = take(p, "as");
    if (at_kind(p, TOKEN_STRING)) {
        *out = take_string_as_name(p);
        return true;
    }
    if (!has_as && !token_is_name(peek(p, 0), WORD_COLUMN)) return true;
    return parse_name(p, WORD_RESERVED, out);
}

static bool parse_item(Parser *p, AstTable *table, AstSelectList *items) {
    AstSelectItem item = {0};
    TRY(at(p, "*") ? parse_star(p, &item.expr) : parse_expr(p, &item.expr));
    TRY(parser_raise(p, &table->height, item.expr->height) && parse_label(p, &item.alias));
    return ARRAY_PUSH(p->arena, items, item, p->err);
}

// Makes `*table` the input of a new one, in its place.
static bool wrap_table(Parser *p, AstTableKind kind, int32_t position, AstTable **table) {
    AstTable *input = *table;
    TRY(parser_new_table(p, kind, position, table));
    if (kind == AST_TABLE_PIVOT) {
        TRY((*table)->pivot = arena_alloc(p->arena, sizeof(AstPivot), p->err));
        (*table)->pivot->input = input;
    } else {
        TRY((*table)->unpivot = arena_alloc(p->arena, sizeof(AstUnpivot), p->err));
        (*table)->unpivot->input = input;
    }
    // Finding a pivot's values binds its input again, within a few queries of its own.
    enum { LEVELS = 8 };
    return parser_raise(p, &(*table)->height, input->height + LEVELS);
}

// ---- PIVOT

static void names_to_strings(AstExpr *value) {
    for (uint32_t i = 0; value->kind == AST_ROW && i < value->args.count; i++)
        names_to_strings(value->args.items[i]);
    if (value->kind != AST_COLUMN || value->names.count > 1) return;
    value->kind = AST_STRING;
    value->text = value->names.items[0].spelling;
}

static bool parse_key_values(Parser *p, AstTable *table, AstPivotKey *key) {
    if (token_is_name(peek(p, 0), WORD_COLUMN)) return unsupported(p, "PIVOT on an enum");
    TRY(expect(p, "("));
    if (parser_at_query(p))
        return parse_query(p, &key->query) && parser_raise(p, &table->height, key->query->height) &&
               expect(p, ")");
    do {
        TRY(parse_item(p, table, &key->values));
        names_to_strings(key->values.items[key->values.count - 1].expr);
    } while (take_comma(p));
    return expect(p, ")");
}

static bool parse_key(Parser *p, AstTable *table) {
    AstPivotKey key = {0};
    TRY(parse_restricted_expr(p, &key.expr) && parser_raise(p, &table->height, key.expr->height));
    if (take(p, "in")) TRY(parse_key_values(p, table, &key));
    return ARRAY_PUSH(p->arena, &table->pivot->keys, key, p->err);
}

static bool parse_aggregate(Parser *p, AstTable *table) {
    return parse_item(p, table, &table->pivot->aggregates);
}

static bool parse_groups(Parser *p, AstTable *table) {
    return !take_both(p, "group", "by") ||
           parse_exprs_under(p, &table->height, &table->pivot->group_by);
}

// (aggregates FOR key IN (...) ... GROUP BY ...)
static bool parse_standard_pivot(Parser *p, AstTable *table) {
    TRY(expect(p, "(") && parse_list(p, parse_aggregate, table) && expect(p, "for"));
    do {
        TRY(parse_key(p, table));
    } while (!at(p, ")") && !at(p, "group"));
    return parse_groups(p, table) && expect(p, ")");
}

// ON keys USING aggregates GROUP BY ...
static bool parse_simple_pivot(Parser *p, AstTable *table) {
    AstPivot *pivot = table->pivot;
    if (!at(p, "on") && !at(p, "using") && !at(p, "group")) return syntax_error(p);
    if (take(p, "on")) TRY(parse_list(p, parse_key, table));
    if (take(p, "using")) TRY(parse_list(p, parse_aggregate, table));
    if (pivot->keys.count > 0 && pivot->aggregates.count == 0) {
        AstSelectItem count = {0};
        TRY(parser_new_call(p, "count", table->position, &count.expr));
        count.expr->call->star = true;
        TRY(ARRAY_PUSH(p->arena, &pivot->aggregates, count, p->err));
    }
    return parse_groups(p, table);
}

// ---- UNPIVOT

static bool parse_unpivot_item(Parser *p, AstTable *table) {
    AstSelectList *items = &table->unpivot->items;
    TRY(parse_item(p, table, items));
    AstExpr *expr = items->items[items->count - 1].expr;
    if (expr->kind != AST_STRING) return true;
    AstName name = fixed_name(expr->text, expr->position);
    expr->kind = AST_COLUMN;
    return ARRAY_PUSH(p->arena, &expr->names, name, p->err);
}

static bool parse_value_name(Parser *p, AstTable *table) {
    return parse_name_onto(p, WORD_COLUMN, &table->unpivot->values);
}

// [INCLUDE NULLS] (value FOR name IN (items))
static bool parse_standard_unpivot(Parser *p, AstTable *table) {
    AstUnpivot *unpivot = table->unpivot;
    unpivot->includes_nulls = !take_both(p, "exclude", "nulls") && take_both(p, "include", "nulls");
    TRY(expect(p, "("));
    TRY(at(p, "(") ? parse_name_list(p, &unpivot->values) : parse_value_name(p, table));
    TRY(expect(p, "for") && parse_name(p, WORD_COLUMN, &unpivot->name));
    TRY(expect(p, "in") && expect(p, "(") && parse_list(p, parse_unpivot_item, table));
    TRY(expect(p, ")"));
    return expect(p, ")");
}

// ON items INTO NAME name VALUE values
static bool parse_simple_unpivot(Parser *p, AstTable *table) {
    AstUnpivot *unpivot = table->unpivot;
    TRY(expect(p, "on") && parse_list(p, parse_unpivot_item, table));
    if (!take(p, "into")) {
        unpivot->name = fixed_name("name", 0);
        AstName value = fixed_name("value", 0);
        return ARRAY_PUSH(p->arena, &unpivot->values, value, p->err);
    }
    TRY(expect(p, "name") && parse_name(p, WORD_RESERVED, &unpivot->name));
    TRY(take(p, "values") || expect(p, "value"));
    return at(p, "(") ? parse_name_list(p, &unpivot->values)
                      : parse_list(p, parse_value_name, table);
}

// ---- Either

static bool at_pivot(const Parser *p) {
    return at(p, "pivot") || at(p, "pivot_wider");
}

bool parser_at_pivot_query(const Parser *p) {
    if (!at_pivot(p) && !at(p, "unpivot") && !at(p, "pivot_longer")) return false;
    const Token *next = peek(p, 1);
    if (token_is(next, "between") || (token_is(next, "at") && token_is(peek(p, 2), "time")))
        return false;
    return token_is_name(next, WORD_COLUMN) || next->kind == TOKEN_STRING || token_is(next, "(");
}

bool parse_pivot_query(Parser *p, AstQuery *query) {
    AstTableKind kind = at_pivot(p) ? AST_TABLE_PIVOT : AST_TABLE_UNPIVOT;
    AstTable *table;
    advance(p);
    TRY(parse_table_reference(p, &table) && wrap_table(p, kind, query->position, &table));
    TRY(kind == AST_TABLE_PIVOT ? parse_simple_pivot(p, table) : parse_simple_unpivot(p, table));
    return parser_select_table(p, table, query);
}

bool parser_at_pivot_clause(const Parser *p) {
    if (!at(p, "pivot") && !at(p, "unpivot")) return false;
    if (token_is(peek(p, 2), "nulls") && !token_is(peek(p, 1), "(")) return at(p, "unpivot");
    bool names_columns = token_is_comma_or_close(peek(p, 3));
    return token_is(peek(p, 1), "(") && !names_columns;
}

bool parse_pivot_clause(Parser *p, AstTable **table) {
    AstTableKind kind = at_pivot(p) ? AST_TABLE_PIVOT : AST_TABLE_UNPIVOT;
    TRY(wrap_table(p, kind, here(p), table));
    advance(p);
    return kind == AST_TABLE_PIVOT ? parse_standard_pivot(p, *table)
                                   : parse_standard_unpivot(p, *table);
}

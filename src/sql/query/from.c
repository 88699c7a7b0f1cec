// What FROM names: tables, files, functions, subqueries and joins.
#include "sql/statement/statement.h"

static bool at_column_definitions(const Parser *p) {
    return at(p, "(") && token_is_name(peek(p, 1), WORD_COLUMN) &&
           token_is_name(peek(p, 2), WORD_RESERVED);
}

static bool parse_column_definitions(Parser *p, AstTable *table) {
    TRY(expect(p, "("));
    do {
        AstType *type;
        TRY(parse_name_onto(p, WORD_COLUMN, &table->column_aliases) && parse_type_name(p, &type));
        TRY(parser_raise(p, &table->height, type->height));
        TRY(ARRAY_PUSH(p->arena, &table->column_types, type, p->err));
    } while (take_comma(p));
    return expect(p, ")");
}

static const char *const join_words[] = {"join", "inner", "left",    "right",
                                         "full", "cross", "natural", NULL};

// DuckDB's words are not reserved, so they are aliases unless the rest of a join follows.
static bool at_join(const Parser *p) {
    static const char *const kinds[] = {"semi", "anti", "positional", NULL};
    if (at(p, "asof"))
        return token_is_any(peek(p, 1), join_words) || token_is_any(peek(p, 1), kinds);
    if (token_is_any(peek(p, 0), kinds)) return token_is(peek(p, 1), "join");
    return token_is_any(peek(p, 0), join_words);
}

static bool at_as_of(const Parser *p) {
    static const char *const units[] = {"version", "timestamp", "system_version", "system_time",
                                        NULL};
    if (at(p, "for")) return token_is_any(peek(p, 1), units) && token_is(peek(p, 2), "as");
    return at_both(p, "at", "(") && token_is_any(peek(p, 2), units) && token_is(peek(p, 3), "=>");
}

static bool parse_as_of(Parser *p, AstTable *table) {
    if (!at_as_of(p)) return true;
    if (table->kind != AST_TABLE_NAMED || table->as_of) return syntax_error(p);
    AstAsOf *as_of = table->as_of = arena_alloc(p->arena, sizeof *as_of, p->err);
    TRY(as_of);
    bool parenthesised = !take(p, "for") && take_both(p, "at", "(");
    as_of->is_time = at(p, "timestamp") || at(p, "system_time");
    advance(p);
    TRY(parenthesised ? expect(p, "=>") : expect(p, "as") && expect(p, "of"));
    TRY(parse_expr_under(p, &table->height, &as_of->value));
    return !parenthesised || expect(p, ")");
}

static bool parse_alias(Parser *p, AstTable *table) {
    if (at_as_of(p) || parser_at_qualify(p) || at_join(p) || parser_at_pivot_clause(p)) return true;
    if (!take(p, "as") && !token_is_name(peek(p, 0), WORD_COLUMN)) return true;
    if (!at(p, "(")) TRY(parse_name(p, WORD_COLUMN, &table->alias));
    if (!at(p, "(")) return true;
    bool is_function = table->kind == AST_TABLE_FUNCTION || table->kind == AST_TABLE_ROWS_FROM;
    if (is_function && at_column_definitions(p)) return parse_column_definitions(p, table);
    return table->alias.text ? parse_name_list(p, &table->column_aliases) : syntax_error(p);
}

// No table has children, so ONLY and `*` change nothing.
bool parse_table_name(Parser *p, AstTable **out) {
    bool only = take(p, "only");
    bool parenthesised = only && take(p, "(");
    TRY(parser_new_table(p, AST_TABLE_NAMED, here(p), out));
    TRY(parse_qualified_name(p, WORD_COLUMN, &(*out)->names));
    if (!only) take(p, "*");
    return !parenthesised || expect(p, ")");
}

static bool at_function(const Parser *p) {
    if (token_is(peek(p, 1), "."))
        return token_is_name(peek(p, 0), WORD_COLUMN) && token_is(peek(p, 3), "(");
    return token_is_name(peek(p, 0), WORD_FUNCTION) &&
           (token_is(peek(p, 1), "(") || !token_is_name(peek(p, 0), WORD_COLUMN));
}

static bool parse_function(Parser *p, AstTable **out) {
    TRY(parser_new_table(p, AST_TABLE_FUNCTION, here(p), out));
    AstTable *table = *out;
    if (at_both(p, "grouping", "(")) { // It only looks like a call.
        advance(p);
        return syntax_error(p);
    }
    if (parser_at_special_call(p)) {
        TRY(parse_special_call(p, &table->function));
    } else {
        AstNameList name = {0};
        TRY(parse_qualified_name(p, token_is(peek(p, 1), ".") ? WORD_COLUMN : WORD_FUNCTION,
                                 &name));
        TRY(parse_call(p, &name, true, &table->function));
    }
    return parser_raise(p, &table->height, table->function->height);
}

static bool parse_rows_from(Parser *p, AstTable **out) {
    TRY(parser_new_table(p, AST_TABLE_ROWS_FROM, here(p), out));
    TRY(expect(p, "rows") && expect(p, "from") && expect(p, "("));
    do {
        AstTable *function;
        TRY(parse_function(p, &function));
        if (take(p, "as")) TRY(parse_column_definitions(p, function));
        TRY(parser_raise(p, &(*out)->height, function->height));
        TRY(ARRAY_PUSH(p->arena, &(*out)->functions, function, p->err));
    } while (take(p, ","));
    return expect(p, ")");
}

static bool parse_function_table(Parser *p, AstTable **out) {
    TRY(at_both(p, "rows", "from") ? parse_rows_from(p, out) : parse_function(p, out));
    (*out)->with_ordinality = take_both(p, "with", "ordinality");
    return true;
}

static bool new_subquery(Parser *p, AstQuery *query, int32_t position, AstTable **out) {
    TRY(parser_new_table(p, AST_TABLE_SUBQUERY, position, out));
    (*out)->query = query;
    return parser_raise(p, &(*out)->height, query->height);
}

// A subquery or a join.
static bool parse_parenthesised(Parser *p, AstTable **out) {
    int32_t position = here(p);
    advance(p);
    AstQuery *query;
    if (parser_at_description(p)) {
        TRY(parse_description(p, &query));
    } else if (parser_at_query(p)) {
        TRY(parse_query(p, &query));
    } else {
        TRY(parse_table_reference(p, out));
        const AstTable *inner = *out;
        if (inner->alias.text || inner->lateral || inner->sample) return syntax_error(p);
        if (inner->kind == AST_TABLE_JOIN || inner->kind == AST_TABLE_PIVOT ||
            inner->kind == AST_TABLE_UNPIVOT)
            return expect(p, ")");
        if (inner->kind != AST_TABLE_SUBQUERY) return syntax_error(p);
        query = inner->query;
        TRY(parse_query_tail(p, &query));
    }
    return expect(p, ")") && new_subquery(p, query, position, out);
}

static bool parse_lateral(Parser *p, AstTable **out) {
    int32_t position = here(p);
    if (at(p, "(")) {
        AstQuery *query;
        TRY(parse_parenthesised_query(p, &query) && new_subquery(p, query, position, out));
    } else {
        TRY(parse_function_table(p, out));
    }
    (*out)->lateral = true;
    return true;
}

static bool parse_source(Parser *p, AstTable **out) {
    bool lateral = take(p, "lateral");
    if (at_both(p, "cast", "(")) return unsupported(p, "CAST as a table");
    if (lateral) return parse_lateral(p, out);
    if (at(p, "(")) return parse_parenthesised(p, out);
    if (at_both(p, "values", "(")) {
        AstQuery *query;
        return parse_values(p, &query) && new_subquery(p, query, query->position, out);
    }
    if (at_function(p) || at_both(p, "rows", "from") || parser_at_special_call(p))
        return parse_function_table(p, out);
    if (!at_kind(p, TOKEN_STRING)) return parse_table_name(p, out);
    TRY(parser_new_table(p, AST_TABLE_FILE, here(p), out));
    (*out)->path = take_text(p);
    return true;
}

static bool parse_aliased_source(Parser *p, AstTable **out) {
    AstName prefix = {0};
    TRY(parse_prefix_alias(p, &prefix) && parse_source(p, out) && parse_as_of(p, *out));
    if (prefix.text)
        (*out)->alias = prefix;
    else
        TRY(parse_alias(p, *out));
    TRY(parse_as_of(p, *out));
    return !take(p, "tablesample") || parse_sample(p, &(*out)->height, &(*out)->sample);
}

// ---- Joins

static bool parse_join_kind(Parser *p, AstJoin *join) {
    if (at(p, "positional")) return unsupported(p, "POSITIONAL JOIN");
    join->asof = take(p, "asof");
    join->natural = !join->asof && take(p, "natural");
    if (at(p, "semi") || at(p, "anti")) {
        join->kind = at(p, "semi") ? AST_JOIN_SEMI : AST_JOIN_ANTI;
        advance(p);
        return expect(p, "join");
    }
    if (!join->natural && !join->asof && take(p, "cross")) {
        join->kind = AST_JOIN_CROSS;
    } else if (take(p, "left")) {
        join->kind = AST_JOIN_LEFT;
    } else if (take(p, "right")) {
        join->kind = AST_JOIN_RIGHT;
    } else if (take(p, "full")) {
        join->kind = AST_JOIN_FULL;
    } else {
        join->kind = AST_JOIN_INNER;
        take(p, "inner");
    }
    if (join->kind != AST_JOIN_CROSS && join->kind != AST_JOIN_INNER) take(p, "outer");
    return expect(p, "join");
}

static bool parse_join_condition(Parser *p, AstTable *table) {
    AstJoin *join = &table->join;
    if (take(p, "on"))
        return parse_expr(p, &join->on) && parser_raise(p, &table->height, join->on->height);
    TRY(expect(p, "using") && parse_name_list(p, &join->using_columns));
    return !take(p, "as") || parse_name(p, WORD_COLUMN, &join->using_alias);
}

static bool parse_join(Parser *p, AstTable **table) {
    AstTable *left = *table;
    TRY(parser_new_table(p, AST_TABLE_JOIN, here(p), table));
    AstJoin *join = &(*table)->join;
    join->left = left;
    TRY(parse_join_kind(p, join));
    if (join->natural || join->kind == AST_JOIN_CROSS) {
        TRY(parse_aliased_source(p, &join->right));
    } else {
        // Joins that come before the condition nest: a JOIN b JOIN c ON x ON y.
        TRY(parse_table_reference(p, &join->right) && parse_join_condition(p, *table));
    }
    return parser_raise(p, &(*table)->height, MAX(left->height, join->right->height));
}

bool parse_table_reference(Parser *p, AstTable **out) {
    TRY(parser_enter(p));
    TRY(parse_aliased_source(p, out));
    while (at_join(p) || parser_at_pivot_clause(p))
        TRY(at_join(p) ? parse_join(p, out) : parse_pivot_clause(p, out) && parse_alias(p, *out));
    parser_leave(p);
    return true;
}

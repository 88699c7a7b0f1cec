// DESCRIBE, SUMMARIZE, and SHOW TABLES and its like.
#include "sql/statement/statement.h"

// What follows SHOW, and the query that it stands for. The columns are DuckDB's.
typedef struct Listing {
    const char *words[2];
    const char *query;
} Listing;

static const Listing listings[] = {
    {{"tables"}, "FROM tarn_tables()"},
    {{"all", "tables"},
     "SELECT datastore AS database, schema, table_name AS name,"
     " array_agg(name ORDER BY position) AS column_names,"
     " array_agg(type ORDER BY position) AS column_types, schema = 'pg_temp' AS temporary"
     " FROM system.columns WHERE datastore <> 'system' GROUP BY 1, 2, 3 ORDER BY 1, 2, 3"},
    {{"databases"},
     "SELECT name AS database_name FROM system.datastores WHERE type <> 'system' ORDER BY 1"},
    {{"schemas"},
     "SELECT current_database()::text AS database_name, nspname::text AS schema_name,"
     " nspname IS NOT DISTINCT FROM current_schema AS current FROM pg_catalog.pg_namespace"
     " WHERE nspname !~ '^(pg_|information_schema$)' ORDER BY 2"},
};

static unsigned word_count(const Listing *listing) {
    return listing->words[1] ? 2 : 1;
}

static const Listing *find_listing(const Parser *p) {
    for (const Listing *listing = listings; listing < listings + COUNT_OF(listings); listing++)
        if (at_both(p, "show", listing->words[0]) &&
            (!listing->words[1] || token_is(peek(p, 2), listing->words[1])) &&
            !token_is(peek(p, 1 + word_count(listing)), "."))
            return listing;
    return NULL;
}

static bool parse_listing(Parser *p, const Listing *listing, AstQuery **out) {
    for (unsigned i = 0; i <= word_count(listing); i++)
        advance(p);
    Parser inner = {.statement = p->statement, .arena = p->arena, .err = p->err};
    return parser_start(&inner, listing->query, strlen(listing->query)) && parse_query(&inner, out);
}

bool parser_at_description(const Parser *p) {
    if (find_listing(p)) return true;
    // A table may have one of these names, and start a join in parentheses.
    const Token *next = peek(p, 1);
    bool is_name = token_is(next, ".") || token_is(next, "as") ||
                   (next->kind == TOKEN_WORD && next->word_class == WORD_FUNCTION);
    return !is_name && (at(p, "desc") || at(p, "describe") || at(p, "summarize"));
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
    const Listing *listing = find_listing(p);
    if (listing) return parse_listing(p, listing, out);
    AstTable *table;
    TRY(parser_new_table(p, AST_TABLE_FUNCTION, here(p), &table));
    const char *name = at(p, "summarize") ? "tarn_summarize" : "tarn_describe";
    advance(p);
    TRY(parser_new_call(p, name, table->position, &table->function));
    TRY(parse_subject(p, table->function));
    TRY(parser_raise(p, &table->height, table->function->height));
    return parser_select_from(p, table, out);
}

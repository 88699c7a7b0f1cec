// CREATE, DROP and TRUNCATE.
#include "sql/statement/statement.h"

static bool take_temporary(Parser *p) {
    static const char *const words[] = {"temp", "temporary", NULL};
    if ((at(p, "local") || at(p, "global")) && token_is_any(peek(p, 1), words)) advance(p);
    return take(p, "temp") || take(p, "temporary");
}

// Makes the view's query WITH RECURSIVE name (columns) AS (query) SELECT * FROM name.
static bool make_recursive(Parser *p, AstStatement *statement) {
    AstTable *table = arena_copy(p->arena, statement->target, sizeof *table, p->err);
    TRY(table);
    table->names.items += table->names.count - 1;
    table->names.count = table->names.capacity = 1;
    AstCte cte = {
        .name = table->names.items[0], .columns = statement->names, .query = statement->query};
    TRY(parser_select_from(p, table, &statement->query));
    statement->query->recursive = true;
    TRY(parser_raise(p, &statement->query->height, cte.query->height));
    return ARRAY_PUSH(p->arena, &statement->query->with, cte, p->err);
}

// Every view is a barrier to those who may not read past it, so asking for one changes nothing.
static bool parse_view_options(Parser *p) {
    TRY(expect(p, "("));
    do {
        if (!take(p, "security_barrier")) return unsupported(p, "this option of a view");
        if (take(p, "=")) TRY(parse_option_word(p, &(const char *){NULL}));
    } while (take_comma(p));
    return expect(p, ")");
}

static bool parse_view(Parser *p, bool recursive, AstStatement *statement) {
    if (recursive || at(p, "(")) TRY(parse_name_list(p, &statement->names));
    if (take(p, "with")) TRY(parse_view_options(p));
    TRY(expect(p, "as") && parse_query(p, &statement->query));
    if (at(p, "with")) return unsupported(p, "WITH CHECK OPTION");
    return !recursive || make_recursive(p, statement);
}

static bool parse_table(Parser *p, AstStatement *statement) {
    bool has_names =
        at(p, "(") && token_is_comma_or_close(peek(p, 2)) && !token_is(peek(p, 1), ")");
    if (at(p, "(") && !has_names)
        return parse_table_elements(p, statement) && parse_table_options(p, statement);
    if (has_names) TRY(parse_name_list(p, &statement->names));
    TRY(parse_table_options(p, statement) && expect(p, "as"));
    if (take(p, "execute"))
        TRY(parse_execution(p, statement));
    else if (parser_at_description(p))
        TRY(parse_description(p, &statement->query));
    else
        TRY(parse_query(p, &statement->query));
    if (!take(p, "with")) return true;
    statement->no_data = take(p, "no");
    return expect(p, "data");
}

// The words that can start the kind of an object, besides those of AstObjectKind.
static bool refuse_other_object(Parser *p, const char *verb) {
    static const char *const kinds[] = {
        "access",       "aggregate",  "cast",       "collation", "constraint",   "conversion",
        "database",     "default",    "domain",     "event",     "extension",    "foreign",
        "function",     "group",      "language",   "macro",     "materialized", "operator",
        "owned",        "policy",     "procedural", "procedure", "publication",  "role",
        "routine",      "rule",       "secret",     "sequence",  "server",       "statistics",
        "subscription", "tablespace", "text",       "transform", "trigger",      "trusted",
        "type",         "unique",     "user",       NULL};
    if (at(p, "materialized")) return unsupported(p, "a materialized view");
    if (at(p, "unique")) return unsupported(p, "CREATE UNIQUE INDEX");
    return token_is_any(peek(p, 0), kinds) ? unsupported_word(p, verb) : syntax_error(p);
}

bool parse_object_kind(Parser *p, const char *verb, AstObjectKind *out) {
    static const char *const words[] = {[AST_OBJECT_TABLE] = "table",
                                        [AST_OBJECT_VIEW] = "view",
                                        [AST_OBJECT_SCHEMA] = "schema",
                                        [AST_OBJECT_INDEX] = "index"};
    for (*out = 0; *out < COUNT_OF(words); (*out)++)
        if (take(p, words[*out])) return true;
    return refuse_other_object(p, verb);
}

static bool parse_schema(Parser *p, AstStatement *statement) {
    statement->kind = AST_STATEMENT_CREATE_SCHEMA;
    if (!at(p, "authorization")) TRY(parse_table_name(p, &statement->target));
    if (take(p, "authorization")) TRY(parse_name_onto(p, WORD_RESERVED, &statement->names));
    if (!statement->target) {
        TRY(parser_new_table(p, AST_TABLE_NAMED, statement->names.items[0].position,
                             &statement->target));
        statement->target->names = statement->names;
    }
    return !at(p, "create") || unsupported(p, "CREATE SCHEMA with objects");
}

static bool parse_index_key(Parser *p, AstStatement *statement) {
    AstExpr *key;
    TRY(parse_expr(p, &key) && ARRAY_PUSH(p->arena, &statement->values, key, p->err));
    // An operator class, a direction and a place for NULLs.
    while (at_kind(p, TOKEN_WORD))
        advance(p);
    return true;
}

// No index is built, so only what names the table and its columns is kept.
static bool parse_index(Parser *p, AstStatement *statement) {
    statement->kind = AST_STATEMENT_CREATE_INDEX;
    AstName unused;
    if (!at(p, "on")) TRY(parse_name(p, WORD_COLUMN, &unused));
    TRY(expect(p, "on") && parse_table_name(p, &statement->target));
    if (take(p, "using")) TRY(parse_name(p, WORD_COLUMN, &unused));
    do {
        TRY(expect(p, "("));
        do {
            TRY(parse_index_key(p, statement));
        } while (take(p, ","));
        TRY(expect(p, ")"));
    } while (take(p, "include"));
    TRY(parse_table_options(p, statement));
    return !take(p, "where") || parse_expr(p, &statement->where);
}

bool parse_create(Parser *p, AstStatement *statement) {
    statement->or_replace = take_both(p, "or", "replace");
    statement->temporary = take_temporary(p);
    statement->unlogged = !statement->temporary && take(p, "unlogged");
    bool recursive = at_both(p, "recursive", "view") && take(p, "recursive");
    bool has_modifier = statement->or_replace || statement->temporary || statement->unlogged;
    if (has_modifier && (at(p, "schema") || at(p, "index"))) return syntax_error(p);
    if (statement->unlogged && at(p, "view")) return syntax_error(p);
    TRY(parse_object_kind(p, "CREATE ", &statement->object));
    if (statement->object == AST_OBJECT_INDEX) take(p, "concurrently");
    statement->if_needed = !statement->or_replace && take_if_not_exists(p);
    if (statement->object == AST_OBJECT_SCHEMA) return parse_schema(p, statement);
    if (statement->object == AST_OBJECT_INDEX) return parse_index(p, statement);
    bool is_view = statement->object == AST_OBJECT_VIEW;
    statement->kind = is_view ? AST_STATEMENT_CREATE_VIEW : AST_STATEMENT_CREATE_TABLE;
    TRY(parse_table_name(p, &statement->target));
    return is_view ? parse_view(p, recursive, statement) : parse_table(p, statement);
}

bool parse_select_into(Parser *p, const AstQuery *query) {
    AstStatement *statement = p->statement;
    if (statement->kind != AST_STATEMENT_QUERY || statement->query != query)
        return FAIL_AT(p->err, here(p), SQLSTATE_SYNTAX_ERROR,
                       "SELECT ... INTO is not allowed here");
    advance(p);
    statement->kind = AST_STATEMENT_CREATE_TABLE;
    statement->temporary = !token_is(peek(p, 1), ".") && take_temporary(p);
    statement->unlogged = !token_is(peek(p, 1), ".") && take(p, "unlogged");
    take(p, "table");
    return parse_table_name(p, &statement->target);
}

bool parse_targets(Parser *p, AstStatement *statement) {
    do {
        AstTable *table;
        TRY(parse_table_name(p, &table) &&
            ARRAY_PUSH(p->arena, &statement->targets, table, p->err));
    } while (take(p, ","));
    return true;
}

bool parse_drop(Parser *p, AstStatement *statement) {
    statement->kind = AST_STATEMENT_DROP;
    TRY(parse_object_kind(p, "DROP ", &statement->object));
    if (statement->object == AST_OBJECT_INDEX) take(p, "concurrently");
    statement->if_needed = take_both(p, "if", "exists");
    TRY(parse_targets(p, statement));
    statement->cascade = take_cascade(p);
    return true;
}

// No table has a sequence or a foreign key, so the options change nothing.
bool parse_truncate(Parser *p, AstStatement *statement) {
    statement->kind = AST_STATEMENT_TRUNCATE;
    take(p, "table");
    TRY(parse_targets(p, statement));
    if (take(p, "restart") || take(p, "continue")) TRY(expect(p, "identity"));
    statement->cascade = take_cascade(p);
    return true;
}

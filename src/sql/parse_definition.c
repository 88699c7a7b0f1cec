// CREATE, DROP, TRUNCATE and ANALYZE.
#include "sql/parse_statement.h"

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

static bool parse_view(Parser *p, bool recursive, AstStatement *statement) {
    if (recursive || at(p, "(")) TRY(parse_name_list(p, &statement->names));
    if (at(p, "with")) return unsupported(p, "an option of a view");
    TRY(expect(p, "as") && parse_query(p, &statement->query));
    if (at(p, "with")) return unsupported(p, "WITH CHECK OPTION");
    return !recursive || make_recursive(p, statement);
}

static bool parse_table_options(Parser *p) {
    static const char *const options[] = {"inherits", "partition",  "using", "with",
                                          "of",       "tablespace", NULL};
    if (token_is_any(peek(p, 0), options)) return unsupported_word(p, "CREATE TABLE ... ");
    if (!take_both(p, "on", "commit")) return true;
    if (at(p, "drop") || at(p, "delete")) return unsupported_word(p, "ON COMMIT ");
    return expect(p, "preserve") && expect(p, "rows");
}

static bool parse_table(Parser *p, AstStatement *statement) {
    bool has_names = at(p, "(") && (token_is(peek(p, 2), ",") || token_is(peek(p, 2), ")")) &&
                     !token_is(peek(p, 1), ")");
    if (at(p, "(") && !has_names)
        return parse_table_elements(p, statement) && parse_table_options(p);
    if (has_names) TRY(parse_name_list(p, &statement->names));
    TRY(parse_table_options(p) && expect(p, "as"));
    TRY(parser_at_description(p) ? parse_description(p, &statement->query)
                                 : parse_query(p, &statement->query));
    if (!take(p, "with")) return true;
    statement->no_data = take(p, "no");
    return expect(p, "data");
}

// The words that can start the kind of an object, besides TABLE and VIEW.
static bool refuse_other_object(Parser *p, const char *verb) {
    static const char *const kinds[] = {
        "access",   "aggregate",  "cast",         "collation",  "constraint", "conversion",
        "database", "default",    "domain",       "event",      "extension",  "foreign",
        "function", "group",      "index",        "language",   "macro",      "materialized",
        "operator", "owned",      "policy",       "procedural", "procedure",  "publication",
        "role",     "routine",    "rule",         "schema",     "secret",     "sequence",
        "server",   "statistics", "subscription", "tablespace", "text",       "transform",
        "trigger",  "trusted",    "type",         "unique",     "unlogged",   "user",
        NULL};
    if (at(p, "materialized")) return unsupported(p, "a materialized view");
    if (at(p, "unique")) return unsupported(p, "CREATE UNIQUE INDEX");
    return token_is_any(peek(p, 0), kinds) ? unsupported_word(p, verb) : syntax_error(p);
}

bool parse_create(Parser *p, AstStatement *statement) {
    statement->or_replace = take_both(p, "or", "replace");
    statement->temporary = take_temporary(p);
    bool recursive = take_both(p, "recursive", "view");
    bool is_view = recursive || take(p, "view");
    if (!is_view && !take(p, "table")) return refuse_other_object(p, "CREATE ");
    statement->kind = is_view ? AST_STATEMENT_CREATE_VIEW : AST_STATEMENT_CREATE_TABLE;
    statement->if_needed = !statement->or_replace && take_both(p, "if", "not");
    if (statement->if_needed) TRY(expect(p, "exists"));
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
    take(p, "table");
    return parse_table_name(p, &statement->target);
}

static bool parse_targets(Parser *p, AstStatement *statement) {
    do {
        AstTable *table;
        TRY(parse_table_name(p, &table) &&
            ARRAY_PUSH(p->arena, &statement->targets, table, p->err));
    } while (take(p, ","));
    return true;
}

static bool take_cascade(Parser *p) {
    return !take(p, "restrict") && take(p, "cascade");
}

bool parse_drop(Parser *p, AstStatement *statement) {
    statement->kind = at(p, "view") ? AST_STATEMENT_DROP_VIEW : AST_STATEMENT_DROP_TABLE;
    if (!take(p, "view") && !take(p, "table")) return refuse_other_object(p, "DROP ");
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

bool parse_analyze(Parser *p, AstStatement *statement) {
    statement->kind = AST_STATEMENT_ANALYZE;
    take(p, "verbose");
    if (!at_statement_end(p) && !at(p, "(")) TRY(parse_targets(p, statement));
    return !at(p, "(") || unsupported(p, "ANALYZE with options or columns");
}

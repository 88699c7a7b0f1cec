// The commands that list and describe what exists. Each query takes a pattern as two regular
// expressions: $1 for the name, and $2 for the schema, or NULL for the schemas that need no naming.
#include "cli/backslash/backslash.h"
#include "cli/lookup.h"
#include "vector/text/text_cursor.h"

#define RELATIONS                                                                                  \
    " FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace"         \
    " WHERE c.relname::text ~* $1 "
#define IN_USERS_SCHEMAS                                                                           \
    "AND coalesce(n.nspname::text ~* $2, n.nspname NOT IN ('pg_catalog', 'information_schema')) "
#define KIND "CASE c.relkind WHEN 'v' THEN 'view' ELSE 'table' END"
#define NAMES "SELECT n.nspname AS \"Schema\", c.relname AS \"Name\", " KIND " AS \"Type\""
#define SIZES                                                                                      \
    ", nullif(c.reltuples, -1)::bigint AS \"Rows\", CASE WHEN c.relkind <> 'v' THEN"               \
    " pg_size_pretty(pg_table_size(c.oid)) END AS \"Size\","                                       \
    " obj_description(c.oid, 'pg_class') AS \"Description\""
#define COLUMNS                                                                                    \
    "SELECT a.attname AS \"Column\", format_type(a.atttypid, a.atttypmod) AS \"Type\","            \
    " CASE WHEN a.attnotnull THEN 'not null' END AS \"Nullable\","                                 \
    " pg_get_expr(d.adbin, d.adrelid) AS \"Default\""
#define OF_RELATION                                                                                \
    " FROM pg_catalog.pg_attribute a LEFT JOIN pg_catalog.pg_attrdef d"                            \
    " ON d.adrelid = a.attrelid AND d.adnum = a.attnum AND d.adrelid = $1::oid"                    \
    " WHERE a.attrelid = $1::oid AND a.attnum > 0 ORDER BY a.attnum"
#define FUNCTIONS " FROM (" FUNCTIONS_BY_NAME ") WHERE name ~* $1 ORDER BY 1, 2"

// The cells that find_relations gives for each.
enum { CELL_OID, CELL_TITLE, CELL_DEFINITION, CELLS_PER_RELATION };

// ---- Patterns

// Up to a dot. Outside double quotes, * stands for any text and ? for any character.
static const char *take_pattern(TextCursor *text, Arena *arena, Error *err) {
    Buffer out = buffer_new(arena);
    buffer_append_text(&out, "^");
    for (bool is_quoted = false; !cursor_done(text) && (is_quoted || *text->at != '.');) {
        char character = *text->at++;
        if (character == '"' && !(is_quoted && cursor_accept(text, '"'))) {
            is_quoted = !is_quoted;
        } else if (!is_quoted && (character == '*' || character == '?')) {
            buffer_append_text(&out, character == '*' ? ".*" : ".");
        } else {
            if (strchr("\\^$.|?*+()[]{}", character)) buffer_append_char(&out, '\\');
            buffer_append_char(&out, character);
        }
    }
    buffer_append_text(&out, out.length > 1 ? "$" : "");
    return buffer_text(&out, err);
}

static bool lookup_for(const BackslashCall *call, const char *sql, Lookup *out, Error *err) {
    TextCursor text = cursor_over(call->rest);
    *out = (Lookup){sql, {take_pattern(&text, call->arena, err)}};
    TRY(out->values[0]);
    if (!cursor_accept(&text, '.')) return true;
    out->values[1] = out->values[0];
    TRY(out->values[0] = take_pattern(&text, call->arena, err));
    return cursor_done(&text) ||
           FAIL(err, SQLSTATE_SYNTAX_ERROR, "the pattern \"%s\" has too many dots", call->rest);
}

static bool print_matches(const BackslashCall *call, const char *sql, Error *err) {
    Lookup lookup;
    return sql && lookup_for(call, sql, &lookup, err) && lookup_print(call->shell, lookup, err);
}

// ---- Lists

static bool list_relations(const BackslashCall *call, const char *condition, Error *err) {
    const char *sql =
        arena_format(call->arena, err, NAMES "%s" RELATIONS IN_USERS_SCHEMAS "%s ORDER BY 1, 2",
                     call->is_verbose ? SIZES : "", condition);
    return print_matches(call, sql, err);
}

bool list_tables(BackslashCall *call, Error *err) {
    return list_relations(call, "AND c.relkind <> 'v'", err);
}

bool list_views(BackslashCall *call, Error *err) {
    return list_relations(call, "AND c.relkind = 'v'", err);
}

bool list_schemas(BackslashCall *call, Error *err) {
    return print_matches(call,
                         "SELECT nspname AS \"Name\" FROM pg_catalog.pg_namespace"
                         " WHERE nspname::text ~* $1"
                         " AND nspname NOT IN ('pg_catalog', 'information_schema') ORDER BY 1",
                         err);
}

bool list_functions(BackslashCall *call, Error *err) {
    if (!call->is_verbose)
        return print_matches(call, "SELECT name AS \"Name\", signature AS \"Signature\"" FUNCTIONS,
                             err);
    Expansion usual = call->shell->print.expansion;
    call->shell->print.expansion = EXPANSION_ON;
    bool ok =
        print_matches(call,
                      "SELECT name AS \"Name\", signature AS \"Signature\", doc AS \"Description\","
                      " example AS \"Example\", result AS \"Result\"" FUNCTIONS,
                      err);
    call->shell->print.expansion = usual;
    return ok;
}

bool list_datastores(BackslashCall *call, Error *err) {
    return print_matches(call,
                         "SELECT name AS \"Name\", type AS \"Type\", data_path AS \"Location\""
                         " FROM system.datastores ORDER BY 1",
                         err);
}

// ---- Single relations

static bool find_relations(const BackslashCall *call, TextList *out, Error *err) {
    Lookup lookup;
    TRY(lookup_for(call,
                   "SELECT c.oid, initcap(" KIND
                   ") || ' \"' || n.nspname || '.' || c.relname || '\"',"
                   " CASE WHEN c.relkind = 'v' THEN pg_get_viewdef(c.oid) END" RELATIONS
                   "AND coalesce(n.nspname::text ~* $2, n.nspname <> 'information_schema')"
                   " ORDER BY n.nspname, c.relname",
                   &lookup, err));
    TRY(lookup_cells(call->shell->connection, lookup, call->arena, out, err));
    return out->count > 0 ||
           FAIL(err, SQLSTATE_UNDEFINED_TABLE, "no relation is named \"%s\"", call->rest);
}

static bool print_line(Shell *shell, const char *text, Error *err) {
    buffer_format(&shell->destination->text, "%s\n", text);
    return destination_flush(shell->destination, err);
}

// A path cannot be a parameter here, so it has to be exactly one string.
static bool describe_file(const BackslashCall *call, Error *err) {
    Lexer lexer;
    TRY(lexer_init(&lexer, call->rest, strlen(call->rest), call->arena, err));
    Token path = lexer_next(&lexer);
    if (path.kind != TOKEN_STRING || lexer_next(&lexer).kind != TOKEN_END)
        return FAIL(err, SQLSTATE_SYNTAX_ERROR, "\\d takes one name, or one path in single quotes");
    Lookup lookup = {arena_format(call->arena, err,
                                  "SELECT column_name AS \"Column\", column_type AS \"Type\""
                                  " FROM (DESCRIBE %.*s)",
                                  (int)(path.end - path.start), path.start)};
    return lookup.sql && lookup_print(call->shell, lookup, err);
}

bool describe_relations(BackslashCall *call, Error *err) {
    if (!*call->rest) return list_relations(call, "", err);
    if (*call->rest == '\'') return describe_file(call, err);
    Shell *shell = call->shell;
    bool has_captions = shell->print.format == FORMAT_TABLE;
    const char *sql = call->is_verbose ? COLUMNS
                          ", col_description(a.attrelid, a.attnum) AS \"Description\"" OF_RELATION
                                       : COLUMNS OF_RELATION;
    TextList found;
    TRY(find_relations(call, &found, err));
    for (const char **cells = found.items; cells < found.items + found.count;
         cells += CELLS_PER_RELATION) {
        if (has_captions) TRY(print_line(shell, cells[CELL_TITLE], err));
        TRY(lookup_print(shell, (Lookup){sql, {cells[CELL_OID]}}, err));
        if (has_captions && call->is_verbose && *cells[CELL_DEFINITION])
            TRY(print_line(shell, cells[CELL_DEFINITION], err));
    }
    return true;
}

bool show_view(BackslashCall *call, Error *err) {
    if (!*call->rest) return FAIL(err, SQLSTATE_SYNTAX_ERROR, "\\sv needs a view");
    TextList found;
    TRY(find_relations(call, &found, err));
    for (const char **cells = found.items; cells < found.items + found.count;
         cells += CELLS_PER_RELATION) {
        if (!*cells[CELL_DEFINITION])
            return FAIL(err, SQLSTATE_WRONG_OBJECT_TYPE, "\"%s\" is not a view", call->rest);
        TRY(print_line(call->shell, cells[CELL_DEFINITION], err));
    }
    return true;
}

// The columns and constraints of CREATE TABLE.
#include "sql/parse_statement.h"

static bool refuse_constraint(Parser *p) {
    static const char *const features[][2] = {
        {"primary", "PRIMARY KEY"}, {"unique", "UNIQUE"},
        {"check", "CHECK"},         {"references", "FOREIGN KEY"},
        {"foreign", "FOREIGN KEY"}, {"collate", "COLLATE on a column"}};
    for (size_t i = 0; i < COUNT_OF(features); i++)
        if (at(p, features[i][0])) return unsupported(p, features[i][1]);
    return true;
}

static bool skip_constraint_name(Parser *p) {
    AstName name;
    return !take(p, "constraint") || parse_name(p, WORD_COLUMN, &name);
}

bool refuse_table_constraint(Parser *p) {
    TRY(skip_constraint_name(p) && refuse_constraint(p));
    bool excludes = at_both(p, "exclude", "using") || at_both(p, "exclude", "(");
    return !excludes || unsupported(p, "an EXCLUDE constraint");
}

static bool copy_text_since(Parser *p, const char *start, const char **out) {
    *out = arena_text(p->arena, start, (size_t)(p->taken_end - start), p->err);
    return *out != NULL;
}

bool parse_column_default(Parser *p, AstColumn *column) {
    if (column->default_value)
        return FAIL_AT(p->err, here(p), SQLSTATE_SYNTAX_ERROR,
                       "multiple default values specified for column \"%s\"", column->name.text);
    const char *start = peek(p, 0)->start;
    return parse_restricted_expr(p, &column->default_value) &&
           copy_text_since(p, start, &column->default_text);
}

bool parse_column_type(Parser *p, AstColumn *column) {
    static const char *const serials[] = {"serial",  "smallserial", "bigserial", "serial2",
                                          "serial4", "serial8",     NULL};
    if (token_is_any(peek(p, 0), serials)) return unsupported(p, "a serial column");
    const char *start = peek(p, 0)->start;
    return parse_type_name(p, &column->type) && copy_text_since(p, start, &column->type_text);
}

bool parse_column_definition(Parser *p, AstColumn *column) {
    TRY(parse_name(p, WORD_COLUMN, &column->name) && parse_column_type(p, column));
    bool says_null = false;
    while (!at(p, ",") && !at(p, ")") && !at_statement_end(p)) {
        int32_t position = here(p);
        TRY(skip_constraint_name(p) && refuse_constraint(p));
        if (at(p, "generated")) return unsupported(p, "a generated column");
        if (take_both(p, "not", "null")) {
            column->not_null = true;
        } else if (take(p, "null")) {
            says_null = true;
        } else {
            TRY(expect(p, "default") && parse_column_default(p, column));
        }
        if (says_null && column->not_null)
            return FAIL_AT(p->err, position, SQLSTATE_SYNTAX_ERROR,
                           "conflicting NULL/NOT NULL declarations for column \"%s\"",
                           column->name.text);
    }
    return true;
}

// Only defaults and comments are there to be copied.
static bool parse_like(Parser *p, AstColumn *column) {
    static const char *const parts[] = {"all",        "comments",  "compression", "constraints",
                                        "defaults",   "generated", "identity",    "indexes",
                                        "statistics", "storage",   NULL};
    TRY(parse_table_name(p, &column->like));
    while (at(p, "including") || at(p, "excluding")) {
        bool included = at(p, "including");
        advance(p);
        if (!token_is_any(peek(p, 0), parts)) return syntax_error(p);
        if (at(p, "all") || at(p, "defaults")) column->like_defaults = included;
        if (at(p, "all") || at(p, "comments")) column->like_comments = included;
        advance(p);
    }
    return true;
}

bool parse_table_elements(Parser *p, AstStatement *statement) {
    TRY(expect(p, "("));
    if (take(p, ")")) return true;
    do {
        AstColumn column = {0};
        TRY(refuse_table_constraint(p));
        TRY(take(p, "like") ? parse_like(p, &column) : parse_column_definition(p, &column));
        TRY(ARRAY_PUSH(p->arena, &statement->columns, column, p->err));
    } while (take_comma(p));
    return expect(p, ")");
}

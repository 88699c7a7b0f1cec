// The columns and constraints of CREATE TABLE.
#include "sql/parse_statement.h"

static bool refuse_constraint(Parser *p) {
    static const char *const features[][2] = {
        {"primary", "PRIMARY KEY"},   {"unique", "UNIQUE"},
        {"check", "CHECK"},           {"references", "FOREIGN KEY"},
        {"foreign", "FOREIGN KEY"},   {"collate", "COLLATE on a column"},
        {"like", "CREATE TABLE LIKE"}};
    for (size_t i = 0; i < COUNT_OF(features); i++)
        if (at(p, features[i][0])) return unsupported(p, features[i][1]);
    return true;
}

static bool skip_constraint_name(Parser *p) {
    AstName name;
    return !take(p, "constraint") || parse_name(p, WORD_COLUMN, &name);
}

static bool parse_default(Parser *p, AstColumn *column) {
    if (column->default_value)
        return FAIL_AT(p->err, here(p), SQLSTATE_SYNTAX_ERROR,
                       "multiple default values specified for column \"%s\"", column->name.text);
    const char *start = peek(p, 0)->start;
    TRY(parse_restricted_expr(p, &column->default_value));
    size_t length = (size_t)(peek(p, 0)->start - start);
    while (length > 0 && (uint8_t)start[length - 1] <= ' ')
        length--;
    column->default_text = arena_text(p->arena, start, length, p->err);
    return column->default_text != NULL;
}

static bool parse_column(Parser *p, AstColumn *column) {
    static const char *const serials[] = {"serial",  "smallserial", "bigserial", "serial2",
                                          "serial4", "serial8",     NULL};
    TRY(parse_name(p, WORD_COLUMN, &column->name));
    if (token_is_any(peek(p, 0), serials)) return unsupported(p, "a serial column");
    TRY(parse_type_name(p, &column->type));
    bool says_null = false;
    while (!at(p, ",") && !at(p, ")")) {
        int32_t position = here(p);
        TRY(skip_constraint_name(p) && refuse_constraint(p));
        if (at(p, "generated")) return unsupported(p, "a generated column");
        if (take_both(p, "not", "null")) {
            column->not_null = true;
        } else if (take(p, "null")) {
            says_null = true;
        } else {
            TRY(expect(p, "default") && parse_default(p, column));
        }
        if (says_null && column->not_null)
            return FAIL_AT(p->err, position, SQLSTATE_SYNTAX_ERROR,
                           "conflicting NULL/NOT NULL declarations for column \"%s\"",
                           column->name.text);
    }
    return true;
}

bool parse_table_elements(Parser *p, AstStatement *statement) {
    TRY(expect(p, "("));
    if (take(p, ")")) return true;
    do {
        AstColumn column = {0};
        TRY(skip_constraint_name(p) && refuse_constraint(p));
        if (at_both(p, "exclude", "using") || at_both(p, "exclude", "("))
            return unsupported(p, "an EXCLUDE constraint");
        TRY(parse_column(p, &column) && ARRAY_PUSH(p->arena, &statement->columns, column, p->err));
    } while (take_comma(p));
    return expect(p, ")");
}

// The columns of CREATE TABLE.
#include "sql/statement/statement.h"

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
        TRY(skip_constraint_name(p));
        if (at(p, "collate")) return unsupported(p, "COLLATE on a column");
        if (at(p, "generated")) return unsupported(p, "a generated column");
        if (take_both(p, "not", "null")) {
            column->not_null = true;
        } else if (parser_at_column_constraint(p)) {
            column->not_null |= at(p, "primary");
            TRY(parse_constraint(p, &column->name));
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

static bool require_values(Parser *p, const AstName *name, const AstColumnList *columns) {
    for (uint32_t i = 0; i < columns->count; i++) {
        AstColumn *column = &columns->items[i];
        if (column->like || strcmp(column->name.text, name->text) != 0) continue;
        column->not_null = true;
        return true;
    }
    return FAIL_AT(p->err, name->position, SQLSTATE_UNDEFINED_COLUMN,
                   "column \"%s\" named in key does not exist", name->text);
}

static bool parse_table_element(Parser *p, AstStatement *statement) {
    if (parser_at_table_constraint(p)) return parse_constraint(p, NULL);
    AstColumn column = {0};
    TRY(take(p, "like") ? parse_like(p, &column) : parse_column_definition(p, &column));
    return ARRAY_PUSH(p->arena, &statement->columns, column, p->err);
}

bool parse_table_elements(Parser *p, AstStatement *statement) {
    TRY(expect(p, "("));
    if (take(p, ")")) return true;
    do {
        TRY(parse_table_element(p, statement));
    } while (take_comma(p));
    for (uint32_t i = 0; i < statement->keys.count; i++) {
        const AstKey *key = &statement->keys.items[i];
        for (uint32_t j = 0; key->is_primary && j < key->columns.count; j++)
            TRY(require_values(p, &key->columns.items[j], &statement->columns));
    }
    return expect(p, ")");
}

// ALTER and COMMENT ON.
#include "sql/statement/statement.h"

static bool parse_type_change(Parser *p, AstAlteration *out) {
    out->kind = AST_ALTER_COLUMN_TYPE;
    TRY(expect(p, "type") && parse_column_type(p, &out->column));
    return !take(p, "using") || parse_expr(p, &out->conversion);
}

static bool parse_column_change(Parser *p, AstAlteration *out) {
    take(p, "column");
    TRY(parse_name(p, WORD_COLUMN, &out->column.name));
    if (at(p, "type") || take_both(p, "set", "data")) return parse_type_change(p, out);
    if (at_both(p, "add", "generated")) return unsupported(p, "a generated column");
    bool sets = take(p, "set");
    TRY(sets || expect(p, "drop"));
    if (take_both(p, "not", "null")) {
        out->kind = AST_ALTER_COLUMN_NOT_NULL;
        out->column.not_null = sets;
        return true;
    }
    if (at_kind(p, TOKEN_WORD) && !at(p, "default"))
        return unsupported_word(p, sets ? "ALTER COLUMN ... SET " : "ALTER COLUMN ... DROP ");
    out->kind = AST_ALTER_COLUMN_DEFAULT;
    return expect(p, "default") && (!sets || parse_column_default(p, &out->column));
}

// A primary key also sets NOT NULL on its columns.
static bool parse_added_constraint(Parser *p) {
    AstStatement *statement = p->statement;
    TRY(parse_constraint(p, NULL));
    const AstKey *key = &statement->keys.items[statement->keys.count - 1];
    for (uint32_t i = 0; key->is_primary && i < key->columns.count; i++) {
        AstAlteration action = {.kind = AST_ALTER_COLUMN_NOT_NULL,
                                .column = {.name = key->columns.items[i], .not_null = true}};
        TRY(ARRAY_PUSH(p->arena, &statement->alterations, action, p->err));
    }
    return true;
}

static bool parse_addition(Parser *p, AstAlteration *out) {
    if (parser_at_table_constraint(p)) return parse_added_constraint(p);
    out->kind = AST_ALTER_ADD_COLUMN;
    take(p, "column");
    out->if_needed = take_if_not_exists(p);
    return parse_column_definition(p, &out->column);
}

static bool parse_removal(Parser *p, AstAlteration *out) {
    out->kind = AST_ALTER_DROP_COLUMN;
    if (at(p, "constraint")) return unsupported(p, "DROP CONSTRAINT");
    take(p, "column");
    out->if_needed = take_both(p, "if", "exists");
    TRY(parse_name(p, WORD_COLUMN, &out->column.name));
    out->cascade = take_cascade(p);
    return true;
}

static bool parse_action(Parser *p, AstObjectKind object, AstAlteration *out) {
    out->kind = AST_ALTER_OWNER;
    if (take_both(p, "owner", "to")) return parse_name(p, WORD_RESERVED, &out->new_name);
    out->kind = AST_ALTER_NOTHING;
    if (object == AST_OBJECT_TABLE) {
        if (take(p, "add")) return parse_addition(p, out);
        if (take(p, "drop")) return parse_removal(p, out);
        if (take(p, "alter")) return parse_column_change(p, out);
        if (take_both(p, "set", "logged") || take_both(p, "set", "unlogged")) return true;
    }
    return at_kind(p, TOKEN_WORD) ? unsupported_word(p, "ALTER ... ") : syntax_error(p);
}

static bool parse_renaming(Parser *p, AstObjectKind object, AstAlteration *out) {
    out->kind = AST_ALTER_RENAME;
    if (!at(p, "to") && object != AST_OBJECT_SCHEMA) {
        if (at(p, "constraint")) return unsupported(p, "RENAME CONSTRAINT");
        out->kind = AST_ALTER_RENAME_COLUMN;
        take(p, "column");
        TRY(parse_name(p, WORD_COLUMN, &out->column.name));
    }
    return expect(p, "to") && parse_name(p, WORD_COLUMN, &out->new_name);
}

bool parse_alter(Parser *p, AstStatement *statement) {
    statement->kind = AST_STATEMENT_ALTER;
    if (at(p, "index") || at(p, "system")) return unsupported_word(p, "ALTER ");
    TRY(parse_object_kind(p, "ALTER ", &statement->object));
    statement->if_needed = take_both(p, "if", "exists");
    TRY(parse_table_name(p, &statement->target));

    // A new name or schema stands alone.
    AstAlteration only = {.kind = AST_ALTER_SET_SCHEMA};
    if (take(p, "rename"))
        TRY(parse_renaming(p, statement->object, &only));
    else if (statement->object != AST_OBJECT_SCHEMA && take_both(p, "set", "schema"))
        TRY(parse_name(p, WORD_COLUMN, &only.new_name));
    if (only.new_name.text) return ARRAY_PUSH(p->arena, &statement->alterations, only, p->err);
    do {
        AstAlteration action = {0};
        TRY(parse_action(p, statement->object, &action));
        TRY(ARRAY_PUSH(p->arena, &statement->alterations, action, p->err));
    } while (take(p, ","));
    return true;
}

static bool parse_commented_column(Parser *p, AstStatement *statement) {
    statement->object = AST_OBJECT_COLUMN;
    TRY(parse_table_name(p, &statement->target));
    AstNameList *names = &statement->target->names;
    if (names->count == 1)
        return FAIL_AT(p->err, statement->target->position, SQLSTATE_SYNTAX_ERROR,
                       "column name must be qualified");
    names->count--;
    return ARRAY_PUSH(p->arena, &statement->names, names->items[names->count], p->err);
}

bool parse_comment(Parser *p, AstStatement *statement) {
    statement->kind = AST_STATEMENT_COMMENT;
    TRY(expect(p, "on"));
    TRY(take(p, "column") ? parse_commented_column(p, statement)
                          : parse_object_kind(p, "COMMENT ON ", &statement->object) &&
                                parse_table_name(p, &statement->target));
    TRY(expect(p, "is"));
    if (take(p, "null")) return true;
    if (!at_kind(p, TOKEN_STRING)) return syntax_error(p);
    const char *text = take_text(p);
    statement->value = text[0] ? text : NULL;
    return true;
}

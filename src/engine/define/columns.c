// A table's columns: how one is declared, and how ALTER TABLE adds, drops and changes them.
#include "engine/define/parts.h"
#include "engine/notices.h"
#include "expr/cast/functions.h"
#include "sql/identifier.h"
#include "vector/system_type.h"

// Of a bare numeric in a file, whose scale cannot change. A temporary table's follows its values.
enum { STORED_NUMERIC_SCALE = 16 };

// A reg* value holds an object's present name, and no stored list starts at 0.
bool make_storable(Type *type, Arena *arena, Error *err) {
    if (type_is_reg(*type) || type->system == SYSTEM_VOID) *type = type_of(TYPE_TEXT);
    if (type->child_count == 0) return true;
    type->system = SYSTEM_NONE;
    Field *children = arena_copy(arena, type->children, type->child_count * sizeof(Field), err);
    TRY(type->children = children);
    for (uint32_t i = 0; i < type->child_count; i++)
        TRY(make_storable(&children[i].type, arena, err));
    return true;
}

static bool check_storable(const Statement *statement, const AstColumn *ast, Type type,
                           Error *err) {
    Type storable = type;
    TRY(make_storable(&storable, statement->arena, err));
    if (type_equal(storable, type)) return true;
    error_set(err, ast->type->position, SQLSTATE_FEATURE_NOT_SUPPORTED,
              "a column cannot have type %s", type_name(type).text);
    error_hint(err, "Declare it as %s.", type_name(storable).text);
    return false;
}

// `*declared` is for definition_declare_type.
static bool declare_type(Statement *statement, const CatalogSchema *schema, const AstColumn *ast,
                         Type *out, const char **declared, Error *err) {
    Definer definer = statement_definer(statement, err);
    bool is_open = false;
    TRY(define_column_type(&definer, ast, schema->is_temporary ? 0 : STORED_NUMERIC_SCALE, out,
                           &is_open));
    TRY(check_storable(statement, ast, *out, err));
    bool rounds_seconds = type_has_seconds(*out) && ast->type->modifier_count > 0;
    *declared = rounds_seconds || (is_open && schema->is_temporary) ? ast->type_text : NULL;
    return define_default(&definer, ast, *out);
}

bool add_column(Statement *statement, const CatalogSchema *schema, const AstColumn *ast,
                LakeDefinition *definition, Error *err) {
    LakeColumn column = {.name = ast->name.text,
                         .id.id = ++definition->last_field_id,
                         .is_required = ast->not_null,
                         .default_text = ast->default_text};
    const char *declared = NULL;
    TRY(declare_type(statement, schema, ast, &column.type, &declared, err));
    return definition_declare_type(definition, &column, declared, statement->arena, err) &&
           ARRAY_PUSH(statement->arena, &definition->columns, column, err);
}

static bool save_table(Statement *statement, CatalogRelation *table, LakeDefinition *definition,
                       Error *err) {
    return complete_definition(statement, &table->schema, definition, err) &&
           save_relation(statement, table, err);
}

// Gives the column `value` in every row, or its default if that is NULL.
static bool fill_column(Statement *statement, CatalogRelation *table, const char *name,
                        AstExpr *value, Error *err) {
    Buffer sql = buffer_new(statement->arena);
    buffer_append_text(&sql, "UPDATE ");
    append_relation(&sql, table);
    buffer_append_text(&sql, " SET ");
    sql_quote_name(name, &sql);
    buffer_append_text(&sql, " = DEFAULT");
    AstStatement *update;
    TRY(parse_nested(statement, &sql, &update, err));
    update->values.items[0] = value;
    return run_nested(statement, update, NULL, NULL, err) &&
           catalog_find_relation(&statement->catalog, &update->target->names, statement->arena,
                                 table, err);
}

static bool check_no_nulls(Statement *statement, const CatalogRelation *table, const char *name,
                           Error *err) {
    Buffer sql = buffer_new(statement->arena);
    buffer_append_text(&sql, "SELECT 1 FROM ");
    append_relation(&sql, table);
    buffer_append_text(&sql, " WHERE num_nulls(");
    sql_quote_name(name, &sql);
    buffer_append_text(&sql, ") > 0 LIMIT 1");
    AstStatement *search;
    uint64_t nulls;
    TRY(parse_nested(statement, &sql, &search, err) &&
        count_nested(statement, search, &nulls, err));
    return nulls == 0 ||
           FAIL(err, SQLSTATE_NOT_NULL_VIOLATION,
                "column \"%s\" of relation \"%s\" contains null values", name, table->name);
}

static bool set_not_null(Statement *statement, CatalogRelation *table, uint32_t position,
                         bool not_null, Error *err) {
    LakeDefinition *definition;
    TRY(edit_table(statement, table, &definition, err));
    LakeColumn *column = &definition->columns.items[position];
    if (column->is_required == not_null) return true;
    if (not_null) TRY(check_no_nulls(statement, table, column->name, err));
    column->is_required = not_null;
    return save_table(statement, table, definition, err);
}

static bool set_default(Statement *statement, CatalogRelation *table, uint32_t position,
                        const AstColumn *ast, Error *err) {
    LakeDefinition *definition;
    TRY(edit_table(statement, table, &definition, err));
    LakeColumn *column = &definition->columns.items[position];
    Definer definer = statement_definer(statement, err);
    TRY(define_default(&definer, ast, column->type));
    column->default_text = ast->default_text;
    return save_table(statement, table, definition, err);
}

// Files lack a new column, which is NULL there. So a default has to be written into every row.
static bool append_column(Statement *statement, CatalogRelation *table,
                          const AstAlteration *alteration, Error *err) {
    AstColumn ast = alteration->column;
    uint32_t clash = match_column(table, &ast.name);
    if (clash != LAKE_NO_COLUMN && strcmp(relation_column_name(table, clash), ast.name.text) == 0) {
        error_set(err, 0, SQLSTATE_DUPLICATE_COLUMN,
                  "column \"%s\" of relation \"%s\" already exists", ast.name.text, table->name);
        return statement_skip_or_fail(statement, alteration->if_needed, err);
    }
    LakeDefinition *definition;
    ast.not_null = false;
    TRY(edit_table(statement, table, &definition, err));
    TRY(add_column(statement, &table->schema, &ast, definition, err));
    TRY(save_table(statement, table, definition, err));
    if (ast.default_value && ast.default_value->kind != AST_NULL)
        TRY(fill_column(statement, table, ast.name.text, NULL, err));
    return set_not_null(statement, table, definition->columns.count - 1,
                        alteration->column.not_null, err);
}

static bool drop_column(Statement *statement, CatalogRelation *table, uint32_t position,
                        bool cascade, Error *err) {
    CatalogRelations views;
    TRY(list_column_dependents(statement, table, position, &views, err));
    if (views.count > 0 && !cascade) {
        error_set(err, 0, SQLSTATE_DEPENDENT_OBJECTS_STILL_EXIST,
                  "cannot drop column \"%s\" of \"%s\" because view \"%s\" depends on it",
                  relation_column_name(table, position), table->name, views.items[0].name);
        error_hint(err, "Add CASCADE to drop the views too.");
        return false;
    }
    LakeDefinition *definition;
    TRY(drop_relations(statement, views, 0, true, err));
    TRY(edit_table(statement, table, &definition, err));
    LakeColumn *column = &definition->columns.items[position];
    memmove(column, column + 1, (--definition->columns.count - position) * sizeof *column);
    return save_table(statement, table, definition, err);
}

// ---- Changes of type

static bool check_may_retype(Statement *statement, const CatalogRelation *table, uint32_t position,
                             Error *err) {
    const LakeDefinition *definition = table->definition;
    const LakeColumn *column = &definition->columns.items[position];
    for (uint32_t i = 0; i < definition->partitioning.count; i++)
        if (definition->partitioning.items[i].source_id == column->id.id)
            return FAIL(err, SQLSTATE_INVALID_TABLE_DEFINITION,
                        "cannot alter column \"%s\" because it is part of the partition key of "
                        "relation \"%s\"",
                        column->name, table->name);
    CatalogRelations views;
    TRY(list_column_dependents(statement, table, position, &views, err));
    return views.count == 0 ||
           FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                "cannot alter type of column \"%s\" because view \"%s\" depends on it",
                column->name, views.items[0].name);
}

// Fills a new column, which then takes the old one's place.
static bool convert_column(Statement *statement, CatalogRelation *table, uint32_t position,
                           const AstAlteration *alteration, Error *err) {
    Arena *arena = statement->arena;
    LakeColumn old = table->definition->columns.items[position];
    AstColumn added = alteration->column;
    added.name = name_quoted(old.name);
    while (match_column(table, &added.name) != LAKE_NO_COLUMN) {
        added.name = name_quoted(arena_format(arena, err, "%s~", added.name.text));
        TRY(added.name.text);
    }
    AstExpr old_value = {.kind = AST_COLUMN};
    TRY(ARRAY_PUSH(arena, &old_value.names, name_quoted(old.name), err));
    TRY(append_column(statement, table, &(AstAlteration){.column = added}, err));
    TRY(fill_column(statement, table, added.name.text,
                    alteration->conversion ? alteration->conversion : &old_value, err));

    LakeDefinition *definition;
    TRY(edit_table(statement, table, &definition, err));
    LakeColumn *column = &definition->columns.items[position];
    *column = definition->columns.items[--definition->columns.count];
    column->name = old.name;
    column->default_text = old.default_text;
    column->comment = old.comment;
    for (uint32_t i = 0; i < definition->order.count; i++)
        if (definition->order.items[i].source_id == old.id.id)
            definition->order.items[i].source_id = column->id.id;
    return save_table(statement, table, definition, err) &&
           set_not_null(statement, table, position, old.is_required, err);
}

static bool change_type(Statement *statement, CatalogRelation *table, uint32_t position,
                        const AstAlteration *alteration, Error *err) {
    AstColumn ast;
    TRY(check_may_retype(statement, table, position, err));
    TRY(relation_column(table, position, statement->arena, &ast, err));
    bool was_declared = ast.type != NULL;
    ast.type = alteration->column.type;
    ast.type_text = alteration->column.type_text;
    Type from = table->definition->columns.items[position].type, to;
    const char *declared = NULL;
    TRY(declare_type(statement, &table->schema, &ast, &to, &declared, err));
    if (!alteration->conversion && cast_context(from, to) > CAST_ASSIGNMENT) {
        error_set(err, 0, SQLSTATE_DATATYPE_MISMATCH,
                  "column \"%s\" cannot be cast automatically to type %s", ast.name.text,
                  type_label(to).text);
        error_hint(err, "Say how to convert it with USING.");
        return false;
    }
    bool is_same = !table->temp && !alteration->conversion && !declared && !was_declared &&
                   type_equal(from, to);
    return is_same || convert_column(statement, table, position, alteration, err);
}

bool alter_column(Statement *statement, CatalogRelation *table, const AstAlteration *alteration,
                  Error *err) {
    if (alteration->kind == AST_ALTER_ADD_COLUMN)
        return append_column(statement, table, alteration, err);
    const AstColumn *ast = &alteration->column;
    uint32_t position;
    if (!find_column(table, &ast->name, &position, err))
        return statement_skip_or_fail(statement, alteration->if_needed, err);
    switch (alteration->kind) {
    case AST_ALTER_DROP_COLUMN:
        return drop_column(statement, table, position, alteration->cascade, err);
    case AST_ALTER_COLUMN_NOT_NULL:
        return set_not_null(statement, table, position, ast->not_null, err);
    case AST_ALTER_COLUMN_DEFAULT: return set_default(statement, table, position, ast, err);
    default: return change_type(statement, table, position, alteration, err);
    }
}

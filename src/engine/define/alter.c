// ALTER and COMMENT ON for tables and views.
#include "engine/access/access.h"
#include "engine/define/parts.h"

static bool move_relation(Statement *statement, CatalogRelation *relation, CatalogSchema schema,
                          const char *name, Error *err) {
    CatalogRelation clash;
    TRY(find_clash(statement, &schema, name, &clash, err));
    if (clash.name)
        return FAIL(err, SQLSTATE_DUPLICATE_TABLE, "relation \"%s\" already exists", clash.name);
    relation->schema = schema;
    relation->name = name;
    return save_relation(statement, relation, err);
}

static bool set_schema(Statement *statement, CatalogRelation *relation, AstName name, Error *err) {
    CatalogSchema schema = temporary_schema;
    AstName parts[] = {name_quoted(relation->schema.datastore), name};
    bool is_stored = strcmp(name.text, "main") == 0 || !schema_name_is_reserved(name.text);
    bool is_qualified = is_stored && !relation->temp;
    AstNameList full = {.items = parts + !is_qualified, .count = 1 + is_qualified};
    TRY(find_schema(statement, &full, &schema, err) &&
        check_schema_writable(statement, &schema, err));
    if (relation->temp || schema.transaction != relation->schema.transaction)
        return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                    "cannot move objects into or out of temporary schemas");
    return schema.object->id == relation->schema.object->id ||
           move_relation(statement, relation, schema, relation->name, err);
}

// What can be said of a column of a table and of a view alike.
typedef struct Labels {
    const char **name, **comment;
} Labels;

// With LAKE_NO_COLUMN, those of the relation itself.
static bool edit_labels(const Statement *statement, CatalogRelation *relation, uint32_t position,
                        Labels *out, Error *err) {
    bool is_whole = position == LAKE_NO_COLUMN;
    if (relation->view) {
        View *view;
        TRY(edit_view(statement, relation, &view, err));
        ViewColumn *column = is_whole ? NULL : &view->columns.items[position];
        *out = is_whole ? (Labels){&relation->name, &view->comment}
                        : (Labels){&column->name, &column->comment};
    } else {
        LakeDefinition *table;
        TRY(edit_table(statement, relation, &table, err));
        LakeColumn *column = is_whole ? NULL : &table->columns.items[position];
        *out = is_whole ? (Labels){&relation->name, &table->comment}
                        : (Labels){&column->name, &column->comment};
    }
    return true;
}

static bool rename_column(Statement *statement, CatalogRelation *relation,
                          const AstAlteration *alteration, Error *err) {
    const char *name = alteration->new_name.text;
    uint32_t position;
    TRY(find_column(relation, &alteration->column.name, &position, err));
    for (uint32_t i = 0; i < relation_column_count(relation); i++)
        if (strcmp(relation_column_name(relation, i), name) == 0)
            return FAIL(err, SQLSTATE_DUPLICATE_COLUMN,
                        "column \"%s\" of relation \"%s\" already exists", name, relation->name);
    Labels labels;
    TRY(edit_labels(statement, relation, position, &labels, err));
    *labels.name = name;
    return save_relation(statement, relation, err);
}

static bool apply(Statement *statement, CatalogRelation *relation, const AstAlteration *alteration,
                  Error *err) {
    switch (alteration->kind) {
    case AST_ALTER_NOTHING: return true;
    case AST_ALTER_OWNER:
        return change_owner(statement, &relation->schema, relation->object, &alteration->new_name,
                            err);
    case AST_ALTER_RENAME:
        return check_schema_writable(statement, &relation->schema, err) &&
               move_relation(statement, relation, relation->schema, alteration->new_name.text, err);
    case AST_ALTER_SET_SCHEMA: return set_schema(statement, relation, alteration->new_name, err);
    case AST_ALTER_RENAME_COLUMN: return rename_column(statement, relation, alteration, err);
    default:
        return check_kind(relation, false, err) &&
               alter_column(statement, relation, alteration, err);
    }
}

// As in PostgreSQL, ALTER TABLE takes a view too.
bool run_alter(Statement *statement, Error *err) {
    const AstStatement *ast = statement->ast;
    CatalogRelation relation;
    TRY(find_defined(statement, ast->target, &relation, err));
    if (!relation.name) return true;
    if (ast->object == AST_OBJECT_VIEW) TRY(check_kind(&relation, true, err));
    for (uint32_t i = 0; i < ast->alterations.count; i++)
        TRY(apply(statement, &relation, &ast->alterations.items[i], err));
    return true;
}

bool run_comment(Statement *statement, Error *err) {
    const AstStatement *ast = statement->ast;
    CatalogRelation relation;
    uint32_t position = LAKE_NO_COLUMN;
    TRY(find_defined(statement, ast->target, &relation, err));
    TRY(ast->object == AST_OBJECT_COLUMN
            ? find_column(&relation, &ast->names.items[0], &position, err)
            : check_kind(&relation, ast->object == AST_OBJECT_VIEW, err));
    Labels labels;
    TRY(edit_labels(statement, &relation, position, &labels, err));
    *labels.comment = ast->value;
    return save_relation(statement, &relation, err);
}

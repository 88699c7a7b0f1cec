// CREATE TABLE and CREATE VIEW.
#include <strings.h>

#include "catalog/users/privileges.h"
#include "engine/access/access.h"
#include "engine/define/parts.h"
#include "engine/notices.h"

// ---- Columns

static bool copy_columns(Statement *statement, const AstColumn *like, LakeDefinition *definition,
                         Error *err) {
    Arena *arena = statement->arena;
    CatalogRelation model;
    TRY(catalog_find_relation(&statement->catalog, &like->like->names, arena, &model, err));
    AstQuery all = {.kind = AST_QUERY_SELECT};
    AstSelectItem star = {.expr = &(AstExpr){.kind = AST_STAR}};
    TRY(ARRAY_PUSH(arena, &all.select.items, star, err));
    TRY(ARRAY_PUSH(arena, &all.select.from, like->like, err));
    Definer definer = statement_definer(statement, err);
    uint32_t first = definition->columns.count;
    TRY(define_query(&definer, &all, &definition->columns));
    for (uint32_t i = 0; model.definition && i < model.definition->columns.count; i++) {
        const LakeColumn *source = &model.definition->columns.items[i];
        LakeColumn *column = &definition->columns.items[first + i];
        column->is_required = source->is_required;
        if (like->like_defaults) column->default_text = source->default_text;
        if (like->like_comments) column->comment = source->comment;
        AstColumn declared;
        TRY(relation_column(&model, i, arena, &declared, err));
        if (!declared.type || !type_has_seconds(column->type)) continue;
        column->id.id = ++definition->last_field_id;
        TRY(definition_declare_type(definition, column, declared.type_text, arena, err));
    }
    return true;
}

static bool apply_names(const Statement *statement, LakeColumns columns, Error *err) {
    AstNameList names = statement->ast->names;
    if (names.count > columns.count)
        return FAIL_AT(err, names.items[columns.count].position, SQLSTATE_SYNTAX_ERROR,
                       "%s specifies more column names than columns", statement->command);
    for (uint32_t i = 0; i < names.count; i++)
        columns.items[i].name = names.items[i].text;
    return lake_check_columns(columns, statement->arena, err);
}

// What other views may rely on can only gain columns at its end.
static bool check_replacement(const CatalogRelation *old, LakeColumns columns, Error *err) {
    for (uint32_t i = 0; i < relation_column_count(old); i++) {
        const char *name = relation_column_name(old, i);
        if (i < columns.count && strcmp(name, columns.items[i].name) == 0) {
            Type type = columns.items[i].type;
            if (old->view ? strcmp(old->view->columns.items[i].type, type_name(type).text) == 0
                          : type_equal(old->definition->columns.items[i].type, type))
                continue;
        }
        error_set(err, 0, SQLSTATE_INVALID_TABLE_DEFINITION,
                  "cannot drop, rename or change the type of column \"%s\" of \"%s\"", name,
                  old->name);
        error_hint(err, "Drop \"%s\" first, with CASCADE if views depend on it.", old->name);
        return false;
    }
    return true;
}

// ---- Tables

static bool may_read_name(const Statement *statement, const char *name) {
    const ViewUses *uses = &statement->named.uses;
    for (uint32_t i = 0; i < uses->count; i++)
        if (strcasecmp(uses->items[i].name, name) == 0) return true;
    return false;
}

// While its query runs, the new table must not take the place of one that the query reads.
static bool choose_working_name(const Statement *statement, CatalogRelation *table, Error *err) {
    for (;;) {
        CatalogRelation clash;
        TRY(find_clash(statement, &table->schema, table->name, &clash, err));
        if (!clash.name && !may_read_name(statement, table->name)) return true;
        TRY(table->name = arena_format(statement->arena, err, "%s~", table->name));
    }
}

static bool fill_table(Statement *statement, CatalogRelation *table, Error *err) {
    Buffer sql = buffer_new(statement->arena);
    buffer_append_text(&sql, "INSERT INTO ");
    append_relation(&sql, table);
    buffer_append_text(&sql, " SELECT");
    AstStatement *insert;
    TRY(parse_nested(statement, &sql, &insert, err));
    insert->query = statement->ast->query;
    statement->catalog.opened_files->is_complete = true;
    statement->catalog.opened_files->reused = 0;
    statement->connection->opened_files = statement->catalog.opened_files;
    bool is_filled = count_nested(statement, insert, &statement->row_count, err);
    statement->connection->opened_files = NULL;
    TRY(is_filled);
    statement->command = "SELECT";
    statement->tag_has_count = true;
    return true;
}

static bool define_table(Statement *statement, const CatalogSchema *schema, LakeDefinition *out,
                         Error *err) {
    const AstStatement *ast = statement->ast;
    Definer definer = statement_definer(statement, err);
    OpenedFiles **opened = &statement->catalog.opened_files;
    if (!*opened) TRY(*opened = arena_alloc(statement->arena, sizeof **opened, err));
    if (ast->query) TRY(define_query(&definer, ast->query, &out->columns));
    for (uint32_t i = 0; i < ast->columns.count; i++) {
        const AstColumn *column = &ast->columns.items[i];
        TRY(column->like ? copy_columns(statement, column, out, err)
                         : add_column(statement, schema, column, out, err));
    }
    for (uint32_t i = 0; i < out->columns.count; i++)
        TRY(make_storable(&out->columns.items[i].type, statement->arena, err));
    return apply_names(statement, out->columns, err) &&
           complete_definition(statement, schema, out, err);
}

// The query may read the table that it replaces, directly or through views, so the commit must
// fail if another has changed that table's rows.
static bool rely_on_replaced(const CatalogRelation *old, Error *err) {
    if (!old->name || old->schema.is_temporary) return true;
    Transaction *transaction = old->schema.transaction;
    return transaction_rely_on(transaction, transaction_find_id(transaction, old->id), err);
}

// `old` has no name unless the table replaces it.
static bool create_table(Statement *statement, CatalogRelation *table, CatalogRelation *old,
                         Error *err) {
    const AstStatement *ast = statement->ast;
    LakeDefinition *definition = arena_alloc(statement->arena, sizeof *definition, err);
    DataFiles adopted = {0};
    CatalogRelations views = {0};
    TRY(table->definition = definition);
    TRY(define_table(statement, &table->schema, definition, err));
    TRY(apply_layout(statement, table, definition, &adopted, err));
    if (old->name) TRY(list_dependents(statement, old, &views, err));
    if (views.count > 0) TRY(check_replacement(old, definition->columns, err));
    if (ast->unlogged)
        TRY(statement_notify(statement, err,
                             "UNLOGGED has no effect: every table survives a crash"));

    const char *name = table->name;
    bool has_rows = ast->query && !ast->no_data;
    if (old->name || has_rows) TRY(choose_working_name(statement, table, err));
    TRY(save_relation(statement, table, err));
    if (adopted.count > 0)
        TRY(transaction_change_files(table->schema.transaction, table->object, adopted,
                                     (DataFiles){0}, false, err));
    if (has_rows) TRY(fill_table(statement, table, err) && rely_on_replaced(old, err));
    if (strcmp(table->name, name) == 0) return true;
    if (old->name)
        TRY(inherit_access(old, table, err) && redirect_views(statement, views, old, table, err) &&
            remove_relation(statement, old, err));
    table->name = name;
    return save_relation(statement, table, err);
}

// ---- Views

static bool reads_temporary(const Statement *statement) {
    const ViewUses *uses = &statement->named.uses;
    for (uint32_t i = 0; i < uses->count; i++)
        if (uses->items[i].id < 0) return true;
    return false;
}

// A stored view does not know its own datastore's name, which is the configuration's to choose, and
// knows another's relations only by theirs.
static bool store_use(const CatalogSchema *schema, ViewUse *use, Error *err) {
    if (!use->datastore) return true;
    if (strcmp(use->datastore, schema->datastore) != 0) {
        use->id = 0;
        return true;
    }
    use->datastore = NULL;
    return use->id == 0 ||
           transaction_rely_on(schema->transaction,
                               transaction_find_id(schema->transaction, use->id), err);
}

static bool create_view(Statement *statement, CatalogRelation *relation, LakeColumns columns,
                        const CatalogRelation *old, Error *err) {
    View view = {.statement = statement->ast->text, .uses = statement->named.uses};
    for (uint32_t i = 0; i < columns.count; i++) {
        ViewColumn column = {.query_name = columns.items[i].name};
        TRY(column.type =
                arena_format(statement->arena, err, "%s", type_name(columns.items[i].type).text));
        TRY(ARRAY_PUSH(statement->arena, &view.columns, column, err));
    }
    TRY(apply_names(statement, columns, err));
    for (uint32_t i = 0; i < view.columns.count; i++)
        view.columns.items[i].name = columns.items[i].name;
    if (old->name) {
        TRY(check_replacement(old, columns, err));
        relation->id = old->id;
        view.comment = old->view->comment;
        for (uint32_t i = 0; i < view.columns.count && i < old->view->columns.count; i++)
            view.columns.items[i].comment = old->view->columns.items[i].comment;
    }
    for (uint32_t i = 0; !relation->schema.is_temporary && i < view.uses.count; i++)
        TRY(store_use(&relation->schema, &view.uses.items[i], err));
    TRY(relation->view = arena_copy(statement->arena, &view, sizeof view, err));
    return save_relation(statement, relation, err);
}

// ---- Either

static bool choose_schema(Statement *statement, bool must_be_temporary, CatalogSchema *out,
                          Error *err) {
    const AstTable *target = statement->ast->target;
    AstNameList qualifiers = name_qualifiers(&target->names);
    *out = temporary_schema;
    if (must_be_temporary && qualifiers.count == 0) return true;
    TRY(find_schema(statement, &qualifiers, out, err));
    if (out->readings && !must_be_temporary) return true; // IF NOT EXISTS may find nothing to do.
    if (out->is_temporary || !must_be_temporary) return check_schema_writable(statement, out, err);
    return FAIL_AT(err, target->position, SQLSTATE_INVALID_TABLE_DEFINITION,
                   "cannot create temporary relation in non-temporary schema");
}

static bool load_replaced(const Statement *statement, CatalogRelation *old, Error *err) {
    TRY(relation_check_privileges(&statement->catalog, old, PRIVILEGE_OWN, err));
    if (old->id == 0) return relation_check_writable(&statement->catalog, old, 0, err);
    return check_kind(old, statement->ast->object == AST_OBJECT_VIEW, err) &&
           relation_load(&statement->catalog, old, statement->arena, err);
}

bool run_create(Statement *statement, Error *err) {
    const AstStatement *ast = statement->ast;
    bool is_view = ast->object == AST_OBJECT_VIEW;
    CatalogRelation old, created = {.kind = is_view ? RELATION_VIEW : RELATION_TABLE,
                                    .name = name_last(&ast->target->names)->text};
    LakeColumns view_columns = {0};
    Definer definer = statement_definer(statement, err);
    if (is_view) TRY(define_query(&definer, ast->query, &view_columns));
    bool becomes_temporary = is_view && !ast->temporary && reads_temporary(statement);
    TRY(choose_schema(statement, ast->temporary || becomes_temporary, &created.schema, err));
    if (becomes_temporary)
        TRY(statement_notify(statement, err, "view \"%s\" will be a temporary view", created.name));

    TRY(find_clash(statement, &created.schema, created.name, &old, err));
    if (old.name && !ast->or_replace) {
        error_set(err, 0, SQLSTATE_DUPLICATE_TABLE, "relation \"%s\" already exists", old.name);
        return statement_skip_or_fail(statement, ast->if_needed, err);
    }
    if (old.name) TRY(load_replaced(statement, &old, err));
    if (created.schema.readings) return check_schema_writable(statement, &created.schema, err);
    return is_view ? create_view(statement, &created, view_columns, &old, err)
                   : create_table(statement, &created, &old, err);
}

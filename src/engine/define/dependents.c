// The views that read a relation.
#include "engine/define/parts.h"

static bool is_use_of(const CatalogRelation *view, const ViewUse *use,
                      const CatalogRelation *relation) {
    if (use->id != relation->id) return false;
    const char *datastore = use->datastore ? use->datastore : view->schema.datastore;
    return relation->temp || (datastore && strcmp(datastore, relation->schema.datastore) == 0);
}

static bool add_if_dependent(const Statement *statement, CatalogRelation view,
                             const CatalogRelation *relation, CatalogRelations *out, Error *err) {
    if (view.kind != RELATION_VIEW) return true;
    if (!relation_load(&statement->catalog, &view, statement->arena, err))
        return error_is(err, SQLSTATE_DATA_CORRUPTED);
    for (uint32_t i = 0; i < view.view->uses.count; i++)
        if (is_use_of(&view, &view.view->uses.items[i], relation))
            return ARRAY_PUSH(statement->arena, out, view, err);
    return true;
}

bool list_dependents(const Statement *statement, const CatalogRelation *relation,
                     CatalogRelations *out, Error *err) {
    *out = (CatalogRelations){0};
    CatalogSchema schema = relation->schema;
    StoredObjects objects = {0};
    if (relation->object) objects = transaction_objects(schema.transaction);
    for (uint32_t i = 0; i < objects.count; i++) {
        if (objects.items[i]->kind != OBJECT_VIEW) continue;
        schema.object = transaction_find_id(schema.transaction, objects.items[i]->schema_id);
        if (!schema.object) continue;
        schema.name = schema.object->name;
        CatalogRelation view = relation_of_object(&schema, objects.items[i]);
        TRY(add_if_dependent(statement, view, relation, out, err));
    }
    const TempSchema *temp = statement->catalog.temp;
    for (uint32_t i = 0; temp && i < temp->relations.count; i++) {
        CatalogRelation view = relation_of_temp(&temp->relations.items[i]);
        TRY(add_if_dependent(statement, view, relation, out, err));
    }
    return true;
}

// Binds the view as if the column had been dropped. That spoils the loaded view.
static bool needs_column(Statement *statement, const CatalogRelation *view,
                         const CatalogRelation *table, int32_t field_id, bool *out, Error *err) {
    for (uint32_t i = 0; i < view->view->uses.count; i++) {
        ViewUse *use = &view->view->uses.items[i];
        for (uint32_t j = 0; is_use_of(view, use, table) && j < use->columns.count; j++)
            if (use->columns.items[j].id == field_id) use->columns.items[j].id = 0;
    }
    Definer definer = statement_definer(statement, err);
    *out = !define_view(&definer, view);
    return !*out || error_is(err, SQLSTATE_FEATURE_NOT_SUPPORTED);
}

bool list_column_dependents(Statement *statement, const CatalogRelation *table, uint32_t position,
                            CatalogRelations *out, Error *err) {
    CatalogRelations views;
    TRY(list_dependents(statement, table, &views, err));
    *out = (CatalogRelations){0};
    int32_t field_id = table->definition->columns.items[position].id.id;
    for (uint32_t i = 0; i < views.count; i++) {
        bool is_needed = false;
        TRY(needs_column(statement, &views.items[i], table, field_id, &is_needed, err));
        if (is_needed) TRY(ARRAY_PUSH(statement->arena, out, views.items[i], err));
    }
    return true;
}

static void redirect_use(ViewUse *use, const CatalogRelation *before,
                         const CatalogRelation *after) {
    use->id = after->id;
    for (uint32_t i = 0; i < use->columns.count; i++) {
        UsedColumn *column = &use->columns.items[i];
        uint32_t position = lake_column_position(before->definition, column->id);
        column->id =
            position == LAKE_NO_COLUMN ? 0 : after->definition->columns.items[position].id.id;
    }
}

bool redirect_views(Statement *statement, CatalogRelations views, const CatalogRelation *before,
                    const CatalogRelation *after, Error *err) {
    for (uint32_t v = 0; v < views.count; v++) {
        CatalogRelation *view = &views.items[v];
        for (uint32_t i = 0; i < view->view->uses.count; i++) {
            ViewUse *use = &view->view->uses.items[i];
            if (is_use_of(view, use, before)) redirect_use(use, before, after);
        }
        TRY(save_relation(statement, view, err));
    }
    return true;
}

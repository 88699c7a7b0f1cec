// DROP TABLE, DROP VIEW and TRUNCATE.
#include "engine/define/parts.h"
#include "engine/notices.h"

static bool is_listed(CatalogRelations relations, const CatalogRelation *relation) {
    for (uint32_t i = 0; i < relations.count; i++)
        if (relations.items[i].id == relation->id &&
            relations.items[i].schema.transaction == relation->schema.transaction)
            return true;
    return false;
}

static bool fail_depended_on(const CatalogRelation *relation, const CatalogRelation *view,
                             Error *err) {
    error_set(err, 0, SQLSTATE_DEPENDENT_OBJECTS_STILL_EXIST,
              "cannot drop \"%s\" because view \"%s\" depends on it", relation->name, view->name);
    error_hint(err, "Add CASCADE to drop the views too.");
    return false;
}

bool drop_relations(Statement *statement, CatalogRelations relations, uint32_t named, bool cascade,
                    Error *err) {
    for (uint32_t i = 0; i < relations.count; i++) {
        CatalogRelation relation = relations.items[i];
        CatalogRelations views;
        TRY(list_dependents(statement, &relation, &views, err));
        for (uint32_t j = 0; j < views.count; j++) {
            if (is_listed(relations, &views.items[j])) continue;
            if (!cascade) return fail_depended_on(&relation, &views.items[j], err);
            TRY(ARRAY_PUSH(statement->arena, &relations, views.items[j], err));
        }
        if (i >= named)
            TRY(statement_notify(statement, err, "drop cascades to %s %s", kind_name(&relation),
                                 relation.name));
        TRY(remove_relation(statement, &relation, err));
    }
    return true;
}

static bool find_targets(Statement *statement, CatalogRelations *out, Error *err) {
    const AstStatement *ast = statement->ast;
    for (uint32_t i = 0; i < ast->targets.count; i++) {
        CatalogRelation relation;
        TRY(find_defined(statement, ast->targets.items[i], &relation, err));
        if (!relation.name || is_listed(*out, &relation)) continue;
        TRY(check_kind(&relation, ast->object == AST_OBJECT_VIEW, err));
        TRY(ARRAY_PUSH(statement->arena, out, relation, err));
    }
    return true;
}

bool run_drop(Statement *statement, Error *err) {
    CatalogRelations targets = {0};
    return find_targets(statement, &targets, err) &&
           drop_relations(statement, targets, targets.count, statement->ast->cascade, err);
}

bool run_truncate(Statement *statement, Error *err) {
    CatalogRelations tables = {0};
    TRY(find_targets(statement, &tables, err));
    for (uint32_t i = 0; i < tables.count; i++)
        TRY(remove_rows(statement, &tables.items[i], err));
    return true;
}

// What depends on what. As in PostgreSQL, a view has a rule, and it is the rule that depends on
// the relations that the view reads.
#include "catalog/pg/tables.h"

static bool is_used(const ListedRelation *view, const ViewUse *use, const CatalogRelation *other) {
    if (use->id != other->id) return false;
    if (use->id < 0) return true;
    const char *datastore = use->datastore ? use->datastore : view->relation.schema.datastore;
    if (other->schema.datastore && (!datastore || strcmp(datastore, other->schema.datastore) != 0))
        return false;
    return use->id > 0 ||
           (strcmp(use->name, other->name) == 0 && strcmp(use->schema, other->schema.name) == 0);
}

typedef bool UseVisitor(const Walk *walk, const ListedRelation *view, const ListedRelation *used);

// Visits each relation once, by however many names the view reads it.
static bool visit_uses(const Walk *walk, const ListedRelation *view, UseVisitor *visit) {
    const RelationDetails *details;
    TRY(walk_describe(walk, view, &details));
    for (uint32_t i = 0; i < walk->objects->relations.count; i++) {
        const ListedRelation *other = &walk->objects->relations.items[i];
        bool is_read = false;
        for (uint32_t u = 0; !is_read && u < details->uses.count; u++)
            is_read = is_used(view, &details->uses.items[u], &other->relation);
        if (is_read) TRY(visit(walk, view, other));
    }
    return true;
}

static bool add_dependency(const Walk *walk, uint32_t catalog, uint32_t oid,
                           uint32_t needed_catalog, uint32_t needed, const char *type) {
    return ADD_ROW(walk, {"classid", system_number(catalog)}, {"objid", system_number(oid)},
                   {"refclassid", system_number(needed_catalog)},
                   {"refobjid", system_number(needed)}, {"deptype", system_text(type)});
}

static bool add_use(const Walk *walk, const ListedRelation *view, const ListedRelation *used) {
    return add_dependency(walk, OID_PG_REWRITE, part_oid(view->oid, 0), OID_PG_CLASS, used->oid,
                          "n");
}

static bool add_dependencies(const Walk *walk, const ListedRelation *relation) {
    if (relation->relation.kind == RELATION_SYSTEM) return true;
    uint32_t oid = relation->oid;
    TRY(add_dependency(walk, OID_PG_CLASS, oid, OID_PG_NAMESPACE, relation->schema->oid, "n"));
    if (!relation->is_view) return true;
    return add_dependency(walk, OID_PG_REWRITE, part_oid(oid, 0), OID_PG_CLASS, oid, "i") &&
           visit_uses(walk, relation, add_use);
}

static bool add_rule(const Walk *walk, const ListedRelation *relation) {
    if (!relation->is_view) return true;
    Value definition;
    return walk_view_definition(walk, relation, &definition) &&
           ADD_ROW(walk, {"oid", system_number(part_oid(relation->oid, 0))},
                   {"ev_action", definition});
}

static bool add_table_usage(const Walk *walk, const ListedRelation *view,
                            const ListedRelation *used) {
    UNUSED(view);
    bool may_see;
    TRY(walk_may_see(walk, used, &may_see));
    return !may_see || ADD_ROW(walk, {"table_catalog", database_cell(walk)},
                               {"table_schema", system_text(used->schema->name)},
                               {"table_name", system_text(used->name)});
}

static bool add_table_usages(const Walk *walk, const ListedRelation *relation) {
    return relation->relation.kind != RELATION_VIEW || visit_uses(walk, relation, add_table_usage);
}

const PgTable pg_dependency_tables[] = {
    {"pg_depend", 2608,
     "classid oid, objid oid, objsubid int4 = 0, refclassid oid, refobjid oid, "
     "refobjsubid int4 = 0, deptype \"char\"",
     .add_relation = add_dependencies},
    {"pg_rewrite", OID_PG_REWRITE,
     "oid oid, rulename name = _RETURN, ev_class oid, ev_type \"char\" = 1, "
     "ev_enabled \"char\" = O, is_instead bool = t, ev_qual pg_node_tree = <>, "
     "ev_action pg_node_tree",
     .add_relation = add_rule, .key.oid = "ev_class"},
    {"view_table_usage", 0, "view_*, table_*", .add_relation = add_table_usages,
     .key = {.database = "view_catalog", .schema = "view_schema", .name = "view_name"}},
    {0},
};

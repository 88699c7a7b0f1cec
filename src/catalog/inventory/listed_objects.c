// Lays out the schemas and relations of all datastores as one database.
#include <stdlib.h>

#include "base/stable_sort.h"
#include "catalog/datastore.h"
#include "catalog/foreign/readings.h"
#include "catalog/inventory/inventory.h"
#include "catalog/system/system.h"

// ---- Looking up

const ListedSchema *listed_schema_by_oid(const ListedObjects *objects, uint32_t oid) {
    for (uint32_t i = 0; i < objects->schemas.count; i++)
        if (objects->schemas.items[i].oid == oid) return &objects->schemas.items[i];
    return NULL;
}

static bool is_same_schema(const CatalogSchema *a, const CatalogSchema *b) {
    return a->datastore == b->datastore && strcmp(a->name, b->name) == 0;
}

const ListedSchema *listed_schema_of(const ListedObjects *objects, const CatalogSchema *schema) {
    for (uint32_t i = 0; i < objects->schemas.count; i++)
        if (is_same_schema(&objects->schemas.items[i].schema, schema))
            return &objects->schemas.items[i];
    return NULL;
}

static int compare_oid_with_relation(const void *key, const void *item) {
    uint32_t oid = *(const uint32_t *)key, other = ((const ListedRelation *)item)->oid;
    return (oid > other) - (oid < other);
}

const ListedRelation *listed_relation_by_oid(const ListedObjects *objects, uint32_t oid) {
    if (objects->relations.count == 0) return NULL;
    return bsearch(&oid, objects->relations.items, objects->relations.count, sizeof(ListedRelation),
                   compare_oid_with_relation);
}

const ListedRelation *listed_relation_of(const Catalog *catalog, const ListedObjects *objects,
                                         const CatalogRelation *relation) {
    for (uint32_t oid = relation_oid(catalog, relation);; oid = oid_after(oid)) {
        const ListedRelation *listed = listed_relation_by_oid(objects, oid);
        if (!listed || (is_same_schema(&listed->relation.schema, &relation->schema) &&
                        strcmp(listed->name, relation->name) == 0))
            return listed;
    }
}

// ---- Schemas

// After a failure to list something of the datastore's. A bucket that is down should keep only its
// own tables from being listed, unless it is the default datastore.
static bool do_without(const CatalogSession *session, const Datastore *datastore, Error *err) {
    const Catalog *catalog = session->catalog;
    TRY(datastore && datastore != &catalog->datastores.items[catalog->default_index]);
    return path_is_url(datastore->folder) && !error_ends_statement(err) &&
           warn_of_unlisted(session, err);
}

static bool finds_schema(const CatalogSession *session, const char *text,
                         const CatalogSchema *schema, bool *out, Error *err) {
    AstName name = name_quoted(text);
    CatalogSchema found;
    TRY(catalog_find_schema(session, &(AstNameList){.items = &name, .count = 1}, &found, err));
    *out = found.name && is_same_schema(&found, schema);
    return true;
}

static bool name_schema(const CatalogSession *session, const CatalogSchema *schema, Arena *arena,
                        const char **out, Error *err) {
    *out = schema->is_temporary ? LISTED_TEMPORARY_SCHEMA : schema->name;
    bool is_in_default = schema_is_in_default_datastore(session->catalog, schema);
    if (!schema->datastore || (is_in_default && !schema->readings)) return true;
    // A keeper's schema may have a name that tarn reserves, and the keeper may not answer.
    const char *short_name = is_in_default ? schema->name : schema->datastore;
    bool is_found = !schema->kept;
    if (!finds_schema(session, short_name, schema, &is_found, err))
        TRY(schema->readings && !error_ends_statement(err));
    *out =
        is_found ? short_name : arena_format(arena, err, "%s.%s", schema->datastore, schema->name);
    return *out != NULL;
}

static bool gather_schemas(const CatalogSession *session, Arena *arena, ListedObjects *out,
                           Error *err) {
    CatalogSchemas schemas = {0};
    for (uint32_t i = 0; i < session->catalog->datastores.count; i++) {
        const Datastore *datastore = &session->catalog->datastores.items[i];
        TRY(datastore_list_schemas(session, datastore, arena, &schemas, err) ||
            do_without(session, datastore, err));
    }
    TRY(ARRAY_PUSH(arena, &schemas, pg_catalog_schema, err));
    TRY(ARRAY_PUSH(arena, &schemas, (CatalogSchema){.name = INFORMATION_SCHEMA}, err));
    if (session->temp) TRY(ARRAY_PUSH(arena, &schemas, temporary_schema, err));
    for (uint32_t i = 0; i < schemas.count; i++) {
        const CatalogSchema *schema = &schemas.items[i];
        ListedSchema listed = {.oid = schema_oid(session->catalog, schema), .schema = *schema};
        while (listed_schema_by_oid(out, listed.oid))
            listed.oid = oid_after(listed.oid);
        if (schema->object) listed.comment = schema->object->comment;
        TRY(name_schema(session, schema, arena, &listed.name, err));
        TRY(ARRAY_PUSH(arena, &out->schemas, listed, err));
    }
    return true;
}

// ---- Relations

static bool gather_relations(const CatalogSession *session, const ListedSchema *schema,
                             Arena *arena, ListedObjects *out, Error *err) {
    CatalogRelations relations = {0};
    TRY(schema_list_relations(session, &schema->schema, arena, &relations, err) ||
        do_without(session, schema_datastore(session, &schema->schema), err));
    for (uint32_t i = 0; i < relations.count; i++) {
        const CatalogRelation *relation = &relations.items[i];
        ListedRelation listed = {.oid = relation_oid(session->catalog, relation),
                                 .name = relation->name,
                                 .schema = schema,
                                 .relation = *relation};
        listed.is_view = relation->kind == RELATION_SYSTEM ? listed.oid >= OID_FIRST_SYSTEM_VIEW
                                                           : relation->kind == RELATION_VIEW;
        TRY(ARRAY_PUSH(arena, &out->relations, listed, err));
    }
    return true;
}

static int compare_by_name(const void *a, const void *b) {
    return strcmp(((const ListedRelation *)a)->name, ((const ListedRelation *)b)->name);
}

// A stored relation comes before others with its OID, so that those do not move it.
static int compare_by_oid(const void *a, const void *b) {
    const ListedRelation *left = a, *right = b;
    if (left->oid != right->oid) return left->oid < right->oid ? -1 : 1;
    if (left->relation.id != right->relation.id)
        return left->relation.id > right->relation.id ? -1 : 1;
    return compare_by_name(a, b);
}

static void sort_relations(ListedObjects *objects, int (*compare)(const void *, const void *)) {
    stable_sort(objects->relations.items, objects->relations.count, sizeof(ListedRelation),
                compare);
}

static void mark_first_on_path(ListedRelation *namesakes, uint32_t count, CatalogSchemas path) {
    for (uint32_t step = 0; step < path.count; step++) {
        for (uint32_t i = 0; i < count; i++) {
            namesakes[i].is_visible =
                is_same_schema(&namesakes[i].relation.schema, &path.items[step]);
            if (namesakes[i].is_visible) return;
        }
    }
}

static void mark_visible(ListedObjects *objects, CatalogSchemas path) {
    sort_relations(objects, compare_by_name);
    ListedRelation *all = objects->relations.items;
    for (uint32_t first = 0, end = 0; first < objects->relations.count; first = end) {
        while (end < objects->relations.count && compare_by_name(&all[first], &all[end]) == 0)
            end++;
        mark_first_on_path(&all[first], end - first, path);
    }
}

static void make_oids_unique(ListedObjects *objects) {
    ListedRelation *all = objects->relations.items;
    for (bool has_moved = true; has_moved;) {
        sort_relations(objects, compare_by_oid);
        has_moved = false;
        for (uint32_t i = objects->relations.count; i-- > 1;) {
            if (all[i].oid != all[i - 1].oid) continue;
            all[i].oid = oid_after(all[i].oid);
            has_moved = true;
        }
    }
}

bool listed_objects_gather(const CatalogSession *session, Arena *arena, ListedObjects *out,
                           Error *err) {
    *out = (ListedObjects){0};
    CatalogSchemas path;
    TRY(gather_schemas(session, arena, out, err));
    for (uint32_t i = 0; i < out->schemas.count; i++)
        TRY(gather_relations(session, &out->schemas.items[i], arena, out, err));
    TRY(catalog_lookup_path(session, arena, &path, err));
    mark_visible(out, path);
    make_oids_unique(out);
    return true;
}

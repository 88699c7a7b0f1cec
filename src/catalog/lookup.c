// Which relation a name means, and which relations there are.
#include "base/spelling.h"
#include "base/stable_sort.h"
#include "catalog/datastore.h"
#include "catalog/foreign/names.h"
#include "catalog/foreign/readings.h"
#include "catalog/inventory/inventory.h"
#include "catalog/system/system.h"
#include "catalog/users/privileges.h"

enum { NAME_MAX_PARTS = 3 };

// ---- Listing

static CatalogRelation system_relation(const SystemTable *table) {
    return (CatalogRelation){
        .kind = RELATION_SYSTEM, .schema.name = table->schema, .name = table->name};
}

static bool list_stored(const CatalogSchema *schema, Arena *arena, CatalogRelations *out,
                        Error *err) {
    StoredObjects objects = transaction_objects(schema->transaction);
    for (uint32_t i = 0; i < objects.count; i++)
        if (objects.items[i]->schema_id == schema->object->id)
            TRY(ARRAY_PUSH(arena, out, relation_of_object(schema, objects.items[i]), err));
    return true;
}

// A stored or foreign table hides files of its name.
static bool list_files(const CatalogSession *session, const Datastore *datastore,
                       const CatalogSchema *schema, Arena *arena, CatalogRelations *out,
                       Error *err) {
    FileTables tables;
    TRY(datastore_list_tables(session->io, datastore, arena, &tables, err));
    for (uint32_t i = 0; i < tables.count; i++) {
        AstName name = name_quoted(tables.items[i].name);
        if (schema->object && stored_object_match(schema->transaction, schema->object->id, &name))
            continue;
        bool is_hidden;
        TRY(foreign_hides_files(session, schema, name.text, &is_hidden, err));
        if (is_hidden) continue;
        CatalogRelation files = {.kind = RELATION_FILES, .schema = *schema, .name = name.text};
        if (tables.items[i].matches.count > 0) files.files = &tables.items[i];
        TRY(ARRAY_PUSH(arena, out, files, err));
    }
    return true;
}

bool schema_list_relations(const CatalogSession *session, const CatalogSchema *schema, Arena *arena,
                           CatalogRelations *out, Error *err) {
    const TempSchema *temp = schema->is_temporary ? session->temp : NULL;
    for (uint32_t i = 0; temp && i < temp->relations.count; i++)
        TRY(ARRAY_PUSH(arena, out, relation_of_temp(&temp->relations.items[i]), err));
    for (uint32_t i = 0; !schema->datastore && i < session->catalog->system_tables.count; i++) {
        const SystemTable *table = session->catalog->system_tables.items[i].table;
        if (strcmp(table->schema, schema->name) == 0)
            TRY(ARRAY_PUSH(arena, out, system_relation(table), err));
    }
    if (schema->object) TRY(list_stored(schema, arena, out, err));
    TRY(foreign_list_relations(session, schema, arena, out, err));
    const Datastore *datastore = schema_files(session, schema);
    return !datastore || list_files(session, datastore, schema, arena, out, err);
}

// Leaves out pg_catalog, which would swamp the user's own.
static bool list_all(const CatalogSession *session, CatalogSchemas schemas, Arena *arena,
                     CatalogRelations *out, Error *err) {
    *out = (CatalogRelations){0};
    for (uint32_t i = 0; i < schemas.count; i++)
        if (schemas.items[i].datastore || strcmp(schemas.items[i].name, PG_CATALOG) != 0)
            TRY(schema_list_relations(session, &schemas.items[i], arena, out, err));
    return true;
}

bool catalog_list_relations(const CatalogSession *session, Arena *arena, CatalogRelations *out,
                            Error *err) {
    CatalogSchemas schemas;
    TRY(catalog_list_schemas(session, arena, &schemas, err));
    TRY(ARRAY_PUSH(arena, &schemas, temporary_schema, err));
    TRY(ARRAY_PUSH(arena, &schemas, (CatalogSchema){.name = "system"}, err));
    return list_all(session, schemas, arena, out, err);
}

// The schemas in which a name with these qualifiers is sought, in order.
static bool schemas_to_search(const CatalogSession *session, AstNameList qualifiers, Arena *arena,
                              CatalogSchemas *out, Error *err) {
    if (qualifiers.count == 0) return catalog_lookup_path(session, arena, out, err);
    *out = (CatalogSchemas){0};
    CatalogSchema schema;
    TRY(catalog_find_schema(session, &qualifiers, &schema, err));
    return !schema.name || ARRAY_PUSH(arena, out, schema, err);
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

bool catalog_list_tables(const CatalogSession *session, Arena *arena, TableNames *out, Error *err) {
    CatalogSchemas schemas;
    CatalogRelations relations;
    TRY(catalog_lookup_path(session, arena, &schemas, err));
    TRY(list_all(session, schemas, arena, &relations, err));
    *out = (TableNames){0};
    for (uint32_t i = 0; i < relations.count; i++)
        TRY(ARRAY_PUSH(arena, out, relations.items[i].name, err));
    if (out->count == 0) return true;
    stable_sort((void *)out->items, out->count, sizeof *out->items, compare_names);
    uint32_t count = 1;
    for (uint32_t i = 1; i < out->count; i++)
        if (strcmp(out->items[i], out->items[count - 1]) != 0) out->items[count++] = out->items[i];
    out->count = count;
    return true;
}

// ---- Finding

static void find_system(const Catalog *catalog, const CatalogSchema *schema, const AstName *name,
                        CatalogRelation *out) {
    for (uint32_t i = 0; i < catalog->system_tables.count; i++) {
        const SystemTable *table = catalog->system_tables.items[i].table;
        if (strcmp(table->schema, schema->name) == 0 &&
            catalog_match_name(name, table->name, strlen(table->name)) != MATCH_NONE)
            *out = system_relation(table);
    }
}

bool schema_find_relation(const CatalogSession *session, const CatalogSchema *schema,
                          const AstName *name, Arena *arena, CatalogRelation *out, Error *err) {
    *out = (CatalogRelation){0};
    if (schema->is_temporary) {
        const TempRelation *temp = temp_schema_match(session->temp, name);
        if (temp) *out = relation_of_temp(temp);
    } else if (!schema->datastore) {
        find_system(session->catalog, schema, name, out);
    } else if (schema->readings) {
        TRY(foreign_find_relation(session, schema, name, out, err));
    } else if (schema->object) {
        const StoredObject *object =
            stored_object_match(schema->transaction, schema->object->id, name);
        if (object) *out = relation_of_object(schema, object);
    }
    const Datastore *datastore = schema_files(session, schema);
    if (out->name || !datastore) return true;
    bool is_hidden;
    TRY(foreign_hides_files(session, schema, name->text, &is_hidden, err));
    if (is_hidden) return true;
    TableFiles *files = arena_alloc(arena, sizeof *files, err);
    TRY(files && datastore_find_table(session->io, datastore, name, arena, files, err));
    // The stored name may differ in case.
    if (files->name) TRY(foreign_hides_files(session, schema, files->name, &is_hidden, err));
    if (!files->name || is_hidden) return true;
    *out = (CatalogRelation){
        .kind = RELATION_FILES, .schema = *schema, .name = files->name, .files = files};
    return true;
}

static bool fail_unknown(const CatalogSession *session, const AstNameList *name,
                         CatalogSchemas searched, Arena *arena, Error *err) {
    Buffer joined = buffer_new(arena);
    for (uint32_t i = 0; i < name->count; i++)
        buffer_format(&joined, "%s%s", i ? "." : "", name->items[i].text);
    const char *text = buffer_text(&joined, err);
    TRY(text);
    int32_t position = name->items[0].position;
    if (name->count > NAME_MAX_PARTS && searched.count == 0)
        return FAIL_AT(err, position, SQLSTATE_SYNTAX_ERROR,
                       "improper qualified name (too many dotted names): %s", text);
    const Datastore *missing = NULL;
    CatalogRelations known = {0};
    for (uint32_t i = 0; i < searched.count; i++) {
        const Datastore *datastore = schema_files(session, &searched.items[i]);
        PathKind kind = PATH_FOLDER;
        if (datastore) TRY(path_kind(session->io, datastore->folder, &kind, err));
        if (kind != PATH_FOLDER) missing = datastore;
        TRY(schema_list_relations(session, &searched.items[i], arena, &known, err));
    }
    Spelling spelling = spelling_new(name_last(name)->text);
    bool knows_own = false;
    for (uint32_t i = 0; i < known.count; i++) {
        spelling_consider(&spelling, known.items[i].name);
        knows_own |= known.items[i].kind != RELATION_SYSTEM;
    }
    error_set(err, position, SQLSTATE_UNDEFINED_TABLE, "relation \"%s\" does not exist", text);
    if (spelling.best) error_hint(err, "Did you mean \"%s\"?", spelling.best);
    if (missing && !knows_own)
        error_hint(err, "Check the location of datastore \"%s\": there is no folder \"%s\".",
                   missing->name, missing->folder);
    return false;
}

static bool find_by_name(const CatalogSession *session, const AstNameList *name, Arena *arena,
                         CatalogRelation *out, Error *err) {
    CatalogSchemas schemas;
    TRY(schemas_to_search(session, name_qualifiers(name), arena, &schemas, err));
    for (uint32_t i = 0; i < schemas.count; i++) {
        TRY(schema_find_relation(session, &schemas.items[i], name_last(name), arena, out, err));
        if (out->name) return true;
    }
    return fail_unknown(session, name, schemas, arena, err);
}

static bool find_by_id(const CatalogSession *session, const char *datastore, int64_t id,
                       CatalogRelation *out, Error *err) {
    *out = (CatalogRelation){0};
    if (id < 0) {
        const TempRelation *temp = temp_schema_find_id(session->temp, id);
        if (temp) *out = relation_of_temp(temp);
        return true;
    }
    CatalogSchema schema = {0};
    AstName name = name_quoted(datastore);
    if (datastore) TRY(catalog_find_datastore(session, &name, &schema, err));
    const StoredObject *object =
        schema.transaction ? transaction_find_id(schema.transaction, id) : NULL;
    if (!object || object->kind == OBJECT_SCHEMA) return true;
    schema.object = transaction_find_id(schema.transaction, object->schema_id);
    if (!schema.object) return true;
    schema.name = schema.object->name;
    *out = relation_of_object(&schema, object);
    return true;
}

static bool find_used(const CatalogSession *session, const AstNameList *name, Arena *arena,
                      CatalogRelation *out, Error *err) {
    const CatalogRelation *view = session->open_view->relation;
    const char *key = view_use_key(name, arena, err);
    TRY(key);
    const ViewUse *use = view_uses_find(&view->view->uses, key);
    if (!use) return fail_unknown(session, name, (CatalogSchemas){0}, arena, err);
    const char *datastore = use->datastore ? use->datastore : view->schema.datastore;
    if (use->id != 0) {
        TRY(find_by_id(session, datastore, use->id, out, err));
        return out->name || FAIL(err, SQLSTATE_UNDEFINED_TABLE,
                                 "relation \"%s\", which view \"%s\" reads, has been dropped",
                                 use->name, view->name);
    }
    AstName parts[] = {name_quoted(datastore), name_quoted(use->schema), name_quoted(use->name)};
    uint32_t skipped = !use->datastore && (!datastore || schema_name_is_reserved(use->schema));
    AstNameList full = {.items = parts + skipped, .count = COUNT_OF(parts) - skipped};
    return find_by_name(session, &full, arena, out, err);
}

bool catalog_name_relation(const CatalogSession *session, const AstNameList *name, Arena *arena,
                           CatalogRelation *out, Error *err) {
    *out = (CatalogRelation){0};
    return (session->open_view ? find_used : find_by_name)(session, name, arena, out, err);
}

bool catalog_use_relation(const CatalogSession *session, const AstNameList *name, Privileges needed,
                          Arena *arena, CatalogRelation *out, Error *err) {
    TRY(catalog_name_relation(session, name, arena, out, err));
    TRY(relation_check_privileges(session, out, needed, err));
    const ListedObjects *objects; // A scan may ask for them from any thread.
    if (out->kind == RELATION_SYSTEM) TRY(inventory_list(session, &objects, err));
    if (out->kept) TRY(readings_pin_table(out->schema.readings, session, out->kept, err));
    return relation_load(session, out, arena, err);
}

bool catalog_find_relation(const CatalogSession *session, const AstNameList *name, Arena *arena,
                           CatalogRelation *out, Error *err) {
    return catalog_use_relation(session, name, PRIVILEGE_SELECT, arena, out, err);
}

bool catalog_open_table(const CatalogSession *session, const AstNameList *name, Arena *arena,
                        const Table **out, Error *err) {
    CatalogRelation relation;
    return catalog_find_relation(session, name, arena, &relation, err) &&
           relation_open_table(session, &relation, arena, out, err);
}

#include "catalog/schema.h"

#include <strings.h>

#include "base/transient.h"
#include "catalog/datastore.h"
#include "catalog/foreign/names.h"
#include "catalog/log/log.h"
#include "catalog/system/system.h"
#include "catalog/users/privileges.h"
#include "sql/parser.h"

static const char default_schema[] = "public";

const CatalogSchema temporary_schema = {.name = "pg_temp", .is_temporary = true};
const CatalogSchema pg_catalog_schema = {.name = PG_CATALOG};

static bool answers_to(const AstName *name, const char *stored) {
    return stored && catalog_match_name(name, stored, strlen(stored)) != MATCH_NONE;
}

bool schema_name_is_reserved(const char *name) {
    static const char *const names[] = {"main", "temp", "system", "information_schema"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcasecmp(name, names[i]) == 0) return true;
    return strncasecmp(name, "pg_", strlen("pg_")) == 0;
}

bool schema_name_is_postgres(const char *name) {
    return strcmp(name, PG_CATALOG) == 0 || strcmp(name, INFORMATION_SCHEMA) == 0;
}

bool schema_is_in_default_datastore(const Catalog *catalog, const CatalogSchema *schema) {
    return schema->datastore && strcmp(schema->datastore, catalog_default_log(catalog).name) == 0;
}

const StoredObject *stored_object_match(const Transaction *transaction, int64_t schema_id,
                                        const AstName *name) {
    if (!transaction) return NULL;
    const StoredObject *best = transaction_find(transaction, schema_id, name->text);
    if (best) return best; // As PostgreSQL has it.
    NameMatch best_match = MATCH_NONE;
    StoredObjects objects = transaction_objects(transaction);
    for (uint32_t i = 0; i < objects.count; i++) {
        const StoredObject *object = objects.items[i];
        if (object->schema_id != schema_id) continue;
        NameMatch match = catalog_match_name(name, object->name, strlen(object->name));
        if (match > best_match) best = object;
        best_match = MAX(best_match, match);
    }
    return best;
}

static bool open_datastore(const CatalogSession *session, const Datastore *datastore,
                           CatalogSchema *out, Error *err) {
    *out = (CatalogSchema){.name = default_schema, .datastore = datastore->name};
    if (!session->transactions) return true;
    if (datastore->log) {
        TRY(transaction_of(session->transactions, datastore->log, &out->transaction, err));
        out->object = transaction_find(out->transaction, NO_SCHEMA, default_schema);
    }
    return foreign_open(session, datastore, out, err);
}

static bool open_public(const CatalogSession *session, const Datastore *datastore,
                        CatalogSchema *out, Error *err) {
    return open_datastore(session, datastore, out, err) &&
           (!out->readings || foreign_move_to_default(session, out, err));
}

bool catalog_find_datastore(const CatalogSession *session, const AstName *name, CatalogSchema *out,
                            Error *err) {
    const Catalog *catalog = session->catalog;
    const Datastore *best = NULL;
    NameMatch best_match = MATCH_NONE;
    for (uint32_t i = 0; name && i < catalog->datastores.count; i++) {
        const Datastore *datastore = &catalog->datastores.items[i];
        NameMatch match = catalog_match_name(name, datastore->name, strlen(datastore->name));
        if (match > best_match) best = datastore;
        best_match = MAX(best_match, match);
    }
    if (!best && catalog->datastores.count > 0 && (!name || answers_to(name, session->database)))
        best = &catalog->datastores.items[catalog->default_index];
    *out = (CatalogSchema){0};
    return !best || open_public(session, best, out, err);
}

// Goes from a datastore's `public` to the named one of its schemas.
static bool move_to_schema(const CatalogSession *session, const AstName *name,
                           CatalogSchema *schema, Error *err) {
    if (schema->readings) return foreign_move_to_schema(session, name, schema, err);
    const StoredObject *object = stored_object_match(schema->transaction, NO_SCHEMA, name);
    if (object) {
        schema->object = object;
        schema->name = object->name;
    } else if (!answers_to(name, default_schema) && !answers_to(name, "main")) {
        *schema = (CatalogSchema){0};
    }
    return true;
}

// Follows the parts of `name` from `first` on.
static bool move_inward(const CatalogSession *session, const AstNameList *name, uint32_t first,
                        CatalogSchema *schema, Error *err) {
    for (uint32_t i = first; i < name->count; i++)
        TRY(foreign_move_inward(session, &name->items[i], schema, err));
    return true;
}

// DuckDB spells it `temp` or `temp.main`.
static bool names_temporary(const AstNameList *name) {
    if (name->count == 2 && strcmp(name->items[1].text, "main") != 0) return false;
    const char *first = name->items[0].text;
    return strcmp(first, "pg_temp") == 0 || strcmp(first, LISTED_TEMPORARY_SCHEMA) == 0 ||
           strcmp(first, "temp") == 0;
}

static const char *system_schema_name(const AstName *name) {
    static const char *const names[] = {"system", PG_CATALOG, INFORMATION_SCHEMA};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (answers_to(name, names[i])) return names[i];
    return NULL;
}

// Finds "datastore.schema", which is how a client that sees one database names it.
static bool find_joined_schema(const CatalogSession *session, const char *text, CatalogSchema *out,
                               Error *err) {
    for (uint32_t i = 0; !out->name && i < session->catalog->datastores.count; i++) {
        const Datastore *datastore = &session->catalog->datastores.items[i];
        size_t length = strlen(datastore->name);
        if (strncmp(text, datastore->name, length) != 0 || text[length] != '.') continue;
        AstName schema = name_quoted(text + length + 1);
        TRY(open_public(session, datastore, out, err));
        TRY(move_to_schema(session, &schema, out, err));
    }
    return true;
}

static bool find_default_schema(const CatalogSession *session, const AstName *datastore_name,
                                CatalogSchema *out, Error *err) {
    TRY(catalog_find_datastore(session, datastore_name, out, err));
    const Datastore *datastore = schema_datastore(session, out);
    if (!datastore || !datastore->options.default_schema) return true;
    AstName schema = name_quoted(datastore->options.default_schema);
    return move_to_schema(session, &schema, out, err);
}

static bool find_schema_of_database(const CatalogSession *session, const AstName *name,
                                    CatalogSchema *out, Error *err) {
    *out = (CatalogSchema){.name = system_schema_name(name)};
    if (names_temporary(&(AstNameList){.items = (AstName *)name, .count = 1}))
        *out = temporary_schema;
    if (out->name) return true;
    TRY(catalog_find_datastore(session, NULL, out, err));
    TRY(move_to_schema(session, name, out, err));
    if (!out->name) TRY(find_default_schema(session, name, out, err));
    return find_joined_schema(session, name->text, out, err);
}

bool catalog_find_schema(const CatalogSession *session, const AstNameList *name, CatalogSchema *out,
                         Error *err) {
    *out = (CatalogSchema){0};
    const AstName *first = &name->items[0];
    if (name->count == 1) return find_schema_of_database(session, first, out, err);
    if (name->count == 2 && names_temporary(name)) {
        *out = temporary_schema;
        return true;
    }
    TRY(catalog_find_datastore(session, first, out, err));
    TRY(move_to_schema(session, &name->items[1], out, err));
    if (!out->name && answers_to(first, session->database))
        TRY(find_schema_of_database(session, &name->items[1], out, err));
    if (out->name) return move_inward(session, name, 2, out, err);
    return catalog_find_datastore(session, NULL, out, err) &&
           move_to_schema(session, first, out, err) && move_inward(session, name, 1, out, err);
}

// The length of the first entry, which ends at a comma outside quotes.
static size_t entry_length(const char *path) {
    size_t length = 0;
    for (bool in_quotes = false; path[length] && (in_quotes || path[length] != ','); length++)
        in_quotes ^= path[length] == '"';
    return length;
}

// In Pivot a bare name means `main`, even in a datastore that also has a `public`.
static bool find_main_beside_public(const CatalogSession *session, CatalogSchema *out, Error *err) {
    TRY(catalog_find_datastore(session, NULL, out, err));
    if (out->name && strcmp(out->name, default_schema) == 0) *out = (CatalogSchema){0};
    return true;
}

static bool add_path_entry(const CatalogSession *session, const char *entry, Arena *arena,
                           CatalogSchemas *out, Error *err) {
    AstNameList name;
    if (!sql_parse_name(entry, arena, &name, err)) return !error_is_transient(err);
    bool is_users = strcmp(name.items[0].text, "$user") == 0;
    if (session->user && is_users) name.items[0] = name_quoted(session->user);
    CatalogSchema schema;
    TRY(catalog_find_schema(session, &name, &schema, err));
    if (is_users && !schema.name) TRY(find_main_beside_public(session, &schema, err));
    Privileges held = PRIVILEGE_USAGE;
    if (schema.name && !session_is_admin(session))
        TRY(schema_privileges(session, session->role, &schema, &held, err));
    return !schema.name || !(held & PRIVILEGE_USAGE) || ARRAY_PUSH(arena, out, schema, err);
}

bool catalog_search_path(const CatalogSession *session, Arena *arena, CatalogSchemas *out,
                         Error *err) {
    *out = (CatalogSchemas){0};
    const char *rest = session->search_path ? session->search_path : default_schema;
    while (*rest) {
        size_t length = entry_length(rest);
        const char *entry = arena_text(arena, rest, length, err);
        TRY(entry && add_path_entry(session, entry, arena, out, err));
        rest += length + (rest[length] == ',');
    }
    return true;
}

bool catalog_lookup_path(const CatalogSession *session, Arena *arena, CatalogSchemas *out,
                         Error *err) {
    CatalogSchemas path;
    TRY(catalog_search_path(session, arena, &path, err));
    bool places_temporary = false, places_catalog = false;
    for (uint32_t i = 0; i < path.count; i++) {
        places_temporary |= path.items[i].is_temporary;
        places_catalog |= strcmp(path.items[i].name, PG_CATALOG) == 0;
    }
    *out = (CatalogSchemas){0};
    if (!places_temporary) TRY(ARRAY_PUSH(arena, out, temporary_schema, err));
    if (!places_catalog) TRY(ARRAY_PUSH(arena, out, pg_catalog_schema, err));
    for (uint32_t i = 0; i < path.count; i++)
        TRY(ARRAY_PUSH(arena, out, path.items[i], err));
    return true;
}

bool datastore_list_schemas(const CatalogSession *session, const Datastore *datastore, Arena *arena,
                            CatalogSchemas *out, Error *err) {
    CatalogSchema schema;
    TRY(open_datastore(session, datastore, &schema, err));
    TRY(schema.readings ? foreign_list_schemas(session, &schema, arena, out, err)
                        : ARRAY_PUSH(arena, out, schema, err));
    if (!schema.transaction) return true;
    const StoredObject *public = schema.object;
    StoredObjects objects = transaction_objects(schema.transaction);
    for (uint32_t i = 0; i < objects.count; i++) {
        schema.object = objects.items[i];
        schema.name = schema.object->name;
        if (schema.object->kind == OBJECT_SCHEMA && schema.object != public)
            TRY(ARRAY_PUSH(arena, out, schema, err));
    }
    return true;
}

bool catalog_list_default_schemas(const CatalogSession *session, Arena *arena, CatalogSchemas *out,
                                  Error *err) {
    const Catalog *catalog = session->catalog;
    *out = (CatalogSchemas){0};
    return catalog->datastores.count == 0 ||
           datastore_list_schemas(session, &catalog->datastores.items[catalog->default_index],
                                  arena, out, err);
}

bool catalog_list_schemas(const CatalogSession *session, Arena *arena, CatalogSchemas *out,
                          Error *err) {
    *out = (CatalogSchemas){0};
    for (uint32_t i = 0; i < session->catalog->datastores.count; i++)
        TRY(datastore_list_schemas(session, &session->catalog->datastores.items[i], arena, out,
                                   err));
    return true;
}

const Datastore *schema_datastore(const CatalogSession *session, const CatalogSchema *schema) {
    const Catalog *catalog = session->catalog;
    for (uint32_t i = 0; schema->datastore && i < catalog->datastores.count; i++)
        if (strcmp(catalog->datastores.items[i].name, schema->datastore) == 0)
            return &catalog->datastores.items[i];
    return NULL;
}

const Datastore *schema_files(const CatalogSession *session, const CatalogSchema *schema) {
    if (strcmp(schema->name, default_schema) != 0) return NULL;
    const Datastore *datastore = schema_datastore(session, schema);
    return datastore && datastore->log ? datastore : NULL;
}

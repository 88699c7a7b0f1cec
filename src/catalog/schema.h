// Which schema a name means. `main` is another name for `public`, which also holds a datastore's
// plain Parquet files, and the database's name is another for the default datastore.
// Ownership: as in transaction/transaction.h. Threads: one at a time.
#pragma once

#include "catalog/catalog.h"
#include "catalog/transaction/transaction.h"

typedef struct CatalogSchema {
    const char *name;
    const char *datastore; // Its name. NULL for the temporary schema and those of system tables.
    Transaction *transaction;
    const StoredObject *object; // NULL also for a `public` that has been dropped.
    bool is_temporary;

    // If another system keeps the datastore, these stand for `transaction` and `object`.
    struct Readings *readings;
    const struct KeptEntry *kept; // NULL for a `public` that the keeper does not have.
} CatalogSchema;

typedef ARRAY(CatalogSchema) CatalogSchemas;

extern const CatalogSchema temporary_schema, pg_catalog_schema;

// What the catalogs call the temporary schema. Clients know one by the number at its end.
#define LISTED_TEMPORARY_SCHEMA "pg_temp_1"

// Whether it is pg_catalog or information_schema.
bool schema_name_is_postgres(const char *name);

bool schema_is_in_default_datastore(const Catalog *catalog, const CatalogSchema *schema);

// Whether the name belongs to the engine, so that no stored schema can have it.
bool schema_name_is_reserved(const char *name);

// The last part of a name that was written, and the parts before it.
static inline const AstName *name_last(const AstNameList *name) {
    return &name->items[name->count - 1];
}

static inline AstNameList name_qualifiers(const AstNameList *name) {
    return (AstNameList){.items = name->items, .count = name->count - 1};
}

// A stored name as if it had been written in quotes.
static inline AstName name_quoted(const char *text) {
    return (AstName){.text = text, .spelling = text, .quoted = true};
}

// Finds `schema`, `datastore` or `datastore.schema`, which may be quoted as one name, and may
// follow the database's. A REST catalog's schema may itself have several parts. `out` has no name
// if there is none.
MUST_USE bool catalog_find_schema(const CatalogSession *session, const AstNameList *name,
                                  CatalogSchema *out, Error *err);

// The schema `public` of the named datastore, or of the default one if `name` is NULL. Likewise.
MUST_USE bool catalog_find_datastore(const CatalogSession *session, const AstName *name,
                                     CatalogSchema *out, Error *err);

// Those on the search path that exist, and that the session's role may use.
MUST_USE bool catalog_search_path(const CatalogSession *session, Arena *arena, CatalogSchemas *out,
                                  Error *err);

// The same after the temporary schema and pg_catalog, unless the path gives those a place.
MUST_USE bool catalog_lookup_path(const CatalogSession *session, Arena *arena, CatalogSchemas *out,
                                  Error *err);

// Those of the default datastore.
MUST_USE bool catalog_list_default_schemas(const CatalogSession *session, Arena *arena,
                                           CatalogSchemas *out, Error *err);

// Those of every datastore.
MUST_USE bool catalog_list_schemas(const CatalogSession *session, Arena *arena, CatalogSchemas *out,
                                   Error *err);

// The schema or relation in `schema_id` that answers best to the name, or NULL.
const StoredObject *stored_object_match(const Transaction *transaction, int64_t schema_id,
                                        const AstName *name);

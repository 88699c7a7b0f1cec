// What one statement sees, as a client of PostgreSQL would know it: one database of schemas and
// relations, each with its OID. Nothing is read until it is asked for, and then only once.
// Ownership: the statement's arena. Threads: any, once inventory_list has been called on the
// connection's own, which opens its transactions. So a user calls that while it is being bound.
#pragma once

#include "catalog/inventory/oid.h"

typedef struct ListedSchema {
    uint32_t oid;
    // It finds the schema when it is quoted. The `public` of a further datastore has that
    // datastore's name, and its other schemas are "datastore.schema".
    const char *name;
    const char *comment; // May be NULL.
    CatalogSchema schema;
} ListedSchema;

typedef struct ListedRelation {
    uint32_t oid;
    const char *name;
    const ListedSchema *schema;
    bool is_view;
    bool is_visible;          // Its bare name finds it.
    CatalogRelation relation; // Not loaded.
} ListedRelation;

typedef struct ListedObjects {
    ARRAY(ListedSchema) schemas;
    ARRAY(ListedRelation) relations; // By rising OID.
} ListedObjects;

typedef struct RelationColumn {
    const char *name;
    Type type;                // Text if tarn cannot read the column.
    const AstType *declared;  // As relation_column gives it. Mostly NULL.
    bool is_required;         // NOT NULL.
    const char *default_text; // As it was written. May be NULL.
    const char *comment;      // May be NULL.
    int32_t id;               // As in UsedColumn.
} RelationColumn;

// All is zero for a relation that is damaged, so that it does not hide the others.
typedef struct RelationDetails {
    ARRAY(RelationColumn) columns; // Their numbers count from 1, without gaps.
    const char *comment;           // May be NULL.
    const char *query;             // Of a view: what follows AS, as it was written.
    ViewUses uses;                 // Of a view.
} RelationDetails;

typedef struct RelationSize {
    bool is_known;
    uint64_t rows, bytes;
} RelationSize;

// ---- inventory.c

// Gives the session an inventory, which is empty yet. The session must not move.
MUST_USE bool inventory_attach(CatalogSession *session, Arena *arena, Error *err);

// Lists folders, but opens no table's files.
MUST_USE bool inventory_list(const CatalogSession *session, const ListedObjects **out, Error *err);

// Whether that has happened, and so the statement's workers may read the connection's state.
bool inventory_is_listed(const CatalogSession *session);

// These two read the metadata or footers of one relation of that list.
MUST_USE bool inventory_describe(const CatalogSession *session, const ListedRelation *relation,
                                 const RelationDetails **out, Error *err);
MUST_USE bool inventory_measure(const CatalogSession *session, const ListedRelation *relation,
                                RelationSize *out, Error *err);

// Whether it can have comments, defaults or NOT NULL. If not, a search for those need not describe
// it.
static inline bool listed_is_defined(const ListedRelation *listed) {
    return listed->relation.kind != RELATION_FILES && listed->relation.kind != RELATION_SYSTEM;
}

// ---- listed_objects.c

MUST_USE bool listed_objects_gather(const CatalogSession *session, Arena *arena, ListedObjects *out,
                                    Error *err);

// These give NULL if there is none. The last two take what catalog_find_schema or
// catalog_name_relation has found.
const ListedSchema *listed_schema_by_oid(const ListedObjects *objects, uint32_t oid);
const ListedRelation *listed_relation_by_oid(const ListedObjects *objects, uint32_t oid);
const ListedSchema *listed_schema_of(const ListedObjects *objects, const CatalogSchema *schema);
const ListedRelation *listed_relation_of(const Catalog *catalog, const ListedObjects *objects,
                                         const CatalogRelation *relation);

// ---- relation_details.c

// Both keep in `arena` only what they give.
MUST_USE bool relation_describe(const CatalogSession *session, CatalogRelation relation,
                                Arena *arena, RelationDetails *out, Error *err);
MUST_USE bool relation_measure(const CatalogSession *session, CatalogRelation relation,
                               Arena *arena, RelationSize *out, Error *err);

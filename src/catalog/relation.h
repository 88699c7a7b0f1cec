// Whatever a name in FROM can mean: a table or a view, stored or temporary, a datastore's plain
// files, a table that another system keeps, or a system table.
// Ownership: the arena of the call that finds it, and the statement. Threads: one at a time.
#pragma once

#include "catalog/schema.h"
#include "catalog/view.h"

typedef enum RelationKind {
    RELATION_TABLE,
    RELATION_VIEW,
    RELATION_FILES,
    RELATION_FOREIGN,
    RELATION_SYSTEM,
} RelationKind;

typedef struct CatalogRelation {
    RelationKind kind;
    CatalogSchema schema;
    const char *name;
    int64_t id; // Negative if it is temporary, and 0 unless tarn keeps it.

    // A table or a view has one of these.
    const TempRelation *temp;
    const StoredObject *object;
    const struct TableFiles *files; // Of plain files, if they have been listed already.
    const struct KeptEntry *kept;   // Of a foreign table.

    // These are set once it is loaded.
    const LakeDefinition *definition; // Of a table.
    StoredTable stored;               // Of a stored table.
    const struct ForeignRelation *foreign;
    const View *view;
    const Table *table; // Of files and system tables.
} CatalogRelation;

typedef ARRAY(CatalogRelation) CatalogRelations;

// ---- lookup.c

// Finds and loads `name`, `schema.name`, `datastore.name` or `datastore.schema.name`. A bare name
// is sought along catalog_lookup_path. Within a view it means
// what it did when the view was made. Fails with 42P01, at the name's position, if there is none,
// and with 42501 unless the session's role holds what is `needed`.
MUST_USE bool catalog_use_relation(const CatalogSession *session, const AstNameList *name,
                                   Privileges needed, Arena *arena, CatalogRelation *out,
                                   Error *err);

// The same, for reading.
MUST_USE bool catalog_find_relation(const CatalogSession *session, const AstNameList *name,
                                    Arena *arena, CatalogRelation *out, Error *err);

// Only finds it, which needs no privilege.
MUST_USE bool catalog_name_relation(const CatalogSession *session, const AstNameList *name,
                                    Arena *arena, CatalogRelation *out, Error *err);

// Nor do these load any. The first leaves `out` with no name if there is none.
MUST_USE bool schema_find_relation(const CatalogSession *session, const CatalogSchema *schema,
                                   const AstName *name, Arena *arena, CatalogRelation *out,
                                   Error *err);
MUST_USE bool schema_list_relations(const CatalogSession *session, const CatalogSchema *schema,
                                    Arena *arena, CatalogRelations *out, Error *err);

// Those of every datastore, then the temporary ones, then those of the schema `system`.
MUST_USE bool catalog_list_relations(const CatalogSession *session, Arena *arena,
                                     CatalogRelations *out, Error *err);

// ---- relation.c

CatalogRelation relation_of_temp(const TempRelation *temp);
CatalogRelation relation_of_object(const CatalogSchema *schema, const StoredObject *object);
MUST_USE bool relation_load(const CatalogSession *session, CatalogRelation *relation, Arena *arena,
                            Error *err);

// Of a loaded table or view. Other relations have none here.
static inline uint32_t relation_column_count(const CatalogRelation *relation) {
    if (relation->view) return relation->view->columns.count;
    return relation->definition ? relation->definition->columns.count : 0;
}

static inline const char *relation_column_name(const CatalogRelation *relation, uint32_t position) {
    return relation->view ? relation->view->columns.items[position].name
                          : relation->definition->columns.items[position].name;
}

// Fails unless it is a table whose rows can be changed.
MUST_USE bool relation_check_writable(const CatalogSession *session,
                                      const CatalogRelation *relation, int32_t position,
                                      Error *err);

// A table's column as it was declared. It has a `type` only if that says more than the column's
// Type: the digits of its seconds, or that it is a temporary table's bare numeric.
MUST_USE bool relation_column(const CatalogRelation *relation, uint32_t position, Arena *arena,
                              AstColumn *out, Error *err);

// Records that text for a column that has its id. NULL forgets it.
MUST_USE bool definition_declare_type(LakeDefinition *definition, const LakeColumn *column,
                                      const char *text, Arena *arena, Error *err);

// Anything but a view, to be scanned.
MUST_USE bool relation_open_table(const CatalogSession *session, const CatalogRelation *relation,
                                  Arena *arena, const Table **out, Error *err);

// A stored or foreign table as it was at a snapshot, which is known by its id or its number, or at
// a timestamptz. Fails with 22023 if the table has no such snapshot.
MUST_USE bool relation_open_past(const CatalogSession *session, const CatalogRelation *relation,
                                 bool is_time, int64_t value, Arena *arena, const Table **out,
                                 Error *err);

// The metadata of a loaded relation that is an Iceberg table, and has been committed. Otherwise
// NULL.
const LakeVersion *relation_version(const CatalogRelation *relation);

// When it was committed, as a timestamptz.
int64_t instant_of_snapshot(const LakeSnapshot *snapshot);

// ---- files/adopt.c

// Describes the *.parquet directly inside `folder`, for a new table of the schema. A relative path
// starts at the datastore. Fails with 42501 if the session may not read them.
MUST_USE bool catalog_adopt_files(const CatalogSession *session, const CatalogSchema *schema,
                                  const char *folder, Arena *arena, LakeDefinition *definition,
                                  DataFiles *out, Error *err);

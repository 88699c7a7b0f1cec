// Finds and lists the schemas and tables that another system keeps. Its schema `main` is called
// `public`, unless it has one of that name too; with neither, `public` is empty.
// Ownership and threads: as in readings.h.
#pragma once

#include "catalog/relation.h"

struct Datastore;

// `schema` comes with the transaction on tarn's own log, if the datastore can have one. If it is a
// keeper's instead, `schema` loses that and gains `readings`, so nothing can be written through it.
MUST_USE bool foreign_open(const CatalogSession *session, const struct Datastore *datastore,
                           CatalogSchema *schema, Error *err);

// These three go from a schema of such a datastore to its default one, to the one of that name, or
// to one within it. They leave `schema` with no name if there is none.
MUST_USE bool foreign_move_to_default(const CatalogSession *session, CatalogSchema *schema,
                                      Error *err);
MUST_USE bool foreign_move_to_schema(const CatalogSession *session, const AstName *name,
                                     CatalogSchema *schema, Error *err);
MUST_USE bool foreign_move_inward(const CatalogSession *session, const AstName *part,
                                  CatalogSchema *schema, Error *err);

// Appends the schemas of the datastore that `any` belongs to.
MUST_USE bool foreign_list_schemas(const CatalogSession *session, const CatalogSchema *any,
                                   Arena *arena, CatalogSchemas *out, Error *err);

// As schema_find_relation and schema_list_relations, but without plain files.
MUST_USE bool foreign_find_relation(const CatalogSession *session, const CatalogSchema *schema,
                                    const AstName *name, CatalogRelation *out, Error *err);
MUST_USE bool foreign_list_relations(const CatalogSession *session, const CatalogSchema *schema,
                                     Arena *arena, CatalogRelations *out, Error *err);

// Whether the keeper has a table or a folder with the name that some plain files would have.
MUST_USE bool foreign_hides_files(const CatalogSession *session, const CatalogSchema *schema,
                                  const char *name, bool *out, Error *err);

// The errors for a change to what another system keeps. All fail with 0A000.
#pragma once

#include "catalog/relation.h"

// The hint ends with the statement that copies the table into a datastore of tarn's own.
bool foreign_refuse_table(const CatalogSession *session, const CatalogRelation *table,
                          int32_t position, Error *err);

// For anything new in the schema or its datastore, and for a change to the schema.
bool foreign_refuse_schema(const CatalogSession *session, const CatalogSchema *schema, Error *err);

// Fails if the path or URL lies within a location that Pivot writes.
MUST_USE bool foreign_check_output(const CatalogSession *session, const char *path, Arena *arena,
                                   Error *err);

bool foreign_refuse_grant(const CatalogSchema *schema, Error *err);

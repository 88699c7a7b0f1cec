// The statements that define schemas, tables and views: CREATE, DROP, ALTER, COMMENT ON, TRUNCATE
// and ANALYZE.
#pragma once

#include "catalog/relation.h"
#include "engine/statement.h"

MUST_USE bool start_definition(Statement *statement, Error *err);

// Gathers statistics for the statement's targets, or for all tables if it has none.
MUST_USE bool run_analyze(Statement *statement, Error *err);

// ---- For the statements about owners and privileges

// Fails with 3F000 if there is none. With no name, it is the first on the search path.
MUST_USE bool find_schema(const Statement *statement, const AstNameList *name, CatalogSchema *out,
                          Error *err);

// Drops the relations, and with `cascade` the views that depend on them. Those from `named` on are
// announced as a consequence of the statement.
MUST_USE bool drop_relations(Statement *statement, CatalogRelations relations, uint32_t named,
                             bool cascade, Error *err);
MUST_USE bool drop_schema(Statement *statement, const CatalogSchema *schema, Error *err);

// Sets up the reading of tables from a crate, with every kind of table and every format.
// Ownership: `arena`.
#pragma once

#include "catalog/catalog.h"
#include "table/travel.h"

// A crate may name any file and bring its own secrets, so this fails with 42501 for a session that
// is confined. Files are reached through `io`.
MUST_USE bool catalog_table_site(const CatalogSession *session, const IoContext *io, Arena *arena,
                                 const TableSite **out, Error *err);

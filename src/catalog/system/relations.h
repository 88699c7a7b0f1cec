// The system tables that describe what the datastores hold. Their first columns are Pivot's.
#pragma once

#include "catalog/catalog.h"

// Registers system.datastores, tables, columns, table_files and snapshots.
MUST_USE bool catalog_add_system_relations(Catalog *catalog, Error *err);

// Gives a catalog the schemas pg_catalog and information_schema.
#pragma once

#include "catalog/catalog.h"

// Those that show connections or their settings are the engine's to add.
MUST_USE bool catalog_add_postgres_tables(Catalog *catalog, Error *err);

// System tables show the engine's own state. A higher layer registers each with the catalog, and
// lists its rows anew for every scan.
// Ownership: a SystemTable and its context outlive the catalog. Threads: any, once registered.
#pragma once

#include "catalog/catalog.h"

typedef struct SystemRows SystemRows;

typedef struct SystemTable {
    const char *schema, *name;
    const TableColumn *columns;
    uint32_t column_count;
    // Gives each row to system_rows_add. `scratch` lasts until it returns.
    bool (*list)(void *context, const CatalogSession *session, Arena *scratch, SystemRows *rows,
                 Error *err);
} SystemTable;

// Cells of bigint and of text. A text, which may be NULL, is shown as far as it is UTF-8.
Value system_number(uint64_t value);
Value system_text(const char *value);

// Copies one cell for each column, in the column's type.
MUST_USE bool system_rows_add(SystemRows *rows, const Value *cells, Error *err);

// The table answers to `schema.name`, which may follow the database's name.
MUST_USE bool catalog_add_system_table(Catalog *catalog, const SystemTable *table, void *context,
                                       Error *err);

// Takes the names as they were registered.
MUST_USE bool catalog_open_system_table(const CatalogSession *session, const char *schema,
                                        const char *name, Arena *arena, const Table **out,
                                        Error *err);

// System tables show the engine's own state. A higher layer registers each with the catalog, and
// lists its rows anew for every scan.
// Ownership: a SystemTable and its context outlive the catalog. Threads: any, once registered.
#pragma once

#include "catalog/catalog.h"

#define PG_CATALOG "pg_catalog"
#define INFORMATION_SCHEMA "information_schema"

typedef struct SystemRows SystemRows;

// Adds each row to `rows`. `scratch` lasts until it returns.
typedef bool SystemLister(void *context, const CatalogSession *session, Arena *scratch,
                          SystemRows *rows, Error *err);

typedef struct SystemTable {
    const char *schema, *name;
    // Each column's name, its type in SQL, and perhaps what rows that leave it out get instead of
    // NULL. It is read only when the table is used. No default has a comma:
    //     "oid oid, nspname name, nspowner oid = 10, nspacl aclitem[]"
    // "table_*" stands for the names table_catalog, table_schema and table_name.
    const char *layout;
    SystemLister *list; // NULL if it never has rows.

    uint32_t oid; // That of one of PostgreSQL's catalogs. Clients see any other table as a view.
    // Its rows take long to list, so a join should scan it last and pass it the keys.
    bool is_costly;
} SystemTable;

// ---- system.c

// The table answers to `schema.name`, which may follow the database's name.
MUST_USE bool catalog_add_system_table(Catalog *catalog, const SystemTable *table, void *context,
                                       Error *err);

// Adds those before the first that has no name.
MUST_USE bool catalog_add_system_tables(Catalog *catalog, const SystemTable *tables, void *context,
                                        Error *err);

// These take the names as they were registered. A table of the schema `system` has the OID 0.
MUST_USE bool catalog_open_system_table(const CatalogSession *session, const char *schema,
                                        const char *name, Arena *arena, const Table **out,
                                        Error *err);
uint32_t system_table_oid(const Catalog *catalog, const char *schema, const char *name);

// ---- rows.c

// A cell takes the type of its column: a number suits any that is held as one, and a text is read
// as a quoted literal would be. A text, which may be NULL, is shown as far as it is UTF-8.
Value system_number(uint64_t value);
Value system_integer(int64_t value);
Value system_text(const char *value);

// A cell for any list of texts.
MUST_USE bool system_texts(const char *const *texts, size_t count, Arena *arena, Value *out,
                           Error *err);

// Copies one cell for each column.
MUST_USE bool system_rows_add(SystemRows *rows, const Value *cells, Error *err);

typedef struct NamedCell {
    const char *column; // NULL after the last.
    Value value;
} NamedCell;

// SYSTEM_ROW(rows, err, {"oid", system_number(11)}, {"nspname", system_text("pg_catalog")})
#define NAMED_CELLS(...) ((const NamedCell[]){__VA_ARGS__, {0}})
#define SYSTEM_ROW(rows, err, ...) system_rows_add_named(rows, NAMED_CELLS(__VA_ARGS__), err)

// Adds a row of these cells, those that have been set since the last row, and the defaults.
MUST_USE bool system_rows_add_named(SystemRows *rows, const NamedCell *cells, Error *err);
MUST_USE bool system_rows_set(SystemRows *rows, const NamedCell *cells, Error *err);

// Whether the query reads the column.
bool system_rows_need(SystemRows *rows, const char *column);

// Sets `*out` unless the query is sure to drop every row that has these cells. Each call for one
// scan names the same columns.
MUST_USE bool system_rows_may_pass(SystemRows *rows, const NamedCell *cells, bool *out, Error *err);

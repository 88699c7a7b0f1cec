// A scan of a system table gathers its rows in memory when it begins, and then scans those.
#include "catalog/system/system.h"

#include "catalog/datastore.h"
#include "catalog/inventory/inventory.h"
#include "catalog/system/rows.h"

enum { ESTIMATED_ROWS = 1000, ESTIMATED_COSTLY_ROWS = 1000000 };

typedef struct OpenTable {
    Table table;
    SystemLayout layout;
    RegisteredTable registered;
    CatalogSession session;
} OpenTable;

// A scan or a cursor of the rows in memory.
typedef struct Inner {
    const TableOps *ops;
    void *state;
    const TableColumn *columns; // The system table's.
    const uint32_t *positions;
} Inner;

static bool gather_rows(const OpenTable *open, const ScanRequest *request, Arena *arena,
                        const Table **out, Error *err) {
    SystemLister *list = open->registered.table->list;
    SystemRows *rows;
    Arena *scratch = arena_child(arena, NULL, err);
    TRY(scratch && system_rows_new(open->layout, request, arena, &rows, err));
    if (list) TRY(list(open->registered.context, &open->session, scratch, rows, err));
    arena_release(scratch);
    return system_rows_finish(rows, open->table.label, out, err);
}

static bool begin_scan(const Table *table, const ScanRequest *request, Arena *arena, void **out,
                       uint64_t *morsel_count, Error *err) {
    const Table *rows;
    Inner *scan = *out = arena_alloc(arena, sizeof *scan, err);
    ScanRequest *renumbered = arena_copy(arena, request, sizeof *request, err);
    uint32_t *positions = arena_array(arena, request->columns.count, sizeof *positions, err);
    TRY(scan && renumbered && positions);
    TRY(gather_rows((const OpenTable *)table, request, arena, &rows, err));
    for (uint32_t i = 0; i < request->columns.count; i++)
        positions[i] = i;
    renumbered->positions = positions;
    *scan = (Inner){.ops = rows->ops, .columns = table->columns, .positions = request->positions};
    return rows->ops->begin_scan(rows, renumbered, arena, &scan->state, morsel_count, err);
}

static bool open_cursor(void *context, Arena *arena, void **out, Error *err) {
    const Inner *scan = context;
    Inner *cursor = *out = arena_copy(arena, scan, sizeof *scan, err);
    return cursor && scan->ops->open_cursor(scan->state, arena, &cursor->state, err);
}

static bool seek(void *context, uint64_t morsel, Error *err) {
    const Inner *cursor = context;
    return cursor->ops->seek(cursor->state, morsel, err);
}

static bool next(void *context, Arena *scratch, Batch *out, bool *ended, Error *err) {
    const Inner *cursor = context;
    TRY(cursor->ops->next(cursor->state, scratch, out, ended, err));
    // The rows' own copies of nested types end with the scan, while a result's must outlive it.
    for (uint32_t i = 0; !*ended && i < out->column_count; i++)
        out->columns[i].type = cursor->columns[cursor->positions[i]].type;
    return true;
}

static const TableOps system_ops = {.bounds = table_type_bounds,
                                    .begin_scan = begin_scan,
                                    .open_cursor = open_cursor,
                                    .seek = seek,
                                    .next = next};

bool catalog_add_system_table(Catalog *catalog, const SystemTable *table, void *context,
                              Error *err) {
    RegisteredTable registered = {.table = table, .context = context};
    return ARRAY_PUSH(catalog->arena, &catalog->system_tables, registered, err);
}

bool catalog_add_system_tables(Catalog *catalog, const SystemTable *tables, void *context,
                               Error *err) {
    for (const SystemTable *table = tables; table->name; table++)
        TRY(catalog_add_system_table(catalog, table, context, err));
    return true;
}

static const RegisteredTable *find_table(const Catalog *catalog, const char *schema,
                                         const char *name) {
    for (uint32_t i = 0; i < catalog->system_tables.count; i++) {
        const SystemTable *table = catalog->system_tables.items[i].table;
        if (strcmp(name, table->name) == 0 && strcmp(schema, table->schema) == 0)
            return &catalog->system_tables.items[i];
    }
    return NULL;
}

uint32_t system_table_oid(const Catalog *catalog, const char *schema, const char *name) {
    const RegisteredTable *found = find_table(catalog, schema, name);
    if (!found || !schema_name_is_postgres(schema)) return 0;
    if (found->table->oid != 0) return found->table->oid;
    return OID_FIRST_SYSTEM_VIEW + 2 * (uint32_t)(found - catalog->system_tables.items);
}

bool catalog_open_system_table(const CatalogSession *session, const char *schema, const char *name,
                               Arena *arena, const Table **out, Error *err) {
    const RegisteredTable *found = find_table(session->catalog, schema, name);
    if (!found)
        return FAIL(err, SQLSTATE_UNDEFINED_TABLE, "relation \"%s.%s\" does not exist", schema,
                    name);
    SystemLayout layout;
    OpenTable *open = arena_alloc(arena, sizeof *open, err);
    const char *label = arena_format(arena, err, "%s.%s", schema, name);
    TRY(open && label && system_layout(session->catalog, found->table, arena, &layout, err));
    *open = (OpenTable){.table = {.ops = &system_ops,
                                  .label = label,
                                  .columns = layout.columns,
                                  .column_count = layout.count},
                        .layout = layout,
                        .registered = *found,
                        .session = *session};
    if (found->table->list)
        open->table.row_count = found->table->is_costly ? ESTIMATED_COSTLY_ROWS : ESTIMATED_ROWS;
    *out = &open->table;
    return true;
}

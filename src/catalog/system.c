// A scan of a system table gathers its rows in memory when it begins, and then scans those.
#include "catalog/system.h"

#include "base/utf8.h"
#include "catalog/datastore.h"
#include "table/memory.h"

enum { ESTIMATED_ROWS = 1000 };

typedef struct OpenTable {
    Table table;
    RegisteredTable registered;
    CatalogSession session;
} OpenTable;

// A scan or a cursor of the rows in memory.
typedef struct Inner {
    const TableOps *ops;
    void *state;
} Inner;

struct SystemRows {
    MemoryWriter *writer;
    Batch row;
};

Value system_number(uint64_t value) {
    return value_integer(type_of(TYPE_INT64), (int64_t)value);
}

Value system_text(const char *value) {
    Type type = type_of(TYPE_TEXT);
    if (!value) return value_null(type);
    return value_string(type, value, utf8_valid_prefix(value, strlen(value)));
}

bool system_rows_add(SystemRows *rows, const Value *cells, Error *err) {
    for (uint32_t i = 0; i < rows->row.column_count; i++)
        rows->row.columns[i] = vector_constant(&cells[i]);
    return memory_writer_add(rows->writer, &rows->row, err);
}

static bool gather_rows(const OpenTable *open, Arena *arena, const Table **out, Error *err) {
    const SystemTable *system = open->registered.table;
    SystemRows rows;
    const MemoryRows *gathered;
    Arena *scratch = arena_child(arena, NULL, err);
    TRY(scratch && batch_alloc(system->column_count, 1, scratch, &rows.row, err));
    TRY(memory_writer_new(system->columns, system->column_count, arena, &rows.writer, err));
    TRY(system->list(open->registered.context, &open->session, scratch, &rows, err));
    arena_release(scratch);
    return memory_writer_finish(rows.writer, &gathered, err) &&
           memory_table(gathered, open->table.label, arena, out, err);
}

static bool begin_scan(const Table *table, const ScanRequest *request, Arena *arena, void **out,
                       uint64_t *morsel_count, Error *err) {
    const Table *rows;
    Inner *scan = *out = arena_alloc(arena, sizeof *scan, err);
    TRY(scan && gather_rows((const OpenTable *)table, arena, &rows, err));
    scan->ops = rows->ops;
    return rows->ops->begin_scan(rows, request, arena, &scan->state, morsel_count, err);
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
    return cursor->ops->next(cursor->state, scratch, out, ended, err);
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

static bool open_table(const CatalogSession *session, RegisteredTable registered, Arena *arena,
                       const Table **out, Error *err) {
    const SystemTable *system = registered.table;
    OpenTable *open = arena_alloc(arena, sizeof *open, err);
    const char *label = arena_format(arena, err, "%s.%s", system->schema, system->name);
    TRY(open && label);
    *open = (OpenTable){.table = {.ops = &system_ops,
                                  .label = label,
                                  .columns = system->columns,
                                  .column_count = system->column_count,
                                  .row_count = ESTIMATED_ROWS},
                        .registered = registered,
                        .session = *session};
    *out = &open->table;
    return true;
}

bool catalog_open_system_table(const CatalogSession *session, const char *schema, const char *name,
                               Arena *arena, const Table **out, Error *err) {
    for (uint32_t i = 0; i < session->catalog->system_tables.count; i++) {
        RegisteredTable registered = session->catalog->system_tables.items[i];
        if (strcmp(schema, registered.table->schema) == 0 &&
            strcmp(name, registered.table->name) == 0)
            return open_table(session, registered, arena, out, err);
    }
    return FAIL(err, SQLSTATE_UNDEFINED_TABLE, "relation \"%s.%s\" does not exist", schema, name);
}

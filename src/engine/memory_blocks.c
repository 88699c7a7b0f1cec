#include "engine/memory_blocks.h"

#include "engine/database.h"
#include "table/cache.h"

// The first five are Pivot's.
enum {
    SLOT,
    NODE,
    STATE,
    READERS,
    BYTES,
    KIND,
    PATH,
    ROW_GROUP,
    NAME,
    ROWS,
    ENCODING,
    COLUMN_COUNT
};

static const TableColumn columns[COLUMN_COUNT] = {
    [SLOT] = {"slot", {.id = TYPE_INT64}},        [NODE] = {"node", {.id = TYPE_INT64}},
    [STATE] = {"state", {.id = TYPE_TEXT}},       [READERS] = {"readers", {.id = TYPE_INT64}},
    [BYTES] = {"bytes", {.id = TYPE_INT64}},      [KIND] = {"kind", {.id = TYPE_TEXT}},
    [PATH] = {"file", {.id = TYPE_TEXT}},         [ROW_GROUP] = {"row_group", {.id = TYPE_INT64}},
    [NAME] = {"column_name", {.id = TYPE_TEXT}},  [ROWS] = {"row_count", {.id = TYPE_INT64}},
    [ENCODING] = {"encoding", {.id = TYPE_TEXT}},
};

static bool add_row(SystemRows *rows, size_t slot, const char *state, const CacheItem *item,
                    Error *err) {
    const CacheLabel *label = &item->label;
    Value none = value_null(type_of(TYPE_INT64));
    Value cells[COLUMN_COUNT] = {
        [SLOT] = system_number(slot),
        [NODE] = system_number(0),
        [STATE] = system_text(state),
        [READERS] = system_number(item->pins),
        [BYTES] = system_number(item->bytes),
        [KIND] = system_text(item->kind),
        [PATH] = system_text(label->file),
        [ROW_GROUP] = label->file ? system_number(label->part) : none,
        [NAME] = system_text(label->column),
        [ROWS] = label->column ? system_number(label->rows) : none,
        [ENCODING] = system_text(label->encoding),
    };
    return system_rows_add(rows, cells, err);
}

static bool list_blocks(void *context, const CatalogSession *session, Arena *scratch,
                        SystemRows *rows, Error *err) {
    UNUSED(session);
    const Database *database = context;
    CacheItems cached;
    TRY(cache_list(database->cache, scratch, &cached, err));
    PoolStats pool = pool_stats(database->pool);
    CacheItem working = {.kind = "working memory", .bytes = pool.used_bytes};
    CacheItem unused = {.bytes = pool.resident_bytes - pool.used_bytes};
    for (size_t i = 0; i < cached.count; i++) {
        working.bytes -= MIN(working.bytes, cached.items[i].bytes);
        TRY(add_row(rows, i, "decompressed_cache", &cached.items[i], err));
    }
    return add_row(rows, cached.count, "pinned", &working, err) &&
           add_row(rows, cached.count + 1, "free", &unused, err);
}

const SystemTable memory_blocks_table = {.schema = "system",
                                         .name = "memory_blocks",
                                         .columns = columns,
                                         .column_count = COLUMN_COUNT,
                                         .list = list_blocks};

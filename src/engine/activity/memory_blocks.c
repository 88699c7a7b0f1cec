#include "engine/activity/memory_blocks.h"

#include "engine/database.h"
#include "table/cache.h"

static bool add_row(SystemRows *rows, size_t slot, const char *state, const CacheItem *item,
                    Error *err) {
    const CacheLabel *label = &item->label;
    Value none = value_null(type_of(TYPE_INT64));
    return SYSTEM_ROW(rows, err, {"slot", system_number(slot)}, {"node", system_number(0)},
                      {"state", system_text(state)}, {"readers", system_number(item->pins)},
                      {"bytes", system_number(item->bytes)}, {"kind", system_text(item->kind)},
                      {"file", system_text(label->file)},
                      {"row_group", label->file ? system_number(label->part) : none},
                      {"column_name", system_text(label->column)},
                      {"row_count", label->column ? system_number(label->rows) : none},
                      {"encoding", system_text(label->encoding)});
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

// The first five columns are Pivot's.
const SystemTable memory_blocks_table = {
    .schema = "system",
    .name = "memory_blocks",
    .layout = "slot bigint, node bigint, state text, readers bigint, bytes bigint, kind text, "
              "file text, row_group bigint, column_name text, row_count bigint, encoding text",
    .list = list_blocks};

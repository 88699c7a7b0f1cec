#include "engine/session/cache_control.h"

#include "base/cancel.h"
#include "catalog/users/privileges.h"
#include "expr/session/cache_control.h"
#include "sql/parser.h"
#include "table/cache.h"
#include "table/morsel_loop.h"

static bool drop(const void *context, uint64_t *entries, Error *err) {
    const Statement *statement = context;
    TRY(session_check_admin(&statement->catalog, "drop the cache", err));
    ColumnCache *cache = statement->connection->database->cache;
    cache_forget_visits(cache);
    *entries = cache_drop_since(cache, 0);
    return true;
}

static bool request_all(const Table *table, Arena *arena, ScanRequest *request, Error *err) {
    uint32_t *positions = arena_array(arena, table->column_count, sizeof *positions, err);
    TRY(request->positions = positions);
    for (uint32_t i = 0; i < table->column_count; i++) {
        if (table->columns[i].unsupported || table->columns[i].is_hidden ||
            table->columns[i].is_twin)
            continue;
        positions[request->output_count++] = i;
        TRY(ARRAY_PUSH(arena, &request->columns, i, err));
    }
    return true;
}

static bool read_table(const Statement *statement, const Table *table, Arena *arena, Error *err) {
    ScanRequest *request = arena_alloc(arena, sizeof *request, err);
    TRY(request);
    *request = (ScanRequest){.first_visit = FIRST_VISIT_KEEPS_ALL,
                             .batch_rows = BATCH_MAX_ROWS,
                             .morsel_rows = DEFAULT_MORSEL_ROWS,
                             .cache = statement->catalog.cache,
                             .cancelled = &statement->connection->cancelled};
    MorselLoop loop = {table->ops};
    Workers alone = {.count = 1, .cancelled = request->cancelled};
    return request_all(table, arena, request, err) &&
           table->ops->begin_scan(table, request, arena, &loop.scan, &loop.morsel_count, err) &&
           morsel_loop_run(&loop, &alone, arena, err);
}

static bool warm(const void *context, const char *text, Arena *scratch, uint64_t *rows,
                 Error *err) {
    const Statement *statement = context;
    Arena *arena = arena_child(scratch, NULL, err);
    AstNameList name;
    TRY(arena && sql_parse_name(text, arena, &name, err));
    const Table *table;
    TRY(catalog_open_table(&statement->catalog, &name, arena, &table, err));
    TRY(read_table(statement, table, arena, err));
    *rows = table->row_count;
    arena_release(arena);
    return true;
}

bool statement_offer_cache(Statement *statement, Error *err) {
    CacheControl control = {.drop = drop, .warm = warm, .context = statement};
    statement->session.cache_control = arena_copy(statement->arena, &control, sizeof control, err);
    return statement->session.cache_control != NULL;
}

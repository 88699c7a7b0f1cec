#include "engine/database.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/machine.h"
#include "base/size.h"
#include "catalog/pg/register.h"
#include "catalog/system/relations.h"
#include "engine/activity/memory_blocks.h"
#include "engine/activity/tables.h"
#include "engine/config/value.h"
#include "engine/portal/pg_cursors.h"
#include "engine/prepare/set.h"
#include "engine/settings/pg_settings.h"
#include "io/remote/remote.h"
#include "plan/bind/expression/type_name.h"
#include "table/cache.h"

enum { DEFAULT_MEMORY_PERCENT = 60 };

// A GROUP BY of 10M rows grew the pool by 60 to 186 MiB, and its repeats by another 2 MiB.
enum { GROWTH_PER_HEADROOM = 8 };
#define MAX_HEADROOM_BYTES (16 * MIB)

static bool choose_budget(const DatabaseOptions *options, size_t *bytes, Error *err) {
    size_t available = machine()->memory_bytes;
    *bytes = MIN(options->memory_bytes, available);
    if (options->memory_bytes > 0) return true;
    uint32_t percent = DEFAULT_MEMORY_PERCENT;
    const char *given = getenv("PIVOT_MEMORY_PCT");
    if (given && *given && !config_parse_count(given, 1, 100, &percent, err)) {
        error_context(err, "PIVOT_MEMORY_PCT");
        return false;
    }
    *bytes = available / 100 * percent;
    return true;
}

static bool create_catalog(Database *database, const DatabaseOptions *options, Error *err) {
    TRY(catalog_create(&database->io, &database->arena, &database->catalog, err));
    catalog_set_type_reader(database->catalog, bind_type_text);
    TRY(catalog_add_postgres_tables(database->catalog, err));
    TRY(catalog_add_system_relations(database->catalog, err));
    TRY(catalog_add_system_table(database->catalog, &prepared_statements_table, NULL, err));
    TRY(catalog_add_system_table(database->catalog, &memory_blocks_table, database, err));
    TRY(catalog_add_system_table(database->catalog, &pg_settings_table, NULL, err));
    TRY(catalog_add_system_table(database->catalog, &pg_cursors_table, NULL, err));
    TRY(catalog_add_system_tables(database->catalog, activity_tables, &database->activity, err));
    for (uint32_t i = 0; i < options->datastore_count; i++) {
        const Datastore *store = &options->datastores[i];
        if (store->rest)
            TRY(catalog_add_rest_datastore(database->catalog, store->name, store->rest,
                                           store->is_default, err));
        else
            TRY(catalog_add_datastore(database->catalog, store->name, store->location,
                                      store->is_default || options->datastore_count == 1, err));
        if (store->is_scratch) TRY(catalog_use_scratch(database->catalog, i, err));
        TRY(catalog_configure_datastore(database->catalog, i, store->options, database->cache,
                                        err));
    }
    return true;
}

static bool create_parts(Database *database, const DatabaseOptions *options, Error *err) {
    size_t budget_bytes;
    TRY(choose_budget(options, &budget_bytes, err) &&
        pool_create(budget_bytes, &database->pool, err));
    account_init(&database->account, database->pool, NULL);
    arena_init(&database->arena, &database->account);
    uint32_t workers = options->workers ? options->workers : machine()->cpu_count;
    TRY(scheduler_create(MIN(workers, MAX_WORKERS), &database->scheduler, err));
    TRY(cache_create(database->pool, &database->cache, err));
    admission_init(&database->admission, pool_budget(database->pool), &database->account,
                   database->cache);
    database->spill_folder.path = options->spill_directory;
    database->spill_folder.limit_bytes = options->spill_limit_bytes;
    TRY(remote_new(options->secrets, &database->spill_folder, &database->arena,
                   &database->io.remote, err));
    database->read_commons.bytes_per_second = options->read_bytes_per_second;
    database->io.commons = &database->read_commons;
    if (options->disk_cache.folder)
        TRY(disk_cache_open(options->disk_cache, &database->arena,
                            &database->read_commons.disk_cache, err));
    database->default_settings = options->default_settings;
    database->is_read_only = options->is_read_only;
    return create_catalog(database, options, err);
}

bool database_open(const DatabaseOptions *options, Database **out, Error *err) {
    TRY(machine_check(err));
    Database *database = calloc(1, sizeof *database);
    if (!database) return FAIL(err, SQLSTATE_OUT_OF_MEMORY, "could not create the database");
    activity_registry_init(&database->activity);
    if (!create_parts(database, options, err)) {
        database_close(database);
        return false;
    }
    *out = database;
    return true;
}

void database_close(Database *database) {
    if (database->scheduler) scheduler_destroy(database->scheduler);
    arena_release(&database->arena);
    activity_registry_destroy(&database->activity);
    if (database->admission.cache) admission_destroy(&database->admission);
    if (database->cache) cache_destroy(database->cache);
    if (database->pool) pool_destroy(database->pool);
    free(database);
}

void database_note_activity(Database *database) {
    atomic_store_explicit(&database->last_active_ns, clock_now_ns(), memory_order_relaxed);
}

void database_trim_if_idle(Database *database, uint64_t idle_ms) {
    uint64_t last_active_ns = atomic_load(&database->last_active_ns);
    if ((clock_now_ns() - last_active_ns) / NS_PER_MS >= idle_ms) pool_trim(database->pool, 0);
}

MemoryMark database_mark(Database *database) {
    return (MemoryMark){.resident_bytes = pool_stats(database->pool).resident_bytes,
                        .peak_working_bytes = database->account.peak_bytes,
                        .cache_loads = cache_stats(database->cache).loads,
                        .headroom_count = database->headroom_count};
}

void database_add_headroom(Database *database, MemoryMark mark) {
    // What the cache took needs none, and clearing pages for it would hold up the next statement.
    size_t growth_bytes =
        MIN(less_or_zero(pool_stats(database->pool).resident_bytes, mark.resident_bytes),
            less_or_zero(database->account.peak_bytes, mark.peak_working_bytes));
    size_t headroom_bytes = MIN(growth_bytes / GROWTH_PER_HEADROOM, MAX_HEADROOM_BYTES);
    if (headroom_bytes < POOL_BLOCK_BYTES) return;
    // Queries that overlap all see the same growth, and only one of them may answer it.
    if (atomic_compare_exchange_strong(&database->headroom_count, &mark.headroom_count,
                                       mark.headroom_count + 1))
        pool_grow(database->pool, headroom_bytes);
}

void database_shrink(Database *database, MemoryMark mark) {
    pool_trim(database->pool, mark.resident_bytes);
    if (pool_stats(database->pool).resident_bytes <= mark.resident_bytes) return;
    cache_drop_since(database->cache, mark.cache_loads);
    pool_trim(database->pool, mark.resident_bytes);
}

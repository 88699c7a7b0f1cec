#include "pgwire/metrics.h"

#include <inttypes.h>

#include "base/logger.h"

static void describe(Buffer *out, const char *name, const char *type, const char *help) {
    buffer_format(out, "# HELP tarn_%s %s\n# TYPE tarn_%s %s\n", name, help, name, type);
}

static void write_single(Buffer *out, const char *name, uint64_t value, const char *help) {
    describe(out, name, strstr(name, "_total") ? "counter" : "gauge", help);
    buffer_format(out, "tarn_%s %" PRIu64 "\n", name, value);
}

static void write_queries(Buffer *out, const ActivityTotals *totals) {
    write_single(out, "queries_running", totals->queries[QUERY_STATE_RUNNING],
                 "Queries that are running.");
    write_single(out, "queries_waiting", totals->queries[QUERY_STATE_WAITING],
                 "Queries that wait for memory.");
    write_single(out, "rows_total", totals->rows, "Rows that queries have given or changed.");

    uint64_t count = 0;
    describe(out, "queries_total", "counter", "Queries that have ended.");
    for (QueryState state = QUERY_STATE_FINISHED; state < QUERY_STATE_COUNT; state++) {
        buffer_format(out, "tarn_queries_total{state=\"%s\"} %" PRIu64 "\n",
                      query_state_names[state], totals->queries[state]);
        count += totals->queries[state];
    }

    describe(out, "query_duration_seconds", "histogram", "How long queries took.");
    for (size_t i = 0; i < DURATION_BUCKET_COUNT; i++)
        buffer_format(out, "tarn_query_duration_seconds_bucket{le=\"%g\"} %" PRIu64 "\n",
                      (double)duration_bucket_ms[i] / 1e3, totals->durations[i]);
    buffer_format(out, "tarn_query_duration_seconds_bucket{le=\"+Inf\"} %" PRIu64 "\n", count);
    buffer_format(out, "tarn_query_duration_seconds_sum %.6f\n", (double)totals->elapsed_ns / 1e9);
    buffer_format(out, "tarn_query_duration_seconds_count %" PRIu64 "\n", count);
}

static void write_memory(Buffer *out, Database *database) {
    PoolStats pool = pool_stats(database->pool);
    CacheStats cache = cache_stats(database->cache);
    write_single(out, "memory_budget_bytes", pool.budget_bytes, "The memory budget.");
    write_single(out, "memory_resident_bytes", pool.resident_bytes,
                 "The part of the budget taken from the system.");
    write_single(out, "memory_used_bytes", pool.used_bytes,
                 "The part of the budget in use, with the column cache.");
    write_single(out, "cache_bytes", cache.bytes, "The size of the column cache.");
    write_single(out, "cache_loads_total", cache.loads, "Entries loaded into the column cache.");
    write_single(out, "spill_bytes", database->spill_folder.used_bytes,
                 "The size of the spill files.");
    write_single(out, "spilled_bytes_total", database->spill_folder.written_bytes,
                 "Bytes written to spill files.");
}

void metrics_write(Database *database, Roster *roster, Buffer *out) {
    ActivityTotals totals = activity_totals(&database->activity);
    write_single(out, "start_time_seconds", (uint64_t)database->activity.started_at / 1000000,
                 "When the server started, in seconds since 1970.");
    write_single(out, "workers", scheduler_worker_count(database->scheduler), "Worker threads.");
    write_single(out, "connections", roster->admitted_count, "Open connections.");
    write_single(out, "connections_limit", roster->max_connections, "The most connections.");
    write_single(out, "connections_total", totals.connections, "Connections admitted.");
    write_single(out, "connections_refused_total", roster->refused_count,
                 "Clients turned away at the connection limit.");
    write_queries(out, &totals);
    write_memory(out, database);
    write_single(out, "log_dropped_lines_total", logger_dropped_lines(),
                 "Lines dropped because the log's reader fell behind.");
}

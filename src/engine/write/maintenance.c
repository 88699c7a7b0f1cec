#include "engine/write/maintenance.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/logger.h"
#include "base/thread.h"
#include "catalog/log/log.h"
#include "catalog/vacuum.h"
#include "engine/script.h"
#include "sql/identifier.h"

enum { COMPACT_INTERVAL_MS = 30 * 1000, VACUUM_INTERVAL_MS = 60 * 60 * 1000 };

typedef struct Tended {
    NamedLog datastore;
    uint64_t compact_due_ms, vacuum_due_ms;
    int64_t compacted_at; // Tables that have not been written to since this entry are left alone.
} Tended;

struct Maintenance {
    ResultSink sink;
    Database *database;
    pthread_t thread;
    int stop_event;
    atomic_bool stopping;
    uint32_t count;
    Tended tended[];
};

typedef bool Chore(Maintenance *maintenance, Tended *tended, Arena *arena, Error *err);

static void report_failure(const Maintenance *maintenance, const Tended *tended, const Error *err) {
    if (atomic_load(&maintenance->stopping) || error_is(err, SQLSTATE_SERIALIZATION_FAILURE))
        return;
    log_event(LOG_ERROR, "maintenance", "could not maintain datastore",
              LOG_TEXT("datastore", tended->datastore.name), LOG_TEXT("error", err->message));
}

// ---- Compaction

static bool ignore_statement(ResultSink *sink, const Statement *statement, Error *err) {
    UNUSED(statement);
    return sink->watch(sink, err);
}

static bool ignore_rows(ResultSink *sink, const Batch *batch, Error *err) {
    UNUSED(batch);
    return sink->watch(sink, err);
}

static bool check_running(ResultSink *sink, Error *err) {
    return !atomic_load(&((Maintenance *)sink)->stopping) ||
           FAIL(err, SQLSTATE_ADMIN_SHUTDOWN, "the server is stopping");
}

static void append_name(Buffer *sql, const char *before, const char *name) {
    buffer_append_text(sql, before);
    sql_quote_name(name, sql);
}

static bool list_compactions(Connection *connection, Tended *tended, Arena *arena, TextList *out,
                             Error *err) {
    Transaction *transaction;
    TRY(transaction_of(connection->transactions, tended->datastore.log, &transaction, err));
    StoredObjects objects = transaction_objects(transaction);
    int64_t since = tended->compacted_at;
    for (uint32_t i = 0; i < objects.count; i++) {
        const StoredObject *table = objects.items[i];
        const StoredObject *schema = transaction_find_id(transaction, table->schema_id);
        if (table->written_at <= since || !schema) continue;
        tended->compacted_at = MAX(tended->compacted_at, table->written_at);
        Buffer sql = buffer_new(arena);
        append_name(&sql, "COMPACT ", tended->datastore.name);
        append_name(&sql, ".", schema->name);
        append_name(&sql, ".", table->name);
        TRY(buffer_text(&sql, err) && ARRAY_PUSH(arena, out, sql.data, err));
    }
    connection_roll_back(connection);
    return true;
}

// A compaction that loses to a writer is tried again in the next round, since the table has
// changed.
static bool compact(Maintenance *maintenance, Tended *tended, Arena *arena, Error *err) {
    ConnectionOptions options = {.user = "tarn", .database_name = "", .is_background = true};
    Connection *connection;
    TextList statements = {0};
    TRY(connection_open(maintenance->database, &options, arena, &connection, err));
    connection->io.cancelled = &maintenance->stopping; // A bucket may have stalled.
    TRY(list_compactions(connection, tended, arena, &statements, err));
    for (uint32_t i = 0; i < statements.count; i++) {
        const char *sql = statements.items[i];
        TRY(check_running(&maintenance->sink, err));
        if (!script_run(connection, sql, strlen(sql), &maintenance->sink, err) &&
            !error_is(err, SQLSTATE_UNDEFINED_TABLE))
            report_failure(maintenance, tended, err);
    }
    return true;
}

// ---- The other chores, and their turns

static bool vacuum(Maintenance *maintenance, Tended *tended, Arena *arena, Error *err) {
    CatalogLog *log = tended->datastore.log;
    VacuumRequest request = {.retention_ms = vacuum_retention_ms(log),
                             .cancelled = &maintenance->stopping};
    return catalog_vacuum(log, &request, arena, &(VacuumResult){0}, err);
}

static bool recover(Maintenance *maintenance, Tended *tended, Arena *arena, Error *err) {
    return catalog_export_tables(tended->datastore.log, &maintenance->stopping, arena, err);
}

static void run_chore(Maintenance *maintenance, Tended *tended, Chore *chore) {
    Arena arena;
    arena_init(&arena, &maintenance->database->account);
    Error err = {0};
    if (!chore(maintenance, tended, &arena, &err)) report_failure(maintenance, tended, &err);
    arena_release(&arena);
}

// A chore's first turn comes after one interval.
static void run_if_due(Maintenance *maintenance, Tended *tended, Chore *chore, uint64_t interval_ms,
                       uint64_t *due_ms, uint64_t *wake_ms) {
    if (clock_now_ms() >= *due_ms) {
        if (*due_ms != 0) run_chore(maintenance, tended, chore);
        *due_ms = clock_now_ms() + interval_ms;
    }
    *wake_ms = MIN(*wake_ms, *due_ms);
}

static void tend(Maintenance *maintenance, Tended *tended, uint64_t *wake_ms) {
    const StoreOptions *options = &tended->datastore.log->options;
    uint64_t compact_ms = options->compact_interval_ms;
    uint64_t vacuum_ms = options->vacuum_interval_ms;
    if (!options->skips_compaction)
        run_if_due(maintenance, tended, compact, compact_ms ? compact_ms : COMPACT_INTERVAL_MS,
                   &tended->compact_due_ms, wake_ms);
    if (!options->skips_vacuum)
        run_if_due(maintenance, tended, vacuum, vacuum_ms ? vacuum_ms : VACUUM_INTERVAL_MS,
                   &tended->vacuum_due_ms, wake_ms);
}

static void *run(void *context) {
    Maintenance *maintenance = context;
    for (uint32_t i = 0; i < maintenance->count; i++)
        if (!maintenance->tended[i].datastore.log->options.skips_vacuum)
            run_chore(maintenance, &maintenance->tended[i], recover);
    while (!atomic_load(&maintenance->stopping)) {
        uint64_t wake_ms = clock_now_ms() + VACUUM_INTERVAL_MS;
        for (uint32_t i = 0; i < maintenance->count; i++)
            tend(maintenance, &maintenance->tended[i], &wake_ms);
        uint64_t now = clock_now_ms();
        struct pollfd stop = {.fd = maintenance->stop_event, .events = POLLIN};
        poll(&stop, 1, (int)(MAX(wake_ms, now) - now));
    }
    return NULL;
}

static bool start_thread(Maintenance *maintenance, Error *err) {
    TRY(event_create(&maintenance->stop_event, err));
    if (thread_start(run, maintenance, &maintenance->thread, err)) return true;
    close(maintenance->stop_event);
    return false;
}

bool maintenance_start(Database *database, Maintenance **out, Error *err) {
    uint32_t count = 0;
    while (catalog_log_at(database->catalog, count).log)
        count++;
    Maintenance *maintenance = calloc(1, sizeof *maintenance + count * sizeof(Tended));
    if (!maintenance) return FAIL(err, SQLSTATE_OUT_OF_MEMORY, "could not start maintenance");
    maintenance->sink =
        (ResultSink){ignore_statement, ignore_rows, ignore_statement, check_running};
    maintenance->database = database;
    maintenance->count = count;
    for (uint32_t i = 0; i < count; i++)
        maintenance->tended[i].datastore = catalog_log_at(database->catalog, i);
    if (!start_thread(maintenance, err)) {
        free(maintenance);
        return false;
    }
    *out = maintenance;
    return true;
}

void maintenance_stop(Maintenance *maintenance) {
    atomic_store(&maintenance->stopping, true);
    eventfd_write(maintenance->stop_event, 1);
    pthread_join(maintenance->thread, NULL);
    close(maintenance->stop_event);
    free(maintenance);
}

#include "engine/activity/activity.h"

#include <sys/eventfd.h>

#include "base/clock.h"
#include "base/logger.h"
#include "base/utf8.h"
#include "engine/connection.h"
#include "sql/redact.h"

const char *const query_state_names[] = {NULL,       "waiting", "running",
                                         "finished", "failed",  "canceled"};
const uint64_t duration_bucket_ms[] = {1, 5, 25, 100, 500, 2500, 10000, 60000};

void activity_registry_init(ActivityRegistry *registry) {
    registry->last_transaction_id = registry->started_at = instant_now();
    pthread_mutex_init(&registry->lock, NULL);
}

void activity_registry_destroy(ActivityRegistry *registry) {
    pthread_mutex_destroy(&registry->lock);
}

static ActivityRegistry *lock_registry(const Connection *connection) {
    ActivityRegistry *registry = &connection->database->activity;
    pthread_mutex_lock(&registry->lock);
    return registry;
}

static void keep_text(char *room, size_t room_bytes, const char *text, size_t length) {
    length = utf8_valid_prefix(text, MIN(length, room_bytes - 1));
    memcpy(room, text, length);
    room[length] = '\0';
}

static void keep_name(char room[NAME_MAX_BYTES + 1], const char *name) {
    keep_text(room, NAME_MAX_BYTES + 1, name ? name : "", name ? strlen(name) : 0);
}

// Returns whether the text is kept whole.
static bool keep_statement(QueryRecord *query, const char *sql, size_t length) {
    size_t room_bytes = sizeof query->text - strlen(SQL_REDACTED);
    // What announces a secret comes before it, so the rest of a long text does not matter.
    size_t seen = MIN(length, 2 * sizeof query->text), shown = sql_public_length(sql, seen);
    keep_text(query->text, room_bytes, sql, shown);
    if (shown < seen) memcpy(query->text + strlen(query->text), SQL_REDACTED, sizeof SQL_REDACTED);
    return shown == length && length < room_bytes;
}

// ---- Connections

static void publish_locked(Connection *connection) {
    ConnectionRecord *record = &connection->activity.record;
    record->status = (char)connection->status;
    record->transaction_start = connection->transaction_start;
    keep_name(record->application, settings_text(&connection->settings, SETTING_APPLICATION_NAME));
}

void activity_publish(Connection *connection) {
    ActivityRegistry *registry = lock_registry(connection);
    publish_locked(connection);
    pthread_mutex_unlock(&registry->lock);
}

void activity_register(Connection *connection) {
    Activity *activity = &connection->activity;
    ConnectionRecord *record = &activity->record;
    activity->ticket.account = connection->account;
    activity->stop_event = -1;
    record->is_background = connection->options.is_background;
    record->connected_at = record->changed_at = instant_now();
    keep_name(record->query.user, connection->options.user);
    keep_name(record->query.database, connection->options.database_name);

    ActivityRegistry *registry = lock_registry(connection);
    publish_locked(connection);
    record->query.pid = registry->last_pid = registry->last_pid % INT32_MAX + 1;
    activity->next = registry->connections;
    if (activity->next) activity->next->activity.previous = connection;
    registry->connections = connection;
    pthread_mutex_unlock(&registry->lock);
}

void activity_unregister(void *connection) {
    Activity *activity = &((Connection *)connection)->activity;
    ActivityRegistry *registry = lock_registry(connection);
    *(activity->previous ? &activity->previous->activity.next : &registry->connections) =
        activity->next;
    if (activity->next) activity->next->activity.previous = activity->previous;
    pthread_mutex_unlock(&registry->lock);
}

int32_t activity_pid(const Connection *connection) {
    return connection->activity.record.query.pid;
}

void activity_attach_client(Connection *connection, Peer peer, int stop_event) {
    ActivityRegistry *registry = lock_registry(connection);
    connection->activity.record.peer = peer;
    connection->activity.stop_event = stop_event;
    registry->totals.connections++;
    pthread_mutex_unlock(&registry->lock);
}

// ---- Queries

void activity_begin(Connection *connection, const char *sql, size_t length, bool has_parameters) {
    Activity *activity = &connection->activity;
    QueryRecord *query = &activity->record.query;
    int64_t now = instant_now();
    activity->rows = connection->spill_space.written_bytes = 0;
    connection->account->peak_bytes = connection->account->used_bytes;

    ActivityRegistry *registry = lock_registry(connection);
    publish_locked(connection);
    if (activity->record.transaction_start == 0) activity->record.transaction_start = now;
    activity->start_ns = clock_now_ns();
    activity->record.query_count++;
    query->id = ++registry->last_query_id;
    query->state = QUERY_STATE_RUNNING;
    query->started_at = activity->record.changed_at = now;
    query->sqlstate[0] = '\0';
    activity->may_log_message = keep_statement(query, sql, length) && !has_parameters;
    pthread_mutex_unlock(&registry->lock);
}

static QueryState state_of(const Activity *activity) {
    return activity->ticket.is_waiting ? QUERY_STATE_WAITING : activity->record.query.state;
}

// Brings the figures of a copy of the connection's query up to date.
static void measure(const Connection *connection, QueryRecord *query) {
    const Activity *activity = &connection->activity;
    query->memory_bytes = connection->account->used_bytes;
    if (query->state != QUERY_STATE_RUNNING) return;
    query->state = state_of(activity);
    query->elapsed_ns = clock_now_ns() - activity->start_ns;
    query->rows = activity->rows;
    query->spilled_bytes = connection->spill_space.written_bytes;
    query->peak_bytes = connection->account->peak_bytes;
}

static void add_to_totals(ActivityTotals *totals, const QueryRecord *query) {
    totals->queries[query->state]++;
    totals->rows += query->rows;
    totals->elapsed_ns += query->elapsed_ns;
    for (size_t i = 0; i < DURATION_BUCKET_COUNT; i++)
        totals->durations[i] += query->elapsed_ns <= duration_bucket_ms[i] * NS_PER_MS;
}

static void log_query(const Connection *connection, const Error *failure) {
    const QueryRecord *query = &connection->activity.record.query;
    uint64_t elapsed_ms = query->elapsed_ns / NS_PER_MS;
    uint64_t slow_ms = connection->database->activity.slow_query_ms;
    bool is_slow = slow_ms > 0 && elapsed_ms >= slow_ms;
    LogLevel level = failure ? LOG_INFO : LOG_DEBUG;
    if (is_slow) level = LOG_WARN;
    bool shows_message = failure && connection->activity.may_log_message;
    log_event(level, "query", is_slow ? "slow query" : "query", LOG_NUMBER("pid", query->pid),
              LOG_TEXT("user", query->user), LOG_TEXT("state", query_state_names[query->state]),
              LOG_NUMBER("duration_ms", elapsed_ms), LOG_NUMBER("rows", query->rows),
              LOG_NUMBER("peak_memory_bytes", query->peak_bytes),
              LOG_TEXT("sqlstate", failure ? query->sqlstate : NULL),
              LOG_TEXT("error", shows_message ? failure->message : NULL),
              LOG_TEXT("query", query->text));
}

void activity_end(Connection *connection, const Error *failure) {
    ConnectionRecord *record = &connection->activity.record;
    QueryRecord *query = &record->query;
    ActivityRegistry *registry = lock_registry(connection);
    publish_locked(connection);
    measure(connection, query);
    query->state = QUERY_STATE_FINISHED;
    if (failure) {
        bool is_canceled = error_is(failure, SQLSTATE_QUERY_CANCELED);
        query->state = is_canceled ? QUERY_STATE_CANCELED : QUERY_STATE_FAILED;
        memcpy(query->sqlstate, failure->sqlstate, sizeof query->sqlstate);
    }
    record->changed_at = query->started_at + (int64_t)(query->elapsed_ns / 1000);
    add_to_totals(&registry->totals, query);
    registry->recent[registry->ended_count++ % RECENT_QUERY_COUNT] = *query;
    pthread_mutex_unlock(&registry->lock);
    log_query(connection, failure);
}

// ---- Onlookers

static bool copy_locked(const ActivityRegistry *registry, Arena *arena, ActivitySnapshot *out,
                        Error *err) {
    for (const Connection *each = registry->connections; each; each = each->activity.next) {
        ConnectionRecord record = each->activity.record;
        measure(each, &record.query);
        TRY(ARRAY_PUSH(arena, &out->connections, record, err));
    }
    uint64_t end = registry->ended_count;
    for (uint64_t i = end - MIN(end, RECENT_QUERY_COUNT); i < end; i++)
        TRY(ARRAY_PUSH(arena, &out->recent, registry->recent[i % RECENT_QUERY_COUNT], err));
    return true;
}

bool activity_snapshot(ActivityRegistry *registry, Arena *arena, ActivitySnapshot *out,
                       Error *err) {
    *out = (ActivitySnapshot){0};
    pthread_mutex_lock(&registry->lock);
    bool ok = copy_locked(registry, arena, out, err);
    pthread_mutex_unlock(&registry->lock);
    return ok;
}

ActivityTotals activity_totals(ActivityRegistry *registry) {
    pthread_mutex_lock(&registry->lock);
    ActivityTotals totals = registry->totals;
    for (const Connection *each = registry->connections; each; each = each->activity.next)
        if (each->activity.record.query.state == QUERY_STATE_RUNNING)
            totals.queries[state_of(&each->activity)]++;
    pthread_mutex_unlock(&registry->lock);
    return totals;
}

bool activity_signal(ActivityRegistry *registry, int32_t pid, const char *only_user,
                     bool terminates, bool *found, Error *err) {
    pthread_mutex_lock(&registry->lock);
    Connection *target = registry->connections;
    while (target && activity_pid(target) != pid)
        target = target->activity.next;
    *found = target != NULL;
    bool is_denied =
        target && only_user && strcmp(only_user, target->activity.record.query.user) != 0;
    if (target && !is_denied) {
        if (terminates && target->activity.stop_event >= 0)
            eventfd_write(target->activity.stop_event, 1);
        connection_cancel(target);
    }
    pthread_mutex_unlock(&registry->lock);
    return !is_denied || FAIL(err, SQLSTATE_INSUFFICIENT_PRIVILEGE,
                              "must be an administrator to %s of another user",
                              terminates ? "terminate a connection" : "cancel a query");
}

// What every connection is doing, and what the latest queries did. The system tables, the metrics
// and the slow-query log all come from here.
// Ownership: the database has the registry, and each connection an Activity. Threads: any.
#pragma once

#include "engine/admission/admission.h"
#include "engine/settings/settings.h"
#include "expr/session/server_control.h"

// Longer statements are cut short, as in PostgreSQL.
enum { ACTIVITY_TEXT_BYTES = 1024, RECENT_QUERY_COUNT = 256 };

typedef enum QueryState {
    QUERY_STATE_NONE,
    QUERY_STATE_WAITING, // For memory.
    QUERY_STATE_RUNNING,
    QUERY_STATE_FINISHED,
    QUERY_STATE_FAILED,
    QUERY_STATE_CANCELED,
    QUERY_STATE_COUNT
} QueryState;

extern const char *const query_state_names[QUERY_STATE_COUNT];

typedef struct QueryRecord {
    uint64_t id;
    int32_t pid;
    QueryState state;
    int64_t started_at; // Like the other times, a timestamptz.
    uint64_t elapsed_ns, rows, spilled_bytes;
    size_t memory_bytes, peak_bytes;
    char sqlstate[6];
    char user[NAME_MAX_BYTES + 1], database[NAME_MAX_BYTES + 1];
    char text[ACTIVITY_TEXT_BYTES]; // Without its secrets.
} QueryRecord;

typedef struct Peer {
    Endpoint client, server;
    const char *tls_version, *cipher; // Static texts, or NULL without TLS.
    int cipher_bits;
} Peer;

typedef struct ConnectionRecord {
    bool is_background;
    char status; // A TransactionStatus.
    Peer peer;
    char application[NAME_MAX_BYTES + 1];
    int64_t connected_at, transaction_start, changed_at;
    uint64_t query_count;
    QueryRecord query; // The latest. It names the connection even before the first.
} ConnectionRecord;

typedef struct Activity {
    Ticket ticket;
    _Atomic uint64_t rows; // Of the running statement.

    // Under the registry's lock.
    struct Connection *previous, *next;
    ConnectionRecord record;
    uint64_t start_ns;
    bool may_log_message; // It can quote nothing that the log would not show anyway.
    int stop_event;       // Writing to it ends the connection. -1 for none.
} Activity;

enum { DURATION_BUCKET_COUNT = 8 };
extern const uint64_t duration_bucket_ms[DURATION_BUCKET_COUNT];

typedef struct ActivityTotals {
    uint64_t connections, rows, elapsed_ns;
    uint64_t queries[QUERY_STATE_COUNT];       // Those under way, and all that have ended.
    uint64_t durations[DURATION_BUCKET_COUNT]; // The queries that took at most so long.
} ActivityTotals;

typedef struct ActivityRegistry {
    int64_t started_at;
    _Atomic uint64_t slow_query_ms;      // Queries that take this long are logged. 0 for none.
    _Atomic int64_t last_transaction_id; // Starts at `started_at`, to grow across restarts.
    void (*request_reload)(void);        // NULL unless a server runs.

    pthread_mutex_t lock;
    struct Connection *connections;
    int32_t last_pid;
    uint64_t last_query_id, ended_count;
    ActivityTotals totals;
    QueryRecord recent[RECENT_QUERY_COUNT];
} ActivityRegistry;

// `registry` is zeroed.
void activity_registry_init(ActivityRegistry *registry);
void activity_registry_destroy(ActivityRegistry *registry);

// ---- For a connection's own thread

void activity_register(struct Connection *connection);
void activity_unregister(void *connection); // Suits arena_defer.
int32_t activity_pid(const struct Connection *connection);
void activity_attach_client(struct Connection *connection, Peer peer, int stop_event);

// Around each Query or Execute. `failure` is NULL after a success.
void activity_begin(struct Connection *connection, const char *sql, size_t length,
                    bool has_parameters);
void activity_end(struct Connection *connection, const Error *failure);

// Shows others the connection's present settings and transaction.
void activity_publish(struct Connection *connection);

// ---- For onlookers

typedef struct ActivitySnapshot {
    ARRAY(ConnectionRecord) connections;
    ARRAY(QueryRecord) recent; // Oldest first.
} ActivitySnapshot;

MUST_USE bool activity_snapshot(ActivityRegistry *registry, Arena *arena, ActivitySnapshot *out,
                                Error *err);
ActivityTotals activity_totals(ActivityRegistry *registry);

// Cancels the query of connection `pid`, and with `terminates` ends the connection too. Fails with
// 42501 if `only_user` is set and the connection is another's.
MUST_USE bool activity_signal(ActivityRegistry *registry, int32_t pid, const char *only_user,
                              bool terminates, bool *found, Error *err);

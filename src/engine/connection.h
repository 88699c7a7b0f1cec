// A connection is one user's state between statements: who they are, their settings, their
// temporary tables and views, and their transaction, which covers changes to those and to
// datastores.
// Ownership: the arena given to connection_open. Threads: one at a time, but any may cancel.
#pragma once

#include "catalog/transaction/transactions.h"
#include "engine/database.h"
#include "engine/settings/settings.h"
#include "sql/ast_statement.h"

// The values are the letters that ReadyForQuery carries.
typedef enum TransactionStatus {
    TRANSACTION_IDLE = 'I',
    TRANSACTION_OPEN = 'T',
    TRANSACTION_FAILED = 'E',
} TransactionStatus;

typedef struct ConnectionOptions {
    const char *user, *database_name;
    int64_t user_id; // Of the user who logged in, or PROCESS_USER_ID.
    FileAccess file_access;
    bool is_background; // The server's own, whose statements are not run again after a conflict.
} ConnectionOptions;

// Sees to the client while a statement waits for its workers, and fails if it has gone.
typedef struct ClientWatch {
    bool (*check)(void *context, Error *err); // NULL while no script runs.
    void *context;
} ClientWatch;

typedef struct Connection {
    Database *database;
    ConnectionOptions options;
    Account *account;
    SpillSpace spill_space;
    IoContext io;
    IoCounters io_counters;
    _Atomic uint64_t io_deadline_ns; // Of the statement that its thread is at work on, or 0.
    atomic_bool cancelled;
    ClientWatch watch;
    struct CopyChannel *copy_channel; // For STDIN and STDOUT, if the front end has them.
    struct Cluster *cluster;          // If the front end sets it, it runs the larger plans.
    double *progress; // If the front end sets it, it follows query_progress. Negative for unknown.
    bool is_short_lived; // The front end sets it if the process ends after a script.
    Activity activity;
    TransactionStatus status;
    int64_t transaction_start; // A timestamptz, or 0 before the transaction's first statement.
    int64_t transaction_id;    // Only for txid_current().

    Settings settings;
    Settings defaults;               // What RESET goes back to.
    Settings on_commit, on_rollback; // Empty until the transaction changes a setting.
    Settings reported;               // As the client was last told.

    OpenedFiles *opened_files;               // If set, a statement takes its files from here.
    const TempSchema *temp, *committed_temp; // It holds both.

    struct PreparedSet *prepared;

    Transactions *transactions;
    struct InsertBuffer *insert_buffer; // NULL while no rows wait.
    struct Savepoint *savepoint;        // The newest, or NULL.
    bool has_queried;                   // In this transaction, whose isolation is then fixed.
    bool has_run;                       // A client's statement has started in this transaction.
    bool is_past_commit; // The running statement has committed, so it is too late to give it up.

    struct Portal *portals; // A list, newest first.
    uint64_t portal_count;  // Of all that it has had.
} Connection;

// The strings in `options` must live as long as the connection.
MUST_USE bool connection_open(Database *database, const ConnectionOptions *options, Arena *arena,
                              Connection **out, Error *err);

typedef enum SettingScope {
    SCOPE_TRANSACTION,
    SCOPE_SESSION,
    SCOPE_DEFAULT, // What RESET goes back to. Only before the first statement.
} SettingScope;

// Changes even a setting that the user cannot. A NULL text means the default.
MUST_USE bool connection_assign(Connection *connection, SettingKey key, const char *text,
                                SettingScope scope, Error *err);

// Makes sure of `on_commit` and `on_rollback`.
void connection_save_settings(Connection *connection);

// For a value that the client gives as it connects.
MUST_USE bool connection_set_default(Connection *connection, const char *name, const char *value,
                                     Error *err);

// A NULL value means the default. A `local` one lasts to the end of the transaction.
MUST_USE bool connection_set(Connection *connection, const char *name, const char *value,
                             bool local, Error *err);
MUST_USE bool connection_reset_all(Connection *connection, Error *err);

void connection_set_temp(Connection *connection, const TempSchema *temp);

// Ends the transaction, whether BEGIN opened it or it is the implicit one around a script.
// A commit that fails has rolled back.
MUST_USE bool connection_commit(Connection *connection, Error *err);
void connection_roll_back(Connection *connection);

// After any error: an open transaction has failed, and loses what it has done since its newest
// savepoint. An implicit one is rolled back.
void connection_note_failure(Connection *connection);

// The last two mean the newest savepoint of that name, and fail with 3B001 if there is none.
MUST_USE bool connection_add_savepoint(Connection *connection, const char *name, Error *err);
MUST_USE bool connection_release(Connection *connection, const char *name, Error *err);
MUST_USE bool connection_roll_back_to(Connection *connection, const char *name, Error *err);

// When `statement_timeout` would end a statement that began now, or 0 if it is off.
uint64_t connection_deadline_ns(const Connection *connection);
// As sql_parse, but it heeds a cancellation.
MUST_USE bool connection_parse(Connection *connection, const char *sql, size_t length, Arena *arena,
                               AstStatementList *out, Error *err);

// NULL if the connection's settings turn it off.
static inline ColumnCache *connection_cache(const Connection *connection) {
    bool enabled = settings_number(&connection->settings, SETTING_COLUMN_CACHE);
    return enabled ? connection->database->cache : NULL;
}

MUST_USE static inline bool connection_watch_client(const Connection *connection, Error *err) {
    ClientWatch watch = connection->watch;
    return !watch.check || watch.check(watch.context, err);
}

// Makes the running script fail with 57014. Safe in a signal handler.
static inline void connection_cancel(Connection *connection) {
    atomic_store(&connection->cancelled, true);
}

#include "engine/connection.h"

#include "base/cancel_watch.h"
#include "base/clock.h"
#include "engine/portal/portal.h"
#include "engine/prepare/set.h"
#include "engine/write/insert_buffer.h"
#include "sql/parser.h"

typedef struct Savepoint {
    Arena arena;
    struct Savepoint *earlier;
    Settings settings, on_commit;
    const TempSchema *temp;
    ChangeMark mark;
    uint64_t first_portal;
    char name[];
} Savepoint;

static void hold_schema(const TempSchema **held, const TempSchema *schema) {
    if (schema) shared_retain(schema->shared);
    if (*held) shared_release((*held)->shared);
    *held = schema;
}

static void close_connection(void *context) {
    Connection *connection = context;
    portals_close_all(connection);
    connection_roll_back(connection);
    hold_schema(&connection->temp, NULL);
    hold_schema(&connection->committed_temp, NULL);
    settings_release(&connection->settings);
    settings_release(&connection->defaults);
    settings_release(&connection->reported);
}

bool connection_open(Database *database, const ConnectionOptions *options, Arena *arena,
                     Connection **out, Error *err) {
    Connection *connection = arena_alloc(arena, sizeof *connection, err);
    TRY(connection);
    connection->database = database;
    connection->options = *options;
    connection->account = arena->account;
    connection->spill_space.folder = &database->spill_folder;
    connection->io = (IoContext){.commons = database->io.commons,
                                 .remote = database->io.remote,
                                 .cancelled = &connection->cancelled,
                                 .counters = &connection->io_counters,
                                 .deadline_ns = &connection->io_deadline_ns};
    connection->status = TRANSACTION_IDLE;
    TRY(transactions_new(&connection->io, arena, &connection->transactions, err));
    if (connection->database->is_read_only) transactions_forbid_changes(connection->transactions);
    TRY(arena_defer(arena, close_connection, connection, err));
    TRY(settings_init(&connection->defaults, options->user, connection->account, err));
    settings_copy(&connection->settings, &connection->defaults);
    TRY(prepared_set_new(arena, &connection->prepared, err));
    DefaultSettings defaults = database->default_settings;
    for (uint32_t i = 0; i < defaults.count && !options->is_background; i++)
        TRY(connection_set_default(connection, defaults.items[i].name, defaults.items[i].value,
                                   err));
    activity_register(connection);
    *out = connection;
    return arena_defer(arena, activity_unregister, connection, err);
}

uint64_t connection_deadline_ns(const Connection *connection) {
    uint64_t timeout_ms = settings_number(&connection->settings, SETTING_STATEMENT_TIMEOUT);
    return timeout_ms > 0 ? clock_now_ns() + timeout_ms * NS_PER_MS : 0;
}

bool connection_parse(Connection *connection, const char *sql, size_t length, Arena *arena,
                      AstStatementList *out, Error *err) {
    CancelWatch outer = cancel_watch_begin((CancelWatch){.cancelled = &connection->cancelled});
    bool is_parsed = sql_parse(sql, length, arena, out, err);
    return cancel_watch_end(outer, is_parsed, err);
}

static void settle_settings(Connection *connection, bool commit) {
    if (!connection->on_commit.version) return;
    settings_copy(&connection->settings,
                  commit ? &connection->on_commit : &connection->on_rollback);
    settings_release(&connection->on_commit);
    settings_release(&connection->on_rollback);
}

void connection_set_temp(Connection *connection, const TempSchema *temp) {
    hold_schema(&connection->temp, temp);
}

// ---- Savepoints

static void drop_savepoints_after(Connection *connection, const Savepoint *kept) {
    while (connection->savepoint != kept) {
        Savepoint *savepoint = connection->savepoint;
        connection->savepoint = savepoint->earlier;
        hold_schema(&savepoint->temp, NULL);
        settings_release(&savepoint->settings);
        settings_release(&savepoint->on_commit);
        Arena arena = savepoint->arena; // The savepoint lies within it.
        arena_release(&arena);
    }
}

bool connection_add_savepoint(Connection *connection, const char *name, Error *err) {
    Arena arena;
    arena_init(&arena, connection->account);
    Savepoint *savepoint = arena_alloc(&arena, sizeof *savepoint + strlen(name) + 1, err);
    TRY(savepoint);
    connection_save_settings(connection);
    *savepoint = (Savepoint){.arena = arena,
                             .earlier = connection->savepoint,
                             .first_portal = connection->portal_count,
                             .mark = transactions_mark(connection->transactions)};
    memcpy(savepoint->name, name, strlen(name) + 1);
    hold_schema(&savepoint->temp, connection->temp);
    settings_copy(&savepoint->settings, &connection->settings);
    settings_copy(&savepoint->on_commit, &connection->on_commit);
    connection->savepoint = savepoint;
    return true;
}

static bool find_savepoint(const Connection *connection, const char *name, const Savepoint **out,
                           Error *err) {
    for (*out = connection->savepoint; *out; *out = (*out)->earlier)
        if (strcmp((*out)->name, name) == 0) return true;
    return FAIL(err, SQLSTATE_INVALID_SAVEPOINT, "savepoint \"%s\" does not exist", name);
}

static void return_to(Connection *connection, const Savepoint *savepoint) {
    insert_buffer_drop(connection);
    transactions_undo(connection->transactions, savepoint->mark);
    connection_set_temp(connection, savepoint->temp);
    settings_copy(&connection->settings, &savepoint->settings);
    settings_copy(&connection->on_commit, &savepoint->on_commit);
}

bool connection_release(Connection *connection, const char *name, Error *err) {
    const Savepoint *savepoint;
    TRY(find_savepoint(connection, name, &savepoint, err));
    SettingKey key = setting_key(SETTING_TRANSACTION_READ_ONLY);
    SettingValue read_only = settings_get(&savepoint->settings, key);
    TRY(settings_put(&connection->settings, key, &read_only, err));
    drop_savepoints_after(connection, savepoint->earlier);
    return true;
}

bool connection_roll_back_to(Connection *connection, const char *name, Error *err) {
    const Savepoint *savepoint;
    TRY(find_savepoint(connection, name, &savepoint, err));
    drop_savepoints_after(connection, savepoint);
    portals_close_from(connection, savepoint->first_portal);
    return_to(connection, savepoint);
    connection->status = TRANSACTION_OPEN;
    return true;
}

// ---- The end of a transaction

static void settle(Connection *connection, bool commit) {
    drop_savepoints_after(connection, NULL);
    if (commit) hold_schema(&connection->committed_temp, connection->temp);
    connection_set_temp(connection, connection->committed_temp);
    settle_settings(connection, commit);
    connection->status = TRANSACTION_IDLE;
    connection->transaction_start = 0;
    connection->has_queried = connection->has_run = false;
}

static void undo(Connection *connection) {
    insert_buffer_drop(connection);
    transactions_roll_back(connection->transactions);
    settle(connection, false);
}

bool connection_commit(Connection *connection, Error *err) {
    if (!portals_prepare_commit(connection, err) || !insert_buffer_write(connection, err) ||
        !transactions_commit(connection->transactions, err)) {
        connection_roll_back(connection);
        return false;
    }
    portals_note_commit(connection);
    settle(connection, true);
    return true;
}

void connection_roll_back(Connection *connection) {
    portals_close_from(connection, 0);
    undo(connection);
}

void connection_note_failure(Connection *connection) {
    if (connection->status == TRANSACTION_FAILED) return;
    if (connection->status == TRANSACTION_IDLE) {
        connection_roll_back(connection);
        return;
    }
    const Savepoint *savepoint = connection->savepoint;
    portals_spend_from(connection, savepoint ? savepoint->first_portal : 0);
    if (savepoint)
        return_to(connection, savepoint);
    else
        undo(connection);
    connection->status = TRANSACTION_FAILED;
}

#include "engine/connection.h"

typedef struct Savepoint {
    Arena arena;
    struct Savepoint *earlier;
    Settings settings, on_commit;
    const TempSchema *temp;
    ChangeMark mark;
    char name[];
} Savepoint;

// A transaction's own modes start out as the session's defaults for them.
static void reset_transaction_modes(Settings *settings) {
    SettingValue *values = settings->values;
    values[SETTING_TRANSACTION_ISOLATION] = values[SETTING_DEFAULT_TRANSACTION_ISOLATION];
    values[SETTING_TRANSACTION_READ_ONLY] = values[SETTING_DEFAULT_TRANSACTION_READ_ONLY];
}

static void hold_schema(const TempSchema **held, const TempSchema *schema) {
    if (schema) shared_retain(schema->shared);
    if (*held) shared_release((*held)->shared);
    *held = schema;
}

static void close_connection(void *context) {
    Connection *connection = context;
    connection_roll_back(connection);
    hold_schema(&connection->temp, NULL);
    hold_schema(&connection->committed_temp, NULL);
}

bool connection_open(Database *database, const ConnectionOptions *options, Arena *arena,
                     Connection **out, Error *err) {
    Connection *connection = arena_alloc(arena, sizeof *connection, err);
    TRY(connection);
    connection->database = database;
    connection->options = *options;
    connection->account = arena->account;
    connection->status = TRANSACTION_IDLE;
    TRY(settings_init(&connection->defaults, options->user, err));
    connection->settings = connection->defaults;
    TRY(transactions_new(&connection->cancelled, arena, &connection->transactions, err));
    *out = connection;
    return arena_defer(arena, close_connection, connection, err);
}

// ---- Settings

static bool find_changeable(const char *name, SettingId *id, Error *err) {
    TRY(setting_find(name, id, err));
    if (!setting_table[*id].read_only) return true;
    return FAIL(err, SQLSTATE_CANNOT_CHANGE_PARAMETER, "parameter \"%s\" cannot be changed",
                setting_table[*id].name);
}

bool connection_set_default(Connection *connection, const char *name, const char *value,
                            Error *err) {
    SettingId id;
    TRY(find_changeable(name, &id, err));
    TRY(setting_parse(id, value, &connection->defaults.values[id], err));
    connection->settings.values[id] = connection->defaults.values[id];
    reset_transaction_modes(&connection->settings);
    return true;
}

static void start_changing_settings(Connection *connection) {
    if (connection->settings_changed) return;
    connection->on_commit = connection->on_rollback = connection->settings;
    connection->settings_changed = true;
}

static bool check_mode_change(const Connection *connection, SettingId id, const SettingValue *value,
                              Error *err) {
    bool loosens = id == SETTING_TRANSACTION_READ_ONLY && !value->number;
    if (!(loosens || id == SETTING_TRANSACTION_ISOLATION) ||
        value->number == settings_number(&connection->settings, id))
        return true;
    const char *mode = loosens ? "read-write mode" : "isolation level";
    if (connection->savepoint)
        return FAIL(err, SQLSTATE_ACTIVE_TRANSACTION,
                    "transaction %s cannot be set in a subtransaction", mode);
    return !connection->has_queried || FAIL(err, SQLSTATE_ACTIVE_TRANSACTION,
                                            "transaction %s must be set before any query", mode);
}

static void assign(Connection *connection, SettingId id, const SettingValue *value, bool local) {
    start_changing_settings(connection);
    connection->settings.values[id] = *value;
    if (!local && !setting_table[id].per_transaction) connection->on_commit.values[id] = *value;
}

bool connection_set(Connection *connection, const char *name, const char *value, bool local,
                    Error *err) {
    SettingId id;
    TRY(find_changeable(name, &id, err));
    SettingValue parsed = connection->defaults.values[id];
    if (value) TRY(setting_parse(id, value, &parsed, err));
    TRY(check_mode_change(connection, id, &parsed, err));
    assign(connection, id, &parsed, local);
    return true;
}

void connection_reset_all(Connection *connection) {
    for (SettingId id = 0; id < SETTING_COUNT; id++)
        if (!setting_table[id].per_transaction)
            assign(connection, id, &connection->defaults.values[id], false);
}

static void settle_settings(Connection *connection, bool commit) {
    if (!connection->settings_changed) return;
    connection->settings = commit ? connection->on_commit : connection->on_rollback;
    connection->settings_changed = false;
    reset_transaction_modes(&connection->settings);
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
        Arena arena = savepoint->arena; // The savepoint lies within it.
        arena_release(&arena);
    }
}

bool connection_add_savepoint(Connection *connection, const char *name, Error *err) {
    Arena arena;
    arena_init(&arena, connection->account);
    Savepoint *savepoint = arena_alloc(&arena, sizeof *savepoint + strlen(name) + 1, err);
    TRY(savepoint);
    start_changing_settings(connection);
    *savepoint = (Savepoint){.arena = arena,
                             .earlier = connection->savepoint,
                             .settings = connection->settings,
                             .on_commit = connection->on_commit,
                             .mark = transactions_mark(connection->transactions)};
    memcpy(savepoint->name, name, strlen(name) + 1);
    hold_schema(&savepoint->temp, connection->temp);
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
    transactions_undo(connection->transactions, savepoint->mark);
    connection_set_temp(connection, savepoint->temp);
    connection->settings = savepoint->settings;
    connection->on_commit = savepoint->on_commit;
}

bool connection_release(Connection *connection, const char *name, Error *err) {
    const Savepoint *savepoint;
    TRY(find_savepoint(connection, name, &savepoint, err));
    connection->settings.values[SETTING_TRANSACTION_READ_ONLY] =
        savepoint->settings.values[SETTING_TRANSACTION_READ_ONLY];
    drop_savepoints_after(connection, savepoint->earlier);
    return true;
}

bool connection_roll_back_to(Connection *connection, const char *name, Error *err) {
    const Savepoint *savepoint;
    TRY(find_savepoint(connection, name, &savepoint, err));
    drop_savepoints_after(connection, savepoint);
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
    connection->has_queried = false;
}

bool connection_commit(Connection *connection, Error *err) {
    bool committed = transactions_commit(connection->transactions, err);
    settle(connection, committed);
    return committed;
}

void connection_roll_back(Connection *connection) {
    transactions_roll_back(connection->transactions);
    settle(connection, false);
}

void connection_note_failure(Connection *connection) {
    bool is_in_block = connection->status != TRANSACTION_IDLE;
    if (connection->savepoint)
        return_to(connection, connection->savepoint);
    else
        connection_roll_back(connection);
    if (is_in_block) connection->status = TRANSACTION_FAILED;
}

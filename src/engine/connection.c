#include "engine/connection.h"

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

static void drop_temp(void *context) {
    Connection *connection = context;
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
    *out = connection;
    return arena_defer(arena, drop_temp, connection, err);
}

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

static void assign(Connection *connection, SettingId id, const SettingValue *value, bool local) {
    if (!connection->settings_changed) {
        connection->on_commit = connection->on_rollback = connection->settings;
        connection->settings_changed = true;
    }
    connection->settings.values[id] = *value;
    if (!local && !setting_table[id].per_transaction) connection->on_commit.values[id] = *value;
}

bool connection_set(Connection *connection, const char *name, const char *value, bool local,
                    Error *err) {
    SettingId id;
    TRY(find_changeable(name, &id, err));
    SettingValue parsed = connection->defaults.values[id];
    if (value) TRY(setting_parse(id, value, &parsed, err));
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

void connection_end_transaction(Connection *connection, bool commit) {
    if (commit) hold_schema(&connection->committed_temp, connection->temp);
    connection_set_temp(connection, connection->committed_temp);
    settle_settings(connection, commit);
    connection->status = TRANSACTION_IDLE;
    connection->transaction_start = 0;
}

void connection_note_failure(Connection *connection) {
    connection_set_temp(connection, connection->committed_temp);
    settle_settings(connection, false);
    connection->transaction_start = 0;
    if (connection->status == TRANSACTION_OPEN) connection->status = TRANSACTION_FAILED;
}

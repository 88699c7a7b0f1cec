// Changes a connection's settings, for as long as each change should last.
#include "engine/access/identity.h"

void connection_save_settings(Connection *connection) {
    if (connection->on_commit.version) return;
    settings_copy(&connection->on_commit, &connection->settings);
    settings_copy(&connection->on_rollback, &connection->settings);
}

// For the settings that a transaction starts with, whose modes are the session's defaults for them.
static bool put_lasting(Settings *settings, SettingKey key, const SettingValue *value, Error *err) {
    static const SettingId modes[][2] = {
        {SETTING_DEFAULT_TRANSACTION_DEFERRABLE, SETTING_TRANSACTION_DEFERRABLE},
        {SETTING_DEFAULT_TRANSACTION_ISOLATION, SETTING_TRANSACTION_ISOLATION},
        {SETTING_DEFAULT_TRANSACTION_READ_ONLY, SETTING_TRANSACTION_READ_ONLY}};
    if (key.setting && key.setting->per_transaction) return true;
    for (size_t i = 0; i < COUNT_OF(modes); i++)
        if (key.id == modes[i][0])
            TRY(settings_put(settings, setting_key(modes[i][1]), value, err));
    return settings_put(settings, key, value, err);
}

// Once set, a setting of the user's own stays known, with no text.
static SettingValue value_in(const Settings *settings, SettingKey key) {
    SettingValue value = settings_get(settings, key);
    return value.text ? value : (SettingValue){.text = ""};
}

static bool assign(Connection *connection, SettingKey key, const SettingValue *value,
                   SettingScope scope, Error *err) {
    if (scope == SCOPE_DEFAULT) {
        TRY(put_lasting(&connection->defaults, key, value, err));
        settings_copy(&connection->settings, &connection->defaults);
        return true;
    }
    connection_save_settings(connection);
    TRY(settings_put(&connection->settings, key, value, err));
    SettingValue lasting = scope == SCOPE_SESSION ? *value : value_in(&connection->on_commit, key);
    return put_lasting(&connection->on_commit, key, &lasting, err);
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

bool connection_assign(Connection *connection, SettingKey key, const char *text, SettingScope scope,
                       Error *err) {
    Arena scratch;
    arena_init(&scratch, connection->account);
    SettingValue value = value_in(&connection->defaults, key);
    bool ok = (!text || settings_parse_change(&connection->settings, &connection->defaults, key,
                                              text, &scratch, &value, err)) &&
              check_mode_change(connection, key.id, &value, err) &&
              assign(connection, key, &value, scope, err);
    arena_release(&scratch);
    return ok;
}

static bool set_by_name(Connection *connection, const char *name, const char *text,
                        SettingScope scope, Error *err) {
    SettingKey key;
    TRY(setting_find(name, &key, err));
    if (key.id == SETTING_ROLE ||
        (key.id == SETTING_SESSION_AUTHORIZATION && scope != SCOPE_DEFAULT))
        return connection_set_identity(connection, key.id, text, scope, err);
    if (key.setting && key.setting->read_only)
        return FAIL(err, SQLSTATE_CANNOT_CHANGE_PARAMETER, "parameter \"%s\" cannot be changed",
                    key.name);
    return connection_assign(connection, key, text, scope, err);
}

bool connection_set_default(Connection *connection, const char *name, const char *value,
                            Error *err) {
    return set_by_name(connection, name, value, SCOPE_DEFAULT, err);
}

bool connection_set(Connection *connection, const char *name, const char *value, bool local,
                    Error *err) {
    return set_by_name(connection, name, value, local ? SCOPE_TRANSACTION : SCOPE_SESSION, err);
}

static bool reset_each(Connection *connection, const SettingsVersion *old, Error *err) {
    for (SettingId id = 0; id < SETTING_COUNT; id++)
        if (!setting_table[id].per_transaction && !setting_table[id].read_only)
            TRY(connection_assign(connection, setting_key(id), NULL, SCOPE_SESSION, err));
    for (uint32_t i = 0; i < old->named_count; i++)
        TRY(connection_set(connection, old->named[i].name, NULL, false, err));
    return true;
}

bool connection_reset_all(Connection *connection, Error *err) {
    Settings old = {0};
    settings_copy(&old, &connection->settings);
    bool ok = reset_each(connection, old.version, err);
    settings_release(&old);
    return ok;
}

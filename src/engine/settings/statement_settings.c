#include "engine/settings/statement_settings.h"

#include <pthread.h>

typedef struct Request {
    const char *name, *text;
    bool local;
} Request;

typedef struct StatementSettings {
    Settings settings, defaults;
    pthread_mutex_t lock; // For the rest.
    Arena arena;
    ARRAY(Request) requests;
} StatementSettings;

static bool read_setting(const void *context, const char *name, const char **out, Error *err) {
    const StatementSettings *held = context;
    NamedSetting found;
    TRY(settings_read(&held->settings, name, &found, err));
    *out = found.text;
    return true;
}

static bool queue_request(StatementSettings *held, Request request, const char **out, Error *err) {
    Arena *arena = &held->arena;
    TRY(arena_keep_text(arena, &request.name, err) && arena_keep_text(arena, &request.text, err));
    SettingKey key;
    TRY(setting_find(request.name, &key, err));
    SettingValue value = settings_get(&held->defaults, key);
    if (request.text)
        TRY(settings_parse_change(&held->settings, &held->defaults, key, request.text, arena,
                                  &value, err));
    *out = value.text ? value.text : "";
    return ARRAY_PUSH(arena, &held->requests, request, err);
}

static bool write_setting(void *context, const char *name, const char *text, bool local,
                          const char **out, Error *err) {
    StatementSettings *held = context;
    pthread_mutex_lock(&held->lock);
    bool ok = queue_request(held, (Request){name, text, local}, out, err);
    pthread_mutex_unlock(&held->lock);
    return ok;
}

static void release(void *context) {
    StatementSettings *held = context;
    settings_release(&held->settings);
    settings_release(&held->defaults);
    arena_release(&held->arena);
    pthread_mutex_destroy(&held->lock);
}

bool statement_hold_settings(Statement *statement, Error *err) {
    StatementSettings *held = arena_alloc(statement->arena, sizeof *held, err);
    TRY(held);
    settings_copy(&held->settings, &statement->connection->settings);
    settings_copy(&held->defaults, &statement->connection->defaults);
    pthread_mutex_init(&held->lock, NULL);
    arena_init(&held->arena, statement->arena->account);
    statement->session.settings = held;
    statement->session.read_setting = read_setting;
    statement->session.write_setting = write_setting;
    return arena_defer(statement->arena, release, held, err);
}

const Settings *statement_settings(const Statement *statement) {
    return &((const StatementSettings *)statement->session.settings)->settings;
}

bool statement_apply_settings(const Statement *statement, Error *err) {
    StatementSettings *held = statement->session.settings;
    bool ok = true;
    pthread_mutex_lock(&held->lock);
    for (uint32_t i = 0; ok && i < held->requests.count; i++) {
        const Request *request = &held->requests.items[i];
        ok = connection_set(statement->connection, request->name, request->text, request->local,
                            err);
    }
    held->requests.count = 0;
    pthread_mutex_unlock(&held->lock);
    return ok;
}

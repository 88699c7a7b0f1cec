// The top level of the file, and its section "server".
#include "engine/config/config.h"

#include <stdlib.h>

#include "engine/config/loader.h"

#define CONFIG_POOL_BYTES (64 * MIB)
enum { MAX_CONNECTIONS = 100000 };

static bool read_memory(Loader *loader, const YamlNode *node, Error *err) {
    TRY(config_claim(&loader->memory, node, err));
    return config_parse_memory(node->text, &loader->config->database.memory_bytes, err);
}

static bool read_workers(Loader *loader, const YamlNode *node, Error *err) {
    TRY(config_claim(&loader->workers, node, err));
    return config_parse_count(node->text, 1, MAX_WORKERS, &loader->config->database.workers, err);
}

static bool read_refresh_interval(Loader *loader, const YamlNode *node, Error *err) {
    TRY(config_claim(&loader->refresh, node, err));
    return config_parse_interval(node->text, &loader->refresh_interval_ms, err);
}

static bool read_bind(Loader *loader, const YamlNode *node, Error *err) {
    loader->bind = node;
    return config_parse_address(node->text, &loader->config->bind, err);
}

static bool read_max_connections(Loader *loader, const YamlNode *node, Error *err) {
    return config_parse_count(node->text, 1, MAX_CONNECTIONS, &loader->config->max_connections,
                              err);
}

static bool read_startup_timeout(Loader *loader, const YamlNode *node, Error *err) {
    return config_parse_interval(node->text, &loader->config->startup_timeout_ms, err);
}

static bool read_idle_memory_timeout(Loader *loader, const YamlNode *node, Error *err) {
    return config_parse_interval(node->text, &loader->config->idle_memory_timeout_ms, err);
}

static bool read_drain_timeout(Loader *loader, const YamlNode *node, Error *err) {
    return config_parse_limit(node->text, &loader->config->drain_timeout_ms, err);
}

static bool read_slow_query_threshold(Loader *loader, const YamlNode *node, Error *err) {
    return config_parse_limit(node->text, &loader->config->slow_query_ms, err);
}

static bool read_metrics_bind(Loader *loader, const YamlNode *node, Error *err) {
    return config_parse_address(node->text, &loader->config->metrics_bind, err);
}

// A NULL value means that making it has failed.
static bool add_default_setting(Config *config, const char *name, const char *value, Error *err) {
    return value && ARRAY_PUSH(&config->arena, &config->database.default_settings,
                               ((DefaultSetting){name, value}), err);
}

// The key is the name of the setting.
static bool read_timeout(Loader *loader, const YamlNode *node, Error *err) {
    Config *config = loader->config;
    uint64_t milliseconds;
    TRY(config_parse_limit(node->text, &milliseconds, err));
    if (milliseconds > INT32_MAX) return INVALID(err, "expected at most 596h");
    return add_default_setting(config, node->key,
                               arena_format(&config->arena, err, "%d", (int)milliseconds), err);
}

static bool read_log(Loader *loader, const YamlNode *node, Error *err) {
    return log_parse_levels(node->text, &loader->config->log, err);
}

static bool read_log_format(Loader *loader, const YamlNode *node, Error *err) {
    bool is_json = yaml_text_is(node, "json");
    loader->config->log.format = is_json ? LOG_FORMAT_JSON : LOG_FORMAT_LOGFMT;
    return is_json || yaml_text_is(node, "logfmt") ||
           INVALID(err, "expected logfmt or json, not \"%s\"", node->text);
}

static bool read_spill_directory(Loader *loader, const YamlNode *node, Error *err) {
    loader->config->database.spill_directory = node->text;
    return *node->text || INVALID(err, "the value is missing");
}

static bool read_spill_limit(Loader *loader, const YamlNode *node, Error *err) {
    return config_parse_size(node->text, &loader->config->database.spill_limit_bytes, err);
}

static bool read_server(Loader *loader, const YamlNode *map, Error *err) {
    static const Key keys[] = {
        {"bind", read_bind},
        {"allow_remote_trust", config_read_remote_trust},
        {"allowed_paths", config_read_allowed_paths, .is_free = true},
        {"max_connections", read_max_connections},
        {"startup_timeout", read_startup_timeout},
        {"idle_memory_timeout", read_idle_memory_timeout},
        {"tls", config_read_tls, .is_section = true},
        {"statement_timeout", read_timeout},
        {"idle_session_timeout", read_timeout},
        {"idle_in_transaction_session_timeout", read_timeout},
        {"drain_timeout", read_drain_timeout},
        {"slow_query_threshold", read_slow_query_threshold},
        {"metrics_bind", read_metrics_bind},
        // The old layout.
        {"memory", read_memory},
        {"workers", read_workers},
        {"refresh_interval", read_refresh_interval},
        {"disk_cache", config_read_disk_cache, .is_section = true},
        {0},
    };
    return config_read_section(loader, keys, map, err);
}

static const Key top_keys[] = {
    {"server", read_server, .is_section = true},
    {"memory", read_memory},
    {"workers", read_workers},
    {"datastores", config_read_datastores, .is_section = true},
    {"users", config_read_users, .is_section = true},
    {"datastore_refresh_interval", read_refresh_interval},
    {"metastore", config_read_metastore, .is_section = true},
    {"secrets", config_read_secrets, .is_section = true},
    {"spill_directory", read_spill_directory},
    {"spill_limit", read_spill_limit},
    {"disk_cache", config_read_disk_cache, .is_section = true},
    {"network_bandwidth", config_read_bandwidth},
    {"log", read_log},
    {"log_format", read_log_format},
    {0},
};

// The default datastore's default schema is where the search path starts out.
static bool add_search_path(Config *config, Error *err) {
    const DatabaseOptions *database = &config->database;
    for (uint32_t i = 0; i < database->datastore_count; i++) {
        const Datastore *datastore = &database->datastores[i];
        const char *schema = datastore->options.default_schema;
        if (schema && (datastore->is_default || database->datastore_count == 1))
            return add_default_setting(config, "search_path",
                                       arena_format(&config->arena, err, "\"%s\"", schema), err);
    }
    return true;
}

static bool read_config(Config *config, const char *file, Error *err) {
    TRY(pool_create(CONFIG_POOL_BYTES, &config->pool, err));
    account_init(&config->account, config->pool, NULL);
    arena_init(&config->arena, &config->account);
    YamlNode *root;
    TRY(yaml_tree_read(file, &config->arena, &root, err));

    Loader loader = {.config = config, .file = file};
    TRY(config_begin_access(&loader, err));
    if (!config_read_section(&loader, top_keys, root, err) || !config_finish_access(&loader, err))
        return config_locate_error(&loader, err);
    config->database.datastores = loader.datastores.items;
    config->database.datastore_count = loader.datastores.count;
    return add_search_path(config, err);
}

bool config_load(const char *file, Config **out, Error *err) {
    Config *config = malloc(sizeof *config);
    if (!config) return FAIL(err, SQLSTATE_OUT_OF_MEMORY, "could not load the configuration");
    *config = (Config){.bind = {.host = "127.0.0.1", .port = 5432, .is_loopback = true},
                       .log = {.level = LOG_INFO},
                       .max_connections = 1000,
                       .drain_timeout_ms = 5000,
                       .slow_query_ms = 1000,
                       .startup_timeout_ms = 60000,
                       .idle_memory_timeout_ms = 600000};
    if (!read_config(config, file, err)) {
        config_free(config);
        return false;
    }
    *out = config;
    return true;
}

void config_free(Config *config) {
    arena_release(&config->arena);
    if (config->pool) pool_destroy(config->pool);
    free(config);
}

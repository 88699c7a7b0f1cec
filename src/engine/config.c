// Each section of the file is a table of keys, and each key has a function that reads its value.
#include "engine/config.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/size.h"
#include "engine/settings.h"
#include "engine/yaml_tree.h"

#define CONFIG_POOL_BYTES (64 * MIB)
enum { MAX_CONNECTIONS = 100000 };

typedef struct Loader {
    Config *config;
    ARRAY(Datastore) datastores;
    const YamlNode *faulty; // Where the error lies.
    bool allow_remote_trust;
    // Where these were given, or NULL. Some may stand in either of two places, but not in both.
    const YamlNode *memory, *workers, *refresh, *stores, *users, *bind, *default_store;
} Loader;

typedef bool KeyReader(Loader *loader, const YamlNode *node, Error *err);

// A table of these ends with a zeroed one.
typedef struct Key {
    const char *name;
    KeyReader *read; // NULL for a key of Pivot's whose feature tarn lacks.
    bool is_section; // Its value is a map. Any other value is text.
    bool required;
} Key;

#define INVALID(err, ...) FAIL(err, SQLSTATE_CONFIG_FILE_ERROR, __VA_ARGS__)
#define UNSUPPORTED(err, ...) FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED, __VA_ARGS__)

// ---- Sections

static bool fail_on_unknown_key(const Key *keys, Error *err) {
    char list[sizeof err->hint - 32] = "";
    for (const Key *key = keys; key->name; key++) {
        size_t length = strlen(list);
        if (key->read)
            (void)snprintf(list + length, sizeof list - length, "%s%s", length ? ", " : "",
                           key->name);
    }
    error_set(err, 0, SQLSTATE_CONFIG_FILE_ERROR, "unknown key");
    error_hint(err, "The keys here are %s.", list);
    return false;
}

static bool check_kind(const YamlNode *node, bool is_section, Error *err) {
    if (is_section)
        return node->kind == YAML_MAP || node->kind == YAML_NULL ||
               INVALID(err, "expected lines of the form \"key: value\"");
    if (node->kind == YAML_NULL) return INVALID(err, "the value is missing");
    return node->kind == YAML_TEXT || INVALID(err, "expected a single value");
}

static bool read_key(Loader *loader, const Key *keys, const YamlNode *node, Error *err) {
    loader->faulty = node;
    const Key *key = keys;
    while (key->name && strcmp(key->name, node->key) != 0)
        key++;
    if (!key->name) return fail_on_unknown_key(keys, err);
    if (!key->read) return UNSUPPORTED(err, "this key is not supported yet");
    return check_kind(node, key->is_section, err) && key->read(loader, node, err);
}

static bool read_section(Loader *loader, const Key *keys, const YamlNode *map, Error *err) {
    loader->faulty = map;
    TRY(check_kind(map, true, err));
    for (uint32_t i = 0; i < map->children.count; i++)
        TRY(read_key(loader, keys, map->children.items[i], err));
    loader->faulty = map;
    for (const Key *key = keys; key->name; key++)
        if (key->required && !yaml_tree_find(map, key->name))
            return INVALID(err, "the key \"%s\" is missing", key->name);
    return true;
}

static bool claim(const YamlNode **given, const YamlNode *node, Error *err) {
    if (*given)
        return INVALID(err, "conflicts with \"%s\" on line %u", (*given)->path, (*given)->line);
    *given = node;
    return true;
}

static bool text_is(const YamlNode *node, const char *text) {
    return strcmp(node->text, text) == 0;
}

// ---- Datastores

static Datastore *current_datastore(Loader *loader) {
    return &loader->datastores.items[loader->datastores.count - 1];
}

static bool read_datastore_kind(Loader *loader, const YamlNode *node, Error *err) {
    UNUSED(loader);
    if (text_is(node, "iceberg")) return UNSUPPORTED(err, "\"iceberg\" is not supported yet");
    // The other two are Pivot's earlier names for the first.
    return text_is(node, "pivotlake") || text_is(node, "pivot") || text_is(node, "delta") ||
           INVALID(err, "expected pivotlake, not \"%s\"", node->text);
}

static bool read_location(Loader *loader, const YamlNode *node, Error *err) {
    if (!*node->text) return INVALID(err, "the value is missing");
    const char *scheme_end = strstr(node->text, "://");
    if (scheme_end && strncmp(node->text, "file://", strlen("file://")) != 0)
        return UNSUPPORTED(err, "%.*s:// locations are not supported yet",
                           (int)(scheme_end - node->text), node->text);
    current_datastore(loader)->location = node->text;
    return true;
}

static bool read_default(Loader *loader, const YamlNode *node, Error *err) {
    Datastore *datastore = current_datastore(loader);
    TRY(config_parse_bool(node->text, &datastore->is_default, err));
    return !datastore->is_default || claim(&loader->default_store, node, err);
}

static bool read_default_schema(Loader *loader, const YamlNode *node, Error *err) {
    UNUSED(loader);
    return text_is(node, "main") || text_is(node, "public") ||
           UNSUPPORTED(err, "schemas other than public and main are not supported yet");
}

static bool read_table_format(Loader *loader, const YamlNode *node, Error *err) {
    UNUSED(loader);
    return text_is(node, "iceberg") ||
           UNSUPPORTED(err, "tarn writes only iceberg tables, not \"%s\"", node->text);
}

static StoreOptions *store_options(Loader *loader) {
    return &current_datastore(loader)->options;
}

static bool read_negated(const YamlNode *node, bool *is_off, Error *err) {
    bool is_on;
    TRY(config_parse_bool(node->text, &is_on, err));
    *is_off = !is_on;
    return true;
}

static bool read_size(const YamlNode *node, size_t *bytes, Error *err) {
    return (size_parse(node->text, bytes) && *bytes > 0) ||
           INVALID(err, "expected a size such as 64m, not \"%s\"", node->text);
}

static bool read_compact(Loader *loader, const YamlNode *node, Error *err) {
    return read_negated(node, &store_options(loader)->skips_compaction, err);
}

static bool read_compact_bytes(Loader *loader, const YamlNode *node, Error *err) {
    return read_size(node, &store_options(loader)->compact_bytes, err);
}

static bool read_compact_merge_bytes(Loader *loader, const YamlNode *node, Error *err) {
    return read_size(node, &store_options(loader)->compact_merge_bytes, err);
}

static bool read_compact_min_files(Loader *loader, const YamlNode *node, Error *err) {
    return config_parse_count(node->text, 1, INT32_MAX, &store_options(loader)->compact_min_files,
                              err);
}

// One merge runs at a time, which is within any limit.
static bool read_compact_parallelism(Loader *loader, const YamlNode *node, Error *err) {
    UNUSED(loader);
    uint32_t limit;
    return config_parse_count(node->text, 1, MAX_WORKERS, &limit, err);
}

static bool read_compact_interval(Loader *loader, const YamlNode *node, Error *err) {
    return config_parse_interval(node->text, &store_options(loader)->compact_interval_ms, err);
}

static bool read_vacuum(Loader *loader, const YamlNode *node, Error *err) {
    return read_negated(node, &store_options(loader)->skips_vacuum, err);
}

static bool read_vacuum_interval(Loader *loader, const YamlNode *node, Error *err) {
    return config_parse_interval(node->text, &store_options(loader)->vacuum_interval_ms, err);
}

static bool read_snapshot_retention(Loader *loader, const YamlNode *node, Error *err) {
    return config_parse_interval(node->text, &store_options(loader)->snapshot_retention_ms, err);
}

static const Key datastore_keys[] = {
    {"kind", read_datastore_kind, .required = true},
    {"location", read_location, .required = true},
    {"default", read_default},
    {"default_schema", read_default_schema},
    {"table_format", read_table_format},
    {"compact", read_compact},
    {"compact_bytes", read_compact_bytes},
    {"compact_merge_bytes", read_compact_merge_bytes},
    {"compact_min_files", read_compact_min_files},
    {"compact_parallelism", read_compact_parallelism},
    {"compact_interval", read_compact_interval},
    {"vacuum", read_vacuum},
    {"vacuum_interval", read_vacuum_interval},
    {"snapshot_retention", read_snapshot_retention},
    {"uri"},
    {"warehouse"},
    {"secret"},
    {"properties"},
    {0},
};

static bool read_datastores(Loader *loader, const YamlNode *map, Error *err) {
    TRY(claim(&loader->stores, map, err));
    for (uint32_t i = 0; i < map->children.count; i++) {
        const YamlNode *node = map->children.items[i];
        Datastore datastore = {.name = node->key};
        TRY(ARRAY_PUSH(&loader->config->arena, &loader->datastores, datastore, err));
        TRY(read_section(loader, datastore_keys, node, err));
    }
    if (map->children.count < 2 || loader->default_store) return true;
    loader->faulty = map;
    return INVALID(err, "one of them needs \"default: true\"");
}

// ---- Users

static bool read_method(Loader *loader, const YamlNode *node, Error *err) {
    UNUSED(loader);
    if (text_is(node, "password") || text_is(node, "scram-sha-256"))
        return UNSUPPORTED(err, "authentication method \"%s\" is not supported yet", node->text);
    return text_is(node, "trust") || INVALID(err, "expected trust, not \"%s\"", node->text);
}

static bool read_auth(Loader *loader, const YamlNode *map, Error *err) {
    static const Key keys[] = {
        {"method", read_method, .required = true}, {"password"}, {"verifier"}, {0}};
    return read_section(loader, keys, map, err);
}

static bool read_users(Loader *loader, const YamlNode *map, Error *err) {
    static const Key keys[] = {{"auth", read_auth, .is_section = true, .required = true}, {0}};
    Config *config = loader->config;
    TRY(claim(&loader->users, map, err));
    for (uint32_t i = 0; i < map->children.count; i++) {
        const YamlNode *node = map->children.items[i];
        TRY(read_section(loader, keys, node, err));
        if (!*node->key || strlen(node->key) > NAME_MAX_BYTES)
            return INVALID(err, "a user's name has 1 to %d bytes", NAME_MAX_BYTES);
        TRY(ARRAY_PUSH(&config->arena, &config->users, node->key, err));
    }
    return true;
}

// ---- The server and the top level

static bool read_memory(Loader *loader, const YamlNode *node, Error *err) {
    TRY(claim(&loader->memory, node, err));
    return config_parse_memory(node->text, &loader->config->database.memory_bytes, err);
}

static bool read_workers(Loader *loader, const YamlNode *node, Error *err) {
    TRY(claim(&loader->workers, node, err));
    return config_parse_count(node->text, 1, MAX_WORKERS, &loader->config->database.workers, err);
}

// Every statement sees the datastores as they are, which meets any interval.
static bool read_refresh_interval(Loader *loader, const YamlNode *node, Error *err) {
    uint64_t milliseconds;
    TRY(claim(&loader->refresh, node, err));
    return config_parse_interval(node->text, &milliseconds, err);
}

static bool read_bind(Loader *loader, const YamlNode *node, Error *err) {
    loader->bind = node;
    return config_parse_address(node->text, &loader->config->bind, err);
}

static bool read_allow_remote_trust(Loader *loader, const YamlNode *node, Error *err) {
    return config_parse_bool(node->text, &loader->allow_remote_trust, err);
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

static bool read_server(Loader *loader, const YamlNode *map, Error *err) {
    static const Key keys[] = {
        {"bind", read_bind},
        {"allow_remote_trust", read_allow_remote_trust},
        {"max_connections", read_max_connections},
        {"startup_timeout", read_startup_timeout},
        {"idle_memory_timeout", read_idle_memory_timeout},
        {"tls"},
        // The old layout.
        {"memory", read_memory},
        {"workers", read_workers},
        {"refresh_interval", read_refresh_interval},
        {"disk_cache"},
        {0},
    };
    return read_section(loader, keys, map, err);
}

// In the old layout this holds the datastores and users. In the current one it names another file.
static bool read_metastore(Loader *loader, const YamlNode *map, Error *err) {
    static const Key keys[] = {
        {"datastores", read_datastores, .is_section = true},
        {"users", read_users, .is_section = true},
        {"secrets"},
        {"kind"},
        {"path"},
        {0},
    };
    return read_section(loader, keys, map, err);
}

static const Key top_keys[] = {
    {"server", read_server, .is_section = true},
    {"memory", read_memory},
    {"workers", read_workers},
    {"datastores", read_datastores, .is_section = true},
    {"users", read_users, .is_section = true},
    {"datastore_refresh_interval", read_refresh_interval},
    {"metastore", read_metastore, .is_section = true},
    {"secrets"},
    {"spill_directory"},
    {"disk_cache"},
    {"network_bandwidth"},
    {"log"},
    {0},
};

static bool check_access(Loader *loader, Error *err) {
    if (loader->config->users.count == 0) {
        if (loader->users) loader->faulty = loader->users;
        error_set(err, 0, SQLSTATE_CONFIG_FILE_ERROR, "no \"users\", so nobody could connect");
        error_hint(err, "Add one, such as \"users: {me: {auth: {method: trust}}}\".");
        return false;
    }
    if (loader->config->bind.is_loopback || loader->allow_remote_trust) return true;
    assert(loader->bind); // The default is loopback.
    loader->faulty = loader->bind;
    error_set(err, 0, SQLSTATE_CONFIG_FILE_ERROR,
              "other machines could connect to this address without a password");
    error_hint(err, "Bind to 127.0.0.1, or set \"server.allow_remote_trust: true\" if everyone who "
                    "can reach the address may read the data.");
    return false;
}

static bool read_config(Config *config, const char *file, Error *err) {
    TRY(pool_create(CONFIG_POOL_BYTES, &config->pool, err));
    account_init(&config->account, config->pool, NULL);
    arena_init(&config->arena, &config->account);
    YamlNode *root;
    TRY(yaml_tree_read(file, &config->arena, &root, err));

    Loader loader = {.config = config};
    if (!read_section(&loader, top_keys, root, err) || !check_access(&loader, err)) {
        if (*loader.faulty->path) error_context(err, "\"%s\"", loader.faulty->path);
        error_context(err, "%s:%u", file, loader.faulty->line);
        return false;
    }
    config->database.datastores = loader.datastores.items;
    config->database.datastore_count = loader.datastores.count;
    config->database.protected_file = arena_text(&config->arena, file, strlen(file), err);
    return config->database.protected_file != NULL;
}

bool config_load(const char *file, Config **out, Error *err) {
    Config *config = malloc(sizeof *config);
    if (!config) return FAIL(err, SQLSTATE_OUT_OF_MEMORY, "could not load the configuration");
    *config = (Config){.bind = {.host = "127.0.0.1", .port = 5432, .is_loopback = true},
                       .max_connections = 1000,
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

bool config_has_user(const Config *config, const char *name) {
    for (uint32_t i = 0; i < config->users.count; i++)
        if (strcmp(config->users.items[i], name) == 0) return true;
    return false;
}

// The configuration's datastores.
#include "base/size.h"
#include "catalog/schema.h"
#include "engine/config/loader.h"

static Datastore *current_datastore(Loader *loader) {
    return &loader->datastores.items[loader->datastores.count - 1];
}

static bool read_datastore_kind(Loader *loader, const YamlNode *node, Error *err) {
    UNUSED(loader);
    if (yaml_text_is(node, "iceberg")) return UNSUPPORTED(err, "\"iceberg\" is not supported yet");
    // The other two are Pivot's earlier names for the first.
    return yaml_text_is(node, "pivotlake") || yaml_text_is(node, "pivot") ||
           yaml_text_is(node, "delta") ||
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
    return !datastore->is_default || config_claim(&loader->default_store, node, err);
}

static bool read_default_schema(Loader *loader, const YamlNode *node, Error *err) {
    if (yaml_text_is(node, "main") || yaml_text_is(node, "public")) return true;
    if (!*node->text || strlen(node->text) > NAME_MAX_BYTES || strchr(node->text, '"') ||
        schema_name_is_reserved(node->text))
        return INVALID(err, "\"%s\" cannot be the name of a schema", node->text);
    current_datastore(loader)->options.default_schema = node->text;
    return true;
}

static bool read_table_format(Loader *loader, const YamlNode *node, Error *err) {
    UNUSED(loader);
    return yaml_text_is(node, "iceberg") ||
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

bool config_read_datastores(Loader *loader, const YamlNode *map, Error *err) {
    TRY(config_claim(&loader->stores, map, err));
    for (uint32_t i = 0; i < map->children.count; i++) {
        const YamlNode *node = map->children.items[i];
        loader->faulty = node;
        for (uint32_t j = 0; j < loader->datastores.count; j++)
            if (strcmp(loader->datastores.items[j].name, node->key) == 0)
                return INVALID(err, "the configuration has a datastore of this name too");
        Datastore datastore = {.name = node->key};
        TRY(ARRAY_PUSH(&loader->config->arena, &loader->datastores, datastore, err));
        TRY(config_read_section(loader, datastore_keys, node, err));
    }
    return true;
}

bool config_check_datastores(Loader *loader, Error *err) {
    for (uint32_t i = 0; i < loader->datastores.count; i++)
        loader->datastores.items[i].options.refresh_interval_ms = loader->refresh_interval_ms;
    if (loader->datastores.count < 2 || loader->default_store) return true;
    loader->faulty = loader->stores ? loader->stores : loader->metastore;
    return INVALID(err, "one of %s needs \"default: true\"",
                   loader->stores ? "them" : "its datastores");
}

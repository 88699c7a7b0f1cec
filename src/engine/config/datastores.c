// The configuration's datastores.
#include "base/size.h"
#include "catalog/foreign/pivot.h"
#include "catalog/schema.h"
#include "engine/config/loader.h"

static Datastore *current_datastore(Loader *loader) {
    return &loader->datastores.items[loader->datastores.count - 1];
}

// `pivot` and `delta` are Pivot's earlier names for `pivotlake`.
static bool read_datastore_kind(Loader *loader, const YamlNode *node, Error *err) {
    UNUSED(loader);
    return yaml_text_is(node, "pivotlake") || yaml_text_is(node, "iceberg") ||
           yaml_text_is(node, "pivot") || yaml_text_is(node, "delta") ||
           INVALID(err, "expected pivotlake or iceberg, not \"%s\"", node->text);
}

static bool read_location(Loader *loader, const YamlNode *node, Error *err) {
    static const char *const schemes[] = {"file://", "s3://", "s3a://", "gs://"};
    const char *location = current_datastore(loader)->location = node->text;
    if (!*location) return INVALID(err, "the value is missing");
    for (size_t i = 0; i < COUNT_OF(schemes); i++)
        if (strncmp(location, schemes[i], strlen(schemes[i])) == 0) return true;
    return !path_is_url(location) ||
           UNSUPPORTED(err,
                       "expected a folder or a file://, s3://, s3a:// or gs:// URL, not %.*s://",
                       (int)strcspn(location, ":"), location);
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

static StoreOptions *store_options(Loader *loader) {
    return &current_datastore(loader)->options;
}

static bool read_table_format(Loader *loader, const YamlNode *node, Error *err) {
    bool is_iceberg = yaml_text_is(node, "iceberg");
    store_options(loader)->table_format = is_iceberg ? TABLE_FORMAT_ICEBERG : TABLE_FORMAT_DELTA;
    return is_iceberg || yaml_text_is(node, "delta") || yaml_text_is(node, "deltalake") ||
           INVALID(err, "expected iceberg or delta, not \"%s\"", node->text);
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
    {0},
};

// It is looked up once all secrets have been read.
static bool read_secret_name(Loader *loader, const YamlNode *node, Error *err) {
    UNUSED(loader);
    return *node->text || INVALID(err, "the value is missing");
}

static const Key catalog_keys[] = {
    {"kind", read_datastore_kind, .required = true},
    {"uri", config_read_uri, .required = true},
    {"default", read_default},
    {"default_schema", read_default_schema},
    {"warehouse", config_read_warehouse},
    {"secret", read_secret_name},
    {"properties", config_read_properties, .is_section = true},
    {0},
};

static bool read_datastore(Loader *loader, const YamlNode *map, Error *err) {
    const YamlNode *kind = yaml_tree_find(map, "kind");
    if (kind && kind->kind == YAML_TEXT) {
        loader->faulty = kind;
        TRY(read_datastore_kind(loader, kind, err));
    }
    bool is_catalog = kind && kind->kind == YAML_TEXT && yaml_text_is(kind, "iceberg");
    const Key *keys = is_catalog ? catalog_keys : datastore_keys;
    for (uint32_t i = 0; map->kind == YAML_MAP && i < map->children.count; i++) {
        const char *key = (loader->faulty = map->children.items[i])->key;
        if (!config_find_key(keys, key) &&
            config_find_key(is_catalog ? datastore_keys : catalog_keys, key))
            return INVALID(err, "this key goes only with \"kind: %s\"",
                           is_catalog ? "pivotlake" : "iceberg");
    }
    Arena *arena = &loader->config->arena;
    TRY(ARRAY_PUSH(arena, &loader->datastores, (Datastore){.name = map->key}, err));
    TRY(ARRAY_PUSH(arena, &loader->pending, ((PendingDatastore){loader->file, map}), err));
    return (!is_catalog || config_begin_catalog(loader, err)) &&
           config_read_section(loader, keys, map, err);
}

bool config_read_datastores(Loader *loader, const YamlNode *map, Error *err) {
    TRY(config_claim(&loader->stores, map, err));
    for (uint32_t i = 0; i < map->children.count; i++) {
        const YamlNode *node = map->children.items[i];
        loader->faulty = node;
        for (uint32_t j = 0; j < loader->datastores.count; j++)
            if (strcmp(loader->datastores.items[j].name, node->key) == 0)
                return INVALID(err, "the configuration has a datastore of this name too");
        TRY(read_datastore(loader, node, err));
    }
    return true;
}

// In a bucket, it is checked at the first use.
static bool check_table_format(Loader *loader, const Datastore *datastore, const YamlNode *map,
                               Error *err) {
    const char *folder;
    loader->faulty = yaml_tree_find(map, "table_format");
    if (!loader->faulty) return true;
    TRY(path_from_location(datastore->location, &folder, err));
    return path_is_url(folder) ||
           pivot_check_folder(folder, datastore->options.table_format, &loader->config->arena, err);
}

bool config_finish_datastores(Loader *loader, Error *err) {
    const char *file = loader->file;
    const YamlNode *faulty = loader->faulty;
    for (uint32_t i = 0; i < loader->datastores.count; i++) {
        Datastore *datastore = &loader->datastores.items[i];
        const PendingDatastore *pending = &loader->pending.items[i];
        datastore->options.refresh_interval_ms = loader->refresh_interval_ms;
        loader->file = pending->file;
        TRY(pending->rest ? config_finish_catalog(loader, pending, err)
                          : check_table_format(loader, datastore, pending->map, err));
    }
    loader->file = file;
    loader->faulty = faulty;
    if (loader->datastores.count < 2 || loader->default_store) return true;
    loader->faulty = loader->stores ? loader->stores : loader->metastore;
    return INVALID(err, "one of %s needs \"default: true\"",
                   loader->stores ? "them" : "its datastores");
}

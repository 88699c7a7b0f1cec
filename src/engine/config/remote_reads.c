// The keys that govern reading from a network: "disk_cache" and "network_bandwidth".
#include "engine/config/loader.h"

#define DEFAULT_CACHE_BYTES (64 * GIB)
enum { DEFAULT_CACHE_OBJECTS = 65536 };

static bool read_dir(Loader *loader, const YamlNode *node, Error *err) {
    loader->config->database.disk_cache.folder = node->text;
    return *node->text || INVALID(err, "the value is missing");
}

static bool read_size(Loader *loader, const YamlNode *node, Error *err) {
    return config_parse_size(node->text, &loader->config->database.disk_cache.max_bytes, err);
}

static bool read_max_objects(Loader *loader, const YamlNode *node, Error *err) {
    return config_parse_count(node->text, 1, INT32_MAX,
                              &loader->config->database.disk_cache.max_objects, err);
}

bool config_read_disk_cache(Loader *loader, const YamlNode *map, Error *err) {
    static const Key keys[] = {{"dir", read_dir, .required = true},
                               {"size", read_size},
                               {"max_objects", read_max_objects},
                               {0}};
    loader->config->database.disk_cache =
        (DiskCacheOptions){.max_bytes = DEFAULT_CACHE_BYTES, .max_objects = DEFAULT_CACHE_OBJECTS};
    return config_claim(&loader->disk_cache, map, err) &&
           config_read_section(loader, keys, map, err);
}

bool config_read_bandwidth(Loader *loader, const YamlNode *node, Error *err) {
    return config_parse_bandwidth(node->text, &loader->config->database.read_bytes_per_second, err);
}

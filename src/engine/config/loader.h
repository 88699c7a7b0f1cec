// What the files that read the configuration share. Each section of the file is a table of keys,
// and each key has a function that reads its value.
#pragma once

#include "engine/config/config.h"
#include "engine/config/yaml/tree.h"

typedef struct Loader {
    Config *config;
    ARRAY(Datastore) datastores;
    ARRAY(struct PendingDatastore) pending; // One for each.
    uint64_t refresh_interval_ms;
    const char *file;          // The one being read.
    const YamlNode *faulty;    // Where the error lies.
    const YamlNode *metastore; // Its path, or NULL.
    // Where these were given, or NULL. Some may stand in either of two places, but not in both.
    const YamlNode *memory, *workers, *refresh, *disk_cache, *stores, *users, *bind, *default_store;
} Loader;

typedef bool KeyReader(Loader *loader, const YamlNode *node, Error *err);

// A table of these ends with a zeroed one.
typedef struct Key {
    const char *name;
    KeyReader *read;
    bool is_section; // Its value is a map. Any other value is text,
    bool is_free;    // unless its reader sees to that.
    bool required;
} Key;

#define INVALID(err, ...) FAIL(err, SQLSTATE_CONFIG_FILE_ERROR, __VA_ARGS__)
#define UNSUPPORTED(err, ...) FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED, __VA_ARGS__)

// NULL if the table has none of that name.
const Key *config_find_key(const Key *keys, const char *name);
MUST_USE bool config_read_section(Loader *loader, const Key *keys, const YamlNode *map, Error *err);

MUST_USE bool config_check_section(const YamlNode *node, Error *err);
MUST_USE bool config_check_text_list(const YamlNode *node, Error *err);

// Puts the file, the line and the key before the message, and gives false.
bool config_locate_error(const Loader *loader, Error *err);

// Notes in `*given` where something was given, and fails if it has been already.
MUST_USE bool config_claim(const YamlNode **given, const YamlNode *node, Error *err);

static inline bool yaml_text_is(const YamlNode *node, const char *text) {
    return strcmp(node->text, text) == 0;
}

// ---- datastores.c

KeyReader config_read_datastores;
MUST_USE bool config_finish_datastores(Loader *loader, Error *err); // Once all files are read.

// ---- rest_catalogs.c

// What can be done for a datastore only once all files are read.
typedef struct PendingDatastore {
    const char *file;
    const YamlNode *map;
    struct RestOptions *rest; // NULL unless it is a catalog.
} PendingDatastore;

// Starts the last datastore as a catalog. The readers are for that one's keys.
MUST_USE bool config_begin_catalog(Loader *loader, Error *err);
KeyReader config_read_uri, config_read_warehouse, config_read_properties;
MUST_USE bool config_finish_catalog(Loader *loader, const PendingDatastore *pending, Error *err);

// ---- remote_reads.c

KeyReader config_read_disk_cache, config_read_bandwidth;

// ---- users.c

KeyReader config_read_users, config_read_stored_users;

// ---- secrets.c

KeyReader config_read_secrets;

// Reads text, {env: VARIABLE} or {file: PATH}, for a key that `is_free`.
MUST_USE bool config_read_secret_value(Loader *loader, const YamlNode *node, const char **out,
                                       Error *err);

// For a section with such keys.
MUST_USE bool config_read_secret_section(Loader *loader, const Key *keys, const YamlNode *map,
                                         Error *err);

// ---- access.c

KeyReader config_read_tls, config_read_remote_trust, config_read_allowed_paths,
    config_read_metastore;

// Keeps SQL from naming the file.
MUST_USE bool config_protect(Loader *loader, const char *path, Error *err);

// Before and after the file is read. The second reads the metastore, and checks that somebody can
// connect and nobody gets in who should not.
MUST_USE bool config_begin_access(Loader *loader, Error *err);
MUST_USE bool config_finish_access(Loader *loader, Error *err);

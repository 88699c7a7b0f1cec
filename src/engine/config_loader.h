// What the files that read the configuration share. Each section of the file is a table of keys,
// and each key has a function that reads its value.
#pragma once

#include "engine/config.h"
#include "engine/yaml_tree.h"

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

MUST_USE bool config_read_section(Loader *loader, const Key *keys, const YamlNode *map, Error *err);

// Notes in `*given` where something was given, and fails if it has been already.
MUST_USE bool config_claim(const YamlNode **given, const YamlNode *node, Error *err);

static inline bool yaml_text_is(const YamlNode *node, const char *text) {
    return strcmp(node->text, text) == 0;
}

KeyReader config_read_datastores, config_read_users, config_read_metastore;

// Once the whole file is read: somebody can connect, and nobody gets in who should not.
MUST_USE bool config_check_access(Loader *loader, Error *err);

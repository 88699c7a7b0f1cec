#include "engine/config/loader.h"

#include <stdio.h>

static bool fail_on_unknown_key(const Key *keys, Error *err) {
    char list[sizeof err->hint - sizeof "The keys here are ."] = "";
    for (const Key *key = keys; key->name; key++) {
        size_t length = strlen(list);
        (void)snprintf(list + length, sizeof list - length, "%s%s", length ? ", " : "", key->name);
    }
    error_set(err, 0, SQLSTATE_CONFIG_FILE_ERROR, "unknown key");
    error_hint(err, "The keys here are %s.", list);
    return false;
}

bool config_check_section(const YamlNode *node, Error *err) {
    return node->kind == YAML_MAP || node->kind == YAML_NULL ||
           INVALID(err, "expected lines of the form \"key: value\"");
}

bool config_check_text_list(const YamlNode *node, Error *err) {
    bool is_valid = node->kind == YAML_LIST;
    for (uint32_t i = 0; i < node->children.count; i++)
        is_valid &= node->children.items[i]->kind == YAML_TEXT;
    return is_valid || INVALID(err, "expected a list such as [a, b]");
}

static bool check_kind(const YamlNode *node, const Key *key, Error *err) {
    if (key->is_free) return true;
    if (key->is_section) return config_check_section(node, err);
    if (node->kind == YAML_NULL) return INVALID(err, "the value is missing");
    return node->kind == YAML_TEXT || INVALID(err, "expected a single value");
}

const Key *config_find_key(const Key *keys, const char *name) {
    for (const Key *key = keys; key->name; key++)
        if (strcmp(key->name, name) == 0) return key;
    return NULL;
}

static bool read_key(Loader *loader, const Key *keys, const YamlNode *node, Error *err) {
    loader->faulty = node;
    const Key *key = config_find_key(keys, node->key);
    if (!key) return fail_on_unknown_key(keys, err);
    return check_kind(node, key, err) && key->read(loader, node, err);
}

bool config_read_section(Loader *loader, const Key *keys, const YamlNode *map, Error *err) {
    loader->faulty = map;
    TRY(config_check_section(map, err));
    for (uint32_t i = 0; i < map->children.count; i++)
        TRY(read_key(loader, keys, map->children.items[i], err));
    loader->faulty = map;
    for (const Key *key = keys; key->name; key++)
        if (key->required && !yaml_tree_find(map, key->name))
            return INVALID(err, "the key \"%s\" is missing", key->name);
    return true;
}

bool config_claim(const YamlNode **given, const YamlNode *node, Error *err) {
    if (*given)
        return INVALID(err, "conflicts with \"%s\" on line %u", (*given)->path, (*given)->line);
    *given = node;
    return true;
}

bool config_locate_error(const Loader *loader, Error *err) {
    if (*loader->faulty->path) error_context(err, "\"%s\"", loader->faulty->path);
    error_context(err, "%s:%u", loader->file, loader->faulty->line);
    return false;
}

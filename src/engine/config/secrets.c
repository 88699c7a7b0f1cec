// Secret values, which may come from the environment or from files, and the section "secrets".
// No error quotes one.
#include <stdlib.h>

#include "engine/config/loader.h"
#include "io/store.h"

// ---- Values

// The line ending that an editor or `echo` adds is not a part of it.
static bool read_file_value(Loader *loader, const char *path, const char **out, Error *err) {
    StoredBytes bytes;
    TRY(config_protect(loader, path, err) &&
        store_read(NULL, path, &loader->config->arena, &bytes, err));
    if (strlen(bytes.data) != bytes.length) return INVALID(err, "\"%s\" is not text", path);
    while (bytes.length > 0 && strchr("\r\n", bytes.data[bytes.length - 1]))
        bytes.length--;
    *out = arena_text(&loader->config->arena, bytes.data, bytes.length, err);
    return *out != NULL;
}

static bool read_source(Loader *loader, const YamlNode *node, const char **out, Error *err) {
    const YamlNode *variable = yaml_tree_find(node, "env");
    const YamlNode *source = variable ? variable : yaml_tree_find(node, "file");
    if (!source || source->kind != YAML_TEXT || node->children.count != 1)
        return INVALID(err, "expected text, {env: VARIABLE} or {file: PATH}");
    if (!variable) return read_file_value(loader, source->text, out, err);
    *out = getenv(variable->text);
    return *out || INVALID(err, "the environment variable \"%s\" is not set", variable->text);
}

bool config_read_secret_value(Loader *loader, const YamlNode *node, const char **out, Error *err) {
    if (node->kind == YAML_NULL) return INVALID(err, "the value is missing");
    *out = node->text;
    if (node->kind != YAML_TEXT) TRY(read_source(loader, node, out, err));
    return **out || INVALID(err, "the value is empty");
}

// In {password: a,b}, the rest of the password is a key with no value.
bool config_read_secret_section(Loader *loader, const Key *keys, const YamlNode *map, Error *err) {
    if (config_read_section(loader, keys, map, err)) return true;
    const YamlNode *faulty = loader->faulty;
    if (faulty == map || faulty->kind != YAML_NULL) return false;
    for (const Key *key = keys; key->name; key++)
        if (strcmp(key->name, faulty->key) == 0) return false;
    loader->faulty = map;
    error_hint(err, "Put a value in quotes if it has a comma.");
    return false;
}

// ---- The section

static Secret *current_secret(Loader *loader) {
    AccessConfig *access = &loader->config->access;
    return &access->secrets.items[access->secrets.count - 1];
}

static bool read_field(Loader *loader, const YamlNode *node, Error *err) {
    SecretField field = {.key = node->key};
    return config_read_secret_value(loader, node, &field.value, err) &&
           ARRAY_PUSH(&loader->config->arena, &current_secret(loader)->fields, field, err);
}

static bool read_credentials_file(Loader *loader, const YamlNode *node, Error *err) {
    return config_protect(loader, node->text, err) && read_field(loader, node, err);
}

static bool read_type(Loader *loader, const YamlNode *node, Error *err) {
    UNUSED(err);
    current_secret(loader)->type = node->text;
    return true;
}

static bool read_scope(Loader *loader, const YamlNode *node, Error *err) {
    const char *scheme = strcmp(current_secret(loader)->type, "s3") == 0 ? "s3://" : "gs://";
    current_secret(loader)->scope = node->text;
    return strncmp(node->text, scheme, strlen(scheme)) == 0 ||
           INVALID(err, "expected a location that starts with %s", scheme);
}

static const Key s3_keys[] = {
    {"type", read_type},
    {"scope", read_scope},
    {"access_key_id", read_field, .is_free = true},
    {"secret_access_key", read_field, .is_free = true},
    {"session_token", read_field, .is_free = true},
    {"region", read_field, .is_free = true},
    {"endpoint", read_field, .is_free = true},
    {"anonymous", read_field},
    {0},
};

static const Key gcs_keys[] = {
    {"type", read_type},
    {"scope", read_scope},
    {"credentials_file", read_credentials_file, .required = true},
    {0},
};

static const Key iceberg_keys[] = {
    {"type", read_type},
    {"token", read_field, .is_free = true},
    {"credential", read_field, .is_free = true},
    {"oauth2_server_uri", read_field},
    {"oauth2_scope", read_field},
    {0},
};

static const Key *keys_of_type(const YamlNode *type) {
    if (!type || type->kind != YAML_TEXT) return NULL;
    if (yaml_text_is(type, "s3")) return s3_keys;
    if (yaml_text_is(type, "gcs")) return gcs_keys;
    return yaml_text_is(type, "iceberg") ? iceberg_keys : NULL;
}

static bool have_same_scope(const Secret *a, const Secret *b) {
    if (strcmp(a->type, b->type) != 0 || strcmp(a->type, "iceberg") == 0) return false;
    return a->scope && b->scope ? strcmp(a->scope, b->scope) == 0 : a->scope == b->scope;
}

static bool read_secret(Loader *loader, const YamlNode *map, Error *err) {
    AccessConfig *access = &loader->config->access;
    const YamlNode *type = yaml_tree_find(map, "type");
    const Key *keys = keys_of_type(type);
    loader->faulty = map;
    if (!keys) return INVALID(err, "expected \"type\" to be s3, gcs or iceberg");
    Secret blank = {.name = map->key, .type = type->text};
    TRY(ARRAY_PUSH(&loader->config->arena, &access->secrets, blank, err));
    TRY(config_read_secret_section(loader, keys, map, err));
    if (!yaml_tree_find(map, "access_key_id") != !yaml_tree_find(map, "secret_access_key"))
        return INVALID(err, "expected both \"access_key_id\" and \"secret_access_key\"");
    if (keys == iceberg_keys && !yaml_tree_find(map, "token") == !yaml_tree_find(map, "credential"))
        return INVALID(err, "expected either \"token\" or \"credential\"");
    const Secret *secret = current_secret(loader);
    for (const Secret *other = access->secrets.items; other < secret; other++) {
        if (strcmp(other->name, secret->name) == 0)
            return INVALID(err, "there is another secret of this name");
        if (have_same_scope(other, secret))
            return INVALID(err, "\"%s\" has the same scope", other->name);
    }
    return true;
}

bool config_read_secrets(Loader *loader, const YamlNode *map, Error *err) {
    for (uint32_t i = 0; i < map->children.count; i++)
        TRY(read_secret(loader, map->children.items[i], err));
    return true;
}

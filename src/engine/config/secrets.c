// Secret values, which may come from the environment or from files, and the section "secrets".
// No error quotes one.
#include <stdlib.h>

#include "engine/config/loader.h"
#include "io/remote/url.h"
#include "io/store/store.h"

#define METADATA_ENDPOINT "http://169.254.169.254" // On both AWS and Google Cloud.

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
    if (config_find_key(keys, faulty->key)) return false;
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

static const char *find_field(const Secret *secret, const char *key) {
    for (uint32_t i = 0; i < secret->fields.count; i++)
        if (strcmp(secret->fields.items[i].key, key) == 0) return secret->fields.items[i].value;
    return NULL;
}

// A flag that is kept is spelt "true" or "false".
static bool read_flag(Loader *loader, const YamlNode *node, Error *err) {
    bool is_set;
    TRY(config_parse_bool(node->text, &is_set, err));
    SecretField field = {node->key, is_set ? "true" : "false"};
    return ARRAY_PUSH(&loader->config->arena, &current_secret(loader)->fields, field, err);
}

static bool has_value(const Secret *secret, const char *key, const char *value) {
    const char *found = find_field(secret, key);
    return found && strcmp(found, value) == 0;
}

static bool read_endpoint(Loader *loader, const YamlNode *node, Error *err) {
    TRY(read_field(loader, node, err));
    const char *endpoint = find_field(current_secret(loader), node->key);
    return ((url_is_web(endpoint) || !path_is_url(endpoint)) && !strpbrk(endpoint, "@?# ")) ||
           INVALID(err, "expected an address such as https://HOST:PORT");
}

static bool read_metadata(Loader *loader, const YamlNode *node, Error *err) {
    return url_is_web(node->text) ? read_endpoint(loader, node, err) : read_flag(loader, node, err);
}

static bool read_credentials_file(Loader *loader, const YamlNode *node, Error *err) {
    return config_protect(loader, node->text, err) && read_field(loader, node, err);
}

static bool read_type(Loader *loader, const YamlNode *node, Error *err) {
    UNUSED(err);
    current_secret(loader)->type = node->text;
    return true;
}

static const char *scheme_of(const Secret *secret) {
    return strcmp(secret->type, "s3") == 0 ? "s3://" : "gs://";
}

static bool read_scope(Loader *loader, const YamlNode *node, Error *err) {
    const char *scheme = scheme_of(current_secret(loader));
    current_secret(loader)->scope = node->text;
    return url_is_within(node->text, scheme) ||
           INVALID(err, "expected a location that starts with %s", scheme);
}

static const Key s3_keys[] = {
    {"type", read_type},
    {"scope", read_scope},
    {"access_key_id", read_field, .is_free = true},
    {"secret_access_key", read_field, .is_free = true},
    {"session_token", read_field, .is_free = true},
    {"region", read_field, .is_free = true},
    {"endpoint", read_endpoint, .is_free = true},
    {"path_style", read_flag},
    {"anonymous", read_flag},
    {"profile", read_field},
    {"instance_metadata", read_metadata},
    {0},
};

static const Key gcs_keys[] = {
    {"type", read_type},
    {"scope", read_scope},
    {"credentials_file", read_credentials_file},
    {"endpoint", read_endpoint, .is_free = true},
    {"anonymous", read_flag},
    {"instance_metadata", read_metadata},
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
    const char *first = a->scope ? a->scope : scheme_of(a),
               *second = b->scope ? b->scope : scheme_of(b);
    return url_is_within(first, second) && url_is_within(second, first);
}

static bool add_bucket_secret(Config *config, const Secret *secret, Error *err) {
    BucketSecret added = {.name = secret->name,
                          .service = strcmp(secret->type, "s3") == 0 ? SERVICE_S3 : SERVICE_GCS,
                          .scope = secret->scope,
                          .endpoint = find_field(secret, "endpoint"),
                          .is_anonymous = has_value(secret, "anonymous", "true"),
                          .metadata_endpoint = find_field(secret, "instance_metadata"),
                          .region = find_field(secret, "region"),
                          .profile = find_field(secret, "profile"),
                          .access_key_id = find_field(secret, "access_key_id"),
                          .secret_access_key = find_field(secret, "secret_access_key"),
                          .session_token = find_field(secret, "session_token"),
                          .is_virtual_hosted = has_value(secret, "path_style", "false"),
                          .credentials_file = find_field(secret, "credentials_file")};
    if (has_value(secret, "instance_metadata", "true")) added.metadata_endpoint = METADATA_ENDPOINT;
    if (has_value(secret, "instance_metadata", "false")) added.metadata_endpoint = NULL;
    int sources = added.is_anonymous + !!added.metadata_endpoint + !!added.profile +
                  !!added.access_key_id + !!added.credentials_file;
    if (sources > 1)
        return INVALID(err, "expected only one of %s, \"instance_metadata\" and \"anonymous\"",
                       added.service == SERVICE_S3 ? "keys, \"profile\"" : "\"credentials_file\"");
    if (sources == 0 && added.service == SERVICE_GCS)
        return INVALID(err, "the key \"credentials_file\" is missing");
    if (added.session_token && !added.access_key_id)
        return INVALID(err, "\"session_token\" needs \"access_key_id\"");
    return ARRAY_PUSH(&config->arena, &config->database.secrets, added, err);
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
    return keys == iceberg_keys || add_bucket_secret(loader->config, secret, err);
}

bool config_read_secrets(Loader *loader, const YamlNode *map, Error *err) {
    for (uint32_t i = 0; i < map->children.count; i++)
        TRY(read_secret(loader, map->children.items[i], err));
    return true;
}

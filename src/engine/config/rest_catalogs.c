// The keys of a datastore with "kind: iceberg".
#include "catalog/foreign/rest_options.h"
#include "engine/config/loader.h"

static RestOptions *current_catalog(Loader *loader) {
    return loader->pending.items[loader->pending.count - 1].rest;
}

bool config_begin_catalog(Loader *loader, Error *err) {
    Arena *arena = &loader->config->arena;
    Datastore *datastore = &loader->datastores.items[loader->datastores.count - 1];
    RestOptions *rest = arena_alloc(arena, sizeof *rest, err);
    TRY(datastore->rest = loader->pending.items[loader->pending.count - 1].rest = rest);
    *rest = (RestOptions){.uri_setting = "the datastore's \"uri\"",
                          .warehouse_setting = "\"warehouse\"",
                          .login_setting = "the datastore's \"secret\""};
    return true;
}

bool config_read_uri(Loader *loader, const YamlNode *node, Error *err) {
    current_catalog(loader)->uri = node->text;
    return rest_check_uri(node->text, err);
}

static bool add_property(Loader *loader, RestOptions *rest, const char *key, const char *value,
                         Error *err) {
    if (lake_property(rest->properties, key))
        return INVALID(err, "\"%s\" is given both by this and by another key", key);
    return lake_property_set(&rest->properties, key, value, &loader->config->arena, err);
}

bool config_read_warehouse(Loader *loader, const YamlNode *node, Error *err) {
    if (!*node->text) return INVALID(err, "the value is missing");
    return add_property(loader, current_catalog(loader), "warehouse", node->text, err);
}

// Any may be a key to a store, so any may come from the environment or a file.
bool config_read_properties(Loader *loader, const YamlNode *map, Error *err) {
    for (uint32_t i = 0; i < map->children.count; i++) {
        const YamlNode *node = map->children.items[i];
        const char *value = node->text;
        // In {token: a,b}, the rest of the value is a key with no value.
        if (node->kind == YAML_NULL) return INVALID(err, "a property has no value");
        loader->faulty = node;
        if (node->kind != YAML_TEXT) TRY(config_read_secret_value(loader, node, &value, err));
        TRY(add_property(loader, current_catalog(loader), node->key, value, err));
        loader->faulty = map;
    }
    return true;
}

static const Secret *find_secret(const AccessConfig *access, const char *name) {
    for (uint32_t i = 0; i < access->secrets.count; i++)
        if (strcmp(access->secrets.items[i].name, name) == 0) return &access->secrets.items[i];
    return NULL;
}

static const char *property_for(const char *secret_key) {
    if (strcmp(secret_key, "oauth2_server_uri") == 0) return "oauth2-server-uri";
    return strcmp(secret_key, "oauth2_scope") == 0 ? "scope" : secret_key;
}

static bool apply_secret(Loader *loader, const char *name, RestOptions *rest, Error *err) {
    const Secret *secret = find_secret(&loader->config->access, name);
    if (!secret) return INVALID(err, "there is no secret of this name under \"secrets\"");
    if (strcmp(secret->type, "iceberg") != 0)
        return INVALID(err, "the secret \"%s\" has type %s, not iceberg", name, secret->type);
    for (uint32_t i = 0; i < secret->fields.count; i++) {
        const SecretField *field = &secret->fields.items[i];
        TRY(add_property(loader, rest, property_for(field->key), field->value, err));
    }
    rest->login_setting = arena_format(&loader->config->arena, err, "the secret \"%s\"", name);
    return rest->login_setting != NULL;
}

bool config_finish_catalog(Loader *loader, const PendingDatastore *pending, Error *err) {
    loader->faulty = yaml_tree_find(pending->map, "secret");
    if (loader->faulty) TRY(apply_secret(loader, loader->faulty->text, pending->rest, err));
    loader->faulty = pending->map;
    return rest_options_check(pending->rest, err);
}

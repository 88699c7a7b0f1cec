// The configuration's users, and the metastore that may hold more of them.
#include "engine/config_loader.h"
#include "engine/settings.h"

static bool read_method(Loader *loader, const YamlNode *node, Error *err) {
    UNUSED(loader);
    if (yaml_text_is(node, "password") || yaml_text_is(node, "scram-sha-256"))
        return UNSUPPORTED(err, "authentication method \"%s\" is not supported yet", node->text);
    return yaml_text_is(node, "trust") || INVALID(err, "expected trust, not \"%s\"", node->text);
}

static bool read_auth(Loader *loader, const YamlNode *map, Error *err) {
    static const Key keys[] = {
        {"method", read_method, .required = true}, {"password"}, {"verifier"}, {0}};
    return config_read_section(loader, keys, map, err);
}

bool config_read_users(Loader *loader, const YamlNode *map, Error *err) {
    static const Key keys[] = {{"auth", read_auth, .is_section = true, .required = true}, {0}};
    Config *config = loader->config;
    TRY(config_claim(&loader->users, map, err));
    for (uint32_t i = 0; i < map->children.count; i++) {
        const YamlNode *node = map->children.items[i];
        TRY(config_read_section(loader, keys, node, err));
        if (!*node->key || strlen(node->key) > NAME_MAX_BYTES)
            return INVALID(err, "a user's name has 1 to %d bytes", NAME_MAX_BYTES);
        TRY(ARRAY_PUSH(&config->arena, &config->users, node->key, err));
    }
    return true;
}

// In the old layout this holds the datastores and users. In the current one it names another file.
bool config_read_metastore(Loader *loader, const YamlNode *map, Error *err) {
    static const Key keys[] = {
        {"datastores", config_read_datastores, .is_section = true},
        {"users", config_read_users, .is_section = true},
        {"secrets"},
        {"kind"},
        {"path"},
        {0},
    };
    return config_read_section(loader, keys, map, err);
}

bool config_check_access(Loader *loader, Error *err) {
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

// The section "users", in the configuration or in the file that CREATE USER writes.
#include <errno.h>
#include <stdlib.h>

#include "engine/config/loader.h"
#include "engine/settings/settings.h"

static User *current_user(Loader *loader) {
    UserList *users = &loader->config->access.users;
    return &users->items[users->count - 1];
}

// ---- Authentication

static bool read_password(Loader *loader, const YamlNode *node, Error *err) {
    Config *config = loader->config;
    User *user = current_user(loader);
    const char *password;
    TRY(config_read_secret_value(loader, node, &password, err));
    TRY(verifier_salt_by_name(&config->access.salt_seed, user->name, &user->verifier, err));
    return verifier_set_password(&user->verifier, password, &config->arena, err);
}

static bool read_verifier(Loader *loader, const YamlNode *node, Error *err) {
    const char *text;
    return config_read_secret_value(loader, node, &text, err) &&
           verifier_parse(text, &current_user(loader)->verifier, err);
}

static bool read_method(Loader *loader, const YamlNode *node, Error *err) {
    AuthMethod *method = &current_user(loader)->method;
    if (yaml_text_is(node, "password") || yaml_text_is(node, "scram-sha-256"))
        *method = AUTH_SCRAM;
    else if (yaml_text_is(node, "trust"))
        *method = AUTH_TRUST;
    else if (!yaml_text_is(node, "reject")) // What stands here by mistake may be a password.
        return INVALID(err, "expected password, scram-sha-256, trust or reject");
    return true;
}

static bool check_key_suits(const YamlNode *map, const char *key, const char *method, Error *err) {
    bool is_needed = yaml_text_is(yaml_tree_find(map, "method"), method);
    if (is_needed == (yaml_tree_find(map, key) != NULL)) return true;
    return is_needed ? INVALID(err, "the key \"%s\" is missing", key)
                     : INVALID(err, "the key \"%s\" goes only with \"method: %s\"", key, method);
}

static bool read_auth(Loader *loader, const YamlNode *map, Error *err) {
    static const Key keys[] = {{"method", read_method, .required = true},
                               {"password", read_password, .is_free = true},
                               {"verifier", read_verifier, .is_free = true},
                               {0}};
    return config_read_secret_section(loader, keys, map, err) &&
           check_key_suits(map, "password", "password", err) &&
           check_key_suits(map, "verifier", "scram-sha-256", err);
}

// ---- A user

static bool read_admin(Loader *loader, const YamlNode *node, Error *err) {
    return config_parse_bool(node->text, &current_user(loader)->is_admin, err);
}

static bool read_read_only(Loader *loader, const YamlNode *node, Error *err) {
    return config_parse_bool(node->text, &current_user(loader)->is_read_only, err);
}

static bool read_login(Loader *loader, const YamlNode *node, Error *err) {
    return config_parse_bool(node->text, &current_user(loader)->can_login, err);
}

static bool read_roles(Loader *loader, const YamlNode *list, Error *err) {
    TRY(config_check_text_list(list, err));
    for (uint32_t i = 0; i < list->children.count; i++)
        TRY(ARRAY_PUSH(&loader->config->arena, &current_user(loader)->roles,
                       list->children.items[i]->text, err));
    return true;
}

static bool read_id(Loader *loader, const YamlNode *node, Error *err) {
    char *end;
    errno = 0;
    int64_t id = current_user(loader)->id = strtoll(node->text, &end, 10);
    return (errno == 0 && !*end && id >= FIRST_USER_ID) ||
           INVALID(err, "expected an id that CREATE USER has written");
}

static bool check_distinct(const UserList *users, const User *user, Error *err) {
    for (const User *other = users->items; other < user; other++) {
        if (strcmp(other->name, user->name) == 0)
            return INVALID(err, "the configuration has a user of this name too");
        if (other->id == user->id) return INVALID(err, "\"%s\" has the same id", other->name);
    }
    return true;
}

static bool read_user(Loader *loader, const YamlNode *map, UserOrigin origin, Error *err) {
    static const Key keys[] = {{"auth", read_auth, .is_section = true, .required = true},
                               {"admin", read_admin},
                               {"read_only", read_read_only},
                               {"login", read_login},
                               {"roles", read_roles, .is_free = true},
                               {"id", read_id},
                               {0}};
    Config *config = loader->config;
    User blank = {
        .id = user_id_for_name(map->key), .name = map->key, .origin = origin, .can_login = true};
    TRY(ARRAY_PUSH(&config->arena, &config->access.users, blank, err));
    TRY(config_read_section(loader, keys, map, err));
    User *user = current_user(loader);
    if (!*user->name || strlen(user->name) > NAME_MAX_BYTES)
        return INVALID(err, "a user's name has 1 to %d bytes", NAME_MAX_BYTES);
    if (user_name_is_reserved(user->name)) return INVALID(err, "this name is reserved");
    if (!yaml_tree_find(map, "admin"))
        user->is_admin = !user->is_read_only && user->roles.count == 0;
    if (user->is_admin && user->is_read_only)
        return INVALID(err, "an administrator cannot be read-only");
    return check_distinct(&config->access.users, user, err);
}

static bool read_all(Loader *loader, const YamlNode *map, UserOrigin origin, Error *err) {
    for (uint32_t i = 0; i < map->children.count; i++)
        TRY(read_user(loader, map->children.items[i], origin, err));
    return true;
}

bool config_read_users(Loader *loader, const YamlNode *map, Error *err) {
    return config_claim(&loader->users, map, err) && read_all(loader, map, USER_CONFIGURED, err);
}

bool config_read_stored_users(Loader *loader, const YamlNode *map, Error *err) {
    return read_all(loader, map, USER_STORED, err);
}

// The rest of what guards the server: TLS, the files that SQL may name, and the metastore.
#include <fcntl.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "catalog/foreign/pivot.h"
#include "catalog/log/snapshot.h"
#include "engine/config/loader.h"
#include "io/output.h"
#include "io/paths.h"
#include "io/remote/credentials.h"
#include "io/store/store.h"

bool config_protect(Loader *loader, const char *path, Error *err) {
    Config *config = loader->config;
    return arena_keep_text(&config->arena, &path, err) &&
           ARRAY_PUSH(&config->arena, &config->access.protected_files, path, err);
}

// A made-up salt that changed at a restart would give itself away. So the seed comes from what
// lasts and no client can see: the machine's id, and the identity of the configuration's folder.
static bool make_salt_seed(Loader *loader, Error *err) {
    Config *config = loader->config;
    const char *folder = path_parent(loader->file, &config->arena, err);
    TRY(folder);
    struct statx status = {0};
    (void)statx(AT_FDCWD, folder, 0, STATX_INO | STATX_BTIME, &status);
    StoredBytes id;
    if (!store_read(NULL, "/etc/machine-id", &config->arena, &id, err)) id = (StoredBytes){"", 0};
    uint64_t words[] = {XXH64(id.data, id.length, 0), status.stx_ino,
                        (uint64_t)status.stx_btime.tv_sec, status.stx_btime.tv_nsec};
    memcpy(config->access.salt_seed.bytes, words, sizeof words);
    return true;
}

bool config_begin_access(Loader *loader, Error *err) {
    return config_protect(loader, loader->file, err) && make_salt_seed(loader, err);
}

// ---- Keys of the section "server"

static bool read_cert(Loader *loader, const YamlNode *node, Error *err) {
    loader->config->access.tls_cert = node->text;
    return config_protect(loader, node->text, err);
}

// A message about a file would quote what stands here.
static bool read_key(Loader *loader, const YamlNode *node, Error *err) {
    if (strstr(node->text, "PRIVATE KEY")) return INVALID(err, "expected the path of a file");
    loader->config->access.tls_key = node->text;
    return config_protect(loader, node->text, err);
}

static bool read_require(Loader *loader, const YamlNode *node, Error *err) {
    return config_parse_bool(node->text, &loader->config->access.requires_tls, err);
}

bool config_read_tls(Loader *loader, const YamlNode *map, Error *err) {
    static const Key keys[] = {{"cert", read_cert, .required = true},
                               {"key", read_key, .required = true},
                               {"require", read_require},
                               {0}};
    return config_read_section(loader, keys, map, err);
}

bool config_read_remote_trust(Loader *loader, const YamlNode *node, Error *err) {
    return config_parse_bool(node->text, &loader->config->access.allow_remote_trust, err);
}

bool config_read_allowed_paths(Loader *loader, const YamlNode *list, Error *err) {
    Config *config = loader->config;
    TRY(config_check_text_list(list, err));
    for (uint32_t i = 0; i < list->children.count; i++) {
        const char *path;
        PathKind kind = PATH_FOLDER;
        TRY(path_from_location(list->children.items[i]->text, &path, err));
        if (!path_is_url(path)) TRY(path_kind(NULL, path, &kind, err));
        if (kind != PATH_FOLDER) return INVALID(err, "there is no folder \"%s\"", path);
        TRY(ARRAY_PUSH(&config->arena, &config->access.allowed_paths, path, err));
    }
    return true;
}

// ---- The metastore

static bool read_metastore_kind(Loader *loader, const YamlNode *node, Error *err) {
    UNUSED(loader);
    return yaml_text_is(node, "file") || INVALID(err, "expected file, not \"%s\"", node->text);
}

static bool read_metastore_path(Loader *loader, const YamlNode *node, Error *err) {
    UNUSED(err);
    loader->metastore = node;
    return true;
}

// In the old layout this holds the datastores and users. In the current one it names another file.
bool config_read_metastore(Loader *loader, const YamlNode *map, Error *err) {
    static const Key keys[] = {
        {"kind", read_metastore_kind},
        {"path", read_metastore_path},
        {"datastores", config_read_datastores, .is_section = true},
        {"users", config_read_users, .is_section = true},
        {"secrets", config_read_secrets, .is_section = true},
        {0},
    };
    TRY(config_read_section(loader, keys, map, err));
    return !yaml_tree_find(map, "kind") || loader->metastore ||
           INVALID(err, "the key \"path\" is missing");
}

static bool read_other_file(Loader *loader, const char *file, const Key *keys, Error *err) {
    Loader before = *loader;
    YamlNode *root;
    TRY(yaml_tree_read(file, &loader->config->arena, &root, err));
    loader->file = file;
    loader->stores = NULL;
    TRY(config_read_section(loader, keys, root, err));
    loader->file = before.file;
    loader->faulty = before.faulty;
    loader->stores = before.stores;
    return true;
}

static bool read_metastore_file(Loader *loader, Error *err) {
    static const Key keys[] = {
        {"datastores", config_read_datastores, .is_section = true},
        {"users", config_read_stored_users, .is_section = true},
        {"secrets", config_read_secrets, .is_section = true},
        {0},
    };
    const char *file = loader->config->access.users_file = loader->metastore->text;
    loader->faulty = loader->metastore;
    return config_protect(loader, file, err) && read_other_file(loader, file, keys, err);
}

// With no metastore, users are kept in the default datastore, or if another system keeps that, in
// the first of tarn's own. SQL may name no datastore's file.
static bool find_users_files(Loader *loader, Error *err) {
    Config *config = loader->config;
    for (uint32_t i = 0; i < loader->datastores.count; i++) {
        const Datastore *datastore = &loader->datastores.items[i];
        if (datastore->rest) continue;
        const char *folder;
        bool is_pivots;
        TRY(path_from_location(datastore->location, &folder, err));
        if (path_is_url(folder)) continue; // Every reader of a bucket could read the verifiers.
        TRY(pivot_uses_folder(folder, &config->arena, &is_pivots, err));
        const char *file = path_join(folder, STORE_FOLDER "/users.yaml", &config->arena, err);
        TRY(file && config_protect(loader, file, err));
        bool is_best = !config->access.users_file || datastore->is_default;
        if (!loader->metastore && !is_pivots && is_best) config->access.users_file = file;
    }
    return true;
}

static bool read_users_file(Loader *loader, Error *err) {
    static const Key keys[] = {{"users", config_read_stored_users, .is_section = true}, {0}};
    const char *file = loader->config->access.users_file;
    PathKind kind = PATH_MISSING;
    if (file) TRY(path_kind(NULL, file, &kind, err));
    return kind == PATH_MISSING || read_other_file(loader, file, keys, err);
}

// ---- All of it

static bool check_users(Loader *loader, Error *err) {
    const Config *config = loader->config;
    if (config->access.users.count == 0) {
        if (loader->users) loader->faulty = loader->users;
        error_set(err, 0, SQLSTATE_CONFIG_FILE_ERROR, "no \"users\", so nobody could connect");
        error_hint(err, "Add one, such as \"users: {me: {auth: {method: trust}}}\".");
        return false;
    }
    if (config->bind.is_loopback || config->access.allow_remote_trust) return true;
    assert(loader->bind); // The default is loopback.
    loader->faulty = loader->bind;
    return users_check_none_trusted(config->access.users, SQLSTATE_CONFIG_FILE_ERROR, err);
}

bool config_finish_access(Loader *loader, Error *err) {
    Config *config = loader->config;
    TRY(credentials_list_files(&config->arena, &config->access.protected_files, err));
    if (loader->metastore) TRY(read_metastore_file(loader, err));
    TRY(config_finish_datastores(loader, err) && find_users_files(loader, err));
    if (!loader->metastore) TRY(read_users_file(loader, err));
    return check_users(loader, err);
}

#include "engine/access/user_file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <unistd.h>

#include "engine/config/loader.h"
#include "engine/config/yaml/writer.h"
#include "io/output.h"
#include "io/paths.h"
#include "io/store/store.h"
#include "io/system.h"

// The lock is on the folder, because the file is replaced.
bool user_file_lock(const char *path, Arena *holder, Error *err) {
    const char *folder = path_parent(path, holder, err);
    PathList made = {0};
    TRY(folder && store_make_folder(NULL, folder, holder, &made, err));
    for (uint32_t i = 0; i < made.count; i++) {
        const char *parent = path_parent(made.items[i], holder, err);
        TRY(parent);
        output_sync_folder(parent);
    }
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0) return io_fail("open folder", folder, err);
    TRY(descriptor_close_with(descriptor, holder, err));
    return flock(descriptor, LOCK_EX) == 0 || io_fail("lock folder", folder, err);
}

// ---- Reading

static void release_arena(void *arena) {
    arena_release(arena);
}

static bool read_users(UserFile *file, UserList configured, const ScramKey *salt_seed, Arena *arena,
                       Error *err) {
    Config *config = arena_alloc(arena, sizeof *config, err);
    TRY(config);
    arena_init(&config->arena, arena->account);
    TRY(arena_defer(arena, release_arena, &config->arena, err));
    config->access.salt_seed = *salt_seed;
    for (uint32_t i = 0; i < configured.count; i++)
        if (configured.items[i].origin == USER_CONFIGURED)
            TRY(ARRAY_PUSH(&config->arena, &config->access.users, configured.items[i], err));

    const YamlNode *map = yaml_tree_find(file->root, "users");
    Loader loader = {.config = config, .file = file->path, .faulty = file->root};
    if (!config_check_section(file->root, err)) return config_locate_error(&loader, err);
    loader.faulty = map;
    if (map && !(config_check_section(map, err) && config_read_stored_users(&loader, map, err)))
        return config_locate_error(&loader, err);
    file->users = config->access.users;
    file->secret_files = config->access.protected_files;
    return true;
}

bool user_file_read(const char *path, UserList configured, const ScramKey *salt_seed, Arena *arena,
                    UserFile *out, Error *err) {
    StoredBytes bytes = {"", 0};
    PathKind kind = PATH_MISSING;
    if (path) TRY(path_kind(NULL, path, &kind, err));
    if (kind != PATH_MISSING) TRY(store_read(NULL, path, arena, &bytes, err));
    YamlNode *root;
    TRY(yaml_tree_parse(path, bytes.data, bytes.length, arena, &root, err));
    *out = (UserFile){.path = path, .text = bytes.data, .root = root};
    return read_users(out, configured, salt_seed, arena, err);
}

// ---- Writing

typedef struct Writer {
    const UserFile *file;
    Arena *arena;
    Error *err;
} Writer;

static bool add_text(const Writer *writer, YamlNode *parent, const char *key, const char *text) {
    return text && yaml_tree_add(parent, key, YAML_TEXT, text, writer->arena, writer->err);
}

// A password that has not changed stays as it was written, which may be by a variable's name.
static const YamlNode *unchanged_auth(const UserFile *file, const User *user) {
    for (uint32_t i = 0; i < file->users.count; i++) {
        const User *old = &file->users.items[i];
        if (old->id == user->id && old->method == user->method &&
            memcmp(&old->verifier, &user->verifier, sizeof(Verifier)) == 0)
            return yaml_tree_find(yaml_tree_find(yaml_tree_find(file->root, "users"), old->name),
                                  "auth");
    }
    return NULL;
}

static bool add_auth(const Writer *writer, YamlNode *entry, const User *user) {
    static const char *const methods[] = {
        [AUTH_REJECT] = "reject", [AUTH_TRUST] = "trust", [AUTH_SCRAM] = "scram-sha-256"};
    YamlNode *auth = yaml_tree_add(entry, "auth", YAML_MAP, NULL, writer->arena, writer->err);
    TRY(auth);
    const YamlNode *old = unchanged_auth(writer->file, user);
    if (old) {
        *auth = *old;
        return true;
    }
    TRY(add_text(writer, auth, "method", methods[user->method]));
    if (user->method != AUTH_SCRAM) return true;
    Buffer verifier = buffer_new(writer->arena);
    verifier_write(&user->verifier, &verifier);
    return add_text(writer, auth, "verifier", buffer_text(&verifier, writer->err));
}

static bool add_roles(const Writer *writer, YamlNode *entry, const User *user) {
    YamlNode *roles = yaml_tree_add(entry, "roles", YAML_LIST, NULL, writer->arena, writer->err);
    TRY(roles);
    for (uint32_t i = 0; i < user->roles.count; i++)
        TRY(add_text(writer, roles, NULL, user->roles.items[i]));
    return true;
}

// Keys are left out where that means the same, so a user whom Pivot wrote gains none.
static bool add_user(const Writer *writer, YamlNode *map, const User *user) {
    YamlNode *entry = yaml_tree_add(map, user->name, YAML_MAP, NULL, writer->arena, writer->err);
    TRY(entry && add_auth(writer, entry, user));
    if (!user->is_admin || user->roles.count > 0)
        TRY(add_text(writer, entry, "admin", user->is_admin ? "true" : "false"));
    if (user->is_read_only) TRY(add_text(writer, entry, "read_only", "true"));
    if (!user->can_login) TRY(add_text(writer, entry, "login", "false"));
    if (user->roles.count > 0) TRY(add_roles(writer, entry, user));
    return user->id == user_id_for_name(user->name) ||
           add_text(writer, entry, "id",
                    arena_format(writer->arena, writer->err, "%" PRId64, user->id));
}

bool user_file_write(const UserFile *file, UserList users, Arena *arena, Error *err) {
    Writer writer = {file, arena, err};
    YamlNode map = {.kind = YAML_MAP, .key = "users"};
    for (uint32_t i = 0; i < users.count; i++)
        if (users.items[i].origin == USER_STORED) TRY(add_user(&writer, &map, &users.items[i]));
    const char *text;
    TRY(yaml_replace_member(file->text, file->root, &map, arena, &text, err));
    // What could not be read again, as when it is too long, would keep the server from starting.
    TRY(yaml_tree_parse(file->path, text, strlen(text), arena, &(YamlNode *){0}, err));
    Output *output;
    return output_create_private(file->path, arena, &output, err) &&
           output_write(output, text, strlen(text), err) && output_publish(output, err);
}

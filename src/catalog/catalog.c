// The list of datastores, and the current users.
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/transient.h"
#include "catalog/datastore.h"
#include "catalog/foreign/pivot.h"
#include "catalog/foreign/rest.h"
#include "catalog/log/log.h"
#include "io/remote/url.h"
#include "io/system.h"

static void free_catalog(void *context) {
    Catalog *catalog = context;
    users_release(catalog->users);
    for (const ProtectedFile *file = catalog->protected_files, *next; file; file = next) {
        next = file->next;
        free((void *)file);
    }
}

bool catalog_create(const IoContext *io, Arena *arena, Catalog **out, Error *err) {
    Catalog *catalog = *out = arena_alloc(arena, sizeof *catalog, err);
    TRY(catalog);
    *catalog = (Catalog){.io = io, .arena = arena, .lock = PTHREAD_MUTEX_INITIALIZER};
    User only = process_user;
    TRY(users_new((UserList){.items = &only, .count = 1}, arena->account, &catalog->users, err));
    return arena_defer(arena, free_catalog, catalog, err);
}

static void release_users(void *users) {
    users_release(users);
}

bool catalog_hold_users(Catalog *catalog, Arena *holder, const Users **out, Error *err) {
    pthread_mutex_lock(&catalog->lock);
    Users *users = users_hold(catalog->users);
    pthread_mutex_unlock(&catalog->lock);
    *out = users;
    return arena_defer(holder, release_users, users, err);
}

void catalog_set_users(Catalog *catalog, Users *users) {
    pthread_mutex_lock(&catalog->lock);
    Users *before = catalog->users;
    catalog->users = users;
    pthread_mutex_unlock(&catalog->lock);
    users_release(before);
}

void catalog_set_type_reader(Catalog *catalog, TypeReader *read_type) {
    catalog->read_type = read_type;
}

bool catalog_read_type(const Catalog *catalog, const char *text, Arena *arena, Type *out,
                       Error *err) {
    if (catalog->read_type(text, arena, out, err)) return true;
    *out = type_of(TYPE_TEXT);
    return !error_is_transient(err);
}

// Some stores drop an empty name from a key, but not from the prefix of a listing.
static bool check_bucket_location(const char *url, Arena *arena, Error *err) {
    ObjectName name;
    TRY(url_split(url, arena, &name, err));
    const char *slashes = name.key ? strstr(name.key - 1, "//") : NULL;
    return !slashes || !slashes[strspn(slashes, "/")] ||
           FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE, "location \"%s\" has two slashes in a row",
                url);
}

// A bucket that is down should keep only its own tables from being served.
static bool locate_folder(const IoContext *io, const char *location, bool is_default, Arena *arena,
                          const char **out, Error *err) {
    const char *path;
    TRY(path_from_location(location, &path, err));
    if (path[0] == '\0')
        return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                    "a datastore's location cannot be empty");
    PathKind kind = PATH_FOLDER;
    if (path_is_url(path)) TRY(check_bucket_location(path, arena, err));
    if (is_default || !path_is_url(path)) TRY(path_kind(io, path, &kind, err));
    if (kind != PATH_FOLDER && kind != PATH_MISSING)
        return FAIL(err, SQLSTATE_WRONG_OBJECT_TYPE, "location \"%s\" is not a folder", location);
    *out = path_absolute(path, arena, err);
    return *out != NULL;
}

static bool add_datastore(Catalog *catalog, Datastore datastore, bool is_default, Error *err) {
    for (uint32_t i = 0; i < catalog->datastores.count; i++)
        if (strcmp(catalog->datastores.items[i].name, datastore.name) == 0)
            return FAIL(err, SQLSTATE_DUPLICATE_OBJECT, "datastore \"%s\" already exists",
                        datastore.name);
    TRY(arena_keep_text(catalog->arena, &datastore.name, err));
    TRY(ARRAY_PUSH(catalog->arena, &catalog->datastores, datastore, err));
    if (is_default) catalog->default_index = catalog->datastores.count - 1;
    return true;
}

bool catalog_add_datastore(Catalog *catalog, const char *name, const char *location,
                           bool is_default, Error *err) {
    Datastore datastore = {.name = name};
    TRY(locate_folder(catalog->io, location, is_default, catalog->arena, &datastore.folder, err));
    TRY(catalog_log_new(catalog->io, datastore.folder, catalog->arena, &datastore.log, err));
    return add_datastore(catalog, datastore, is_default, err);
}

bool catalog_add_rest_datastore(Catalog *catalog, const char *name, const RestOptions *rest,
                                bool is_default, Error *err) {
    Datastore datastore = {.name = name, .folder = rest->uri};
    return rest_keeper_new(rest, catalog->arena, &datastore.keeper, err) &&
           add_datastore(catalog, datastore, is_default, err);
}

bool catalog_configure_datastore(Catalog *catalog, uint32_t index, StoreOptions options,
                                 ColumnCache *cache, Error *err) {
    Datastore *datastore = &catalog->datastores.items[index];
    datastore->options = options;
    if (!datastore->log) return true;
    datastore->log->options = options;
    datastore->log->cache = cache;
    return datastore->is_scratch || pivot_keeper_new(datastore->log->root, options.table_format,
                                                     catalog->arena, &datastore->keeper, err);
}

NamedLog catalog_log_at(const Catalog *catalog, uint32_t index) {
    for (uint32_t i = 0; i < catalog->datastores.count; i++) {
        const Datastore *datastore = &catalog->datastores.items[i];
        if (datastore->log && index-- == 0) return (NamedLog){datastore->name, datastore->log};
    }
    return (NamedLog){0};
}

NamedLog catalog_default_log(const Catalog *catalog) {
    if (catalog->datastores.count == 0) return (NamedLog){0};
    const Datastore *datastore = &catalog->datastores.items[catalog->default_index];
    return (NamedLog){datastore->name, datastore->log};
}

static void remove_scratch(void *log) {
    path_remove_tree(((const CatalogLog *)log)->root);
}

bool catalog_use_scratch(Catalog *catalog, uint32_t index, Error *err) {
    Datastore *datastore = &catalog->datastores.items[index];
    const char *parent = getenv("TMPDIR");
    uint64_t random;
    TRY(random_fill(&random, sizeof random, err));
    const char *root = arena_format(catalog->arena, err, "%s/tarn-%016" PRIx64,
                                    parent && *parent ? parent : "/tmp", random);
    TRY(root && locate_folder(NULL, root, true, catalog->arena, &root, err));
    TRY(catalog_log_new(catalog->io, root, catalog->arena, &datastore->log, err));
    catalog_log_skip_syncs(datastore->log);
    datastore->is_scratch = true;
    return arena_defer(catalog->arena, remove_scratch, datastore->log, err);
}

// A failure shows when a file is written there.
void catalog_prepare_scratch(const Catalog *catalog) {
    for (uint32_t i = 0; i < catalog->datastores.count; i++)
        if (catalog->datastores.items[i].is_scratch)
            (void)mkdir(catalog->datastores.items[i].log->root, S_IRWXU);
}

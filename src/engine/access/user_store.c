// Every change starts from the file as it is, so none loses what was written there by another
// server or by hand.
#include "engine/access/user_store.h"

#include <pthread.h>

#include "engine/access/user_file.h"

// What a configuration has said.
typedef struct Basis {
    Users *users; // Only the configured ones count.
    const char *file;
    ScramKey salt_seed;
    bool allows_trust;
} Basis;

struct UserStore {
    Database *database;
    pthread_mutex_t lock;
    Basis basis;
};

static void release_users(void *users) {
    users_release(users);
}

static void close_store(void *store) {
    users_release(((UserStore *)store)->basis.users);
}

bool user_store_open(Database *database, Error *err) {
    UserStore *store = arena_alloc(&database->arena, sizeof *store, err);
    TRY(store);
    *store = (UserStore){.database = database, .lock = PTHREAD_MUTEX_INITIALIZER};
    database->user_store = store;
    return arena_defer(&database->arena, close_store, store, err);
}

static bool protect_all(const UserStore *store, PathList files, Error *err) {
    for (uint32_t i = 0; i < files.count; i++)
        TRY(catalog_protect_file(store->database->catalog, files.items[i], err));
    return true;
}

static bool read_file(const UserStore *store, const Basis *basis, Arena *arena, UserFile *out,
                      Error *err) {
    return user_file_read(basis->file, basis->users->list, &basis->salt_seed, arena, out, err) &&
           protect_all(store, out->secret_files, err);
}

// `holder` holds the set.
static bool make_set(UserList list, Arena *holder, Users **out, Error *err) {
    return users_new(list, holder->account, out, err) &&
           arena_defer(holder, release_users, *out, err);
}

static bool check_trust(const Basis *basis, UserList users, Error *err) {
    return basis->allows_trust ||
           users_check_none_trusted(users, SQLSTATE_INVALID_AUTHORIZATION, err);
}

static bool load(UserStore *store, const AccessConfig *config, bool allows_trust, Arena *arena,
                 Error *err) {
    Basis basis = {
        .file = config->users_file, .salt_seed = config->salt_seed, .allows_trust = allows_trust};
    UserFile file;
    Users *users;
    TRY(protect_all(store, config->protected_files, err));
    TRY(make_set(config->users, arena, &basis.users, err));
    TRY(arena_keep_text(&basis.users->arena, &basis.file, err));
    TRY(read_file(store, &basis, arena, &file, err) && check_trust(&basis, file.users, err));
    TRY(make_set(file.users, arena, &users, err));
    users_release(store->basis.users);
    users_hold(basis.users);
    store->basis = basis;
    catalog_set_users(store->database->catalog, users_hold(users));
    return true;
}

bool user_store_load(UserStore *store, const AccessConfig *config, bool allows_trust, Error *err) {
    Arena arena;
    arena_init(&arena, &store->database->account);
    pthread_mutex_lock(&store->lock);
    bool ok = load(store, config, allows_trust, &arena, err);
    pthread_mutex_unlock(&store->lock);
    arena_release(&arena);
    return ok;
}

static bool edit_file(UserStore *store, UserEditor *edit, void *context, Arena *arena, Error *err) {
    const Basis *basis = &store->basis;
    if (!basis->file) {
        error_set(err, 0, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                  "there is nowhere to keep users");
        error_hint(err,
                   "Give the configuration a metastore, or a datastore of tarn's own on a disk.");
        return false;
    }
    UserFile file;
    Users *draft;
    Users *users;
    TRY(user_file_lock(basis->file, arena, err) && read_file(store, basis, arena, &file, err));
    TRY(make_set(file.users, arena, &draft, err) && edit(context, draft, err));
    TRY(check_trust(basis, draft->list, err) && make_set(draft->list, arena, &users, err));
    TRY(user_file_write(&file, users->list, arena, err));
    catalog_set_users(store->database->catalog, users_hold(users));
    return true;
}

bool user_store_edit(UserStore *store, UserEditor *edit, void *context, Error *err) {
    Arena arena;
    arena_init(&arena, &store->database->account);
    pthread_mutex_lock(&store->lock);
    bool ok = edit_file(store, edit, context, &arena, err);
    arena_release(&arena);
    pthread_mutex_unlock(&store->lock);
    return ok;
}

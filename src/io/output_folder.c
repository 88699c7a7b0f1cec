// The hidden folder lies in the target if that exists, and otherwise beside it. It holds `new`, the
// tree to publish, and `old`, where replaced partitions wait to be removed. Its maker holds a lock
// on it, which shows that it is not abandoned. Each process that joins has a tree of its own there.
#include "io/output_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/c_string.h"
#include "io/paths.h"
#include "io/remote/object_folder.h"
#include "io/store/store.h"
#include "io/system.h"

#define STAGING_PREFIX ".tarn-staging-"
enum { NEW_FOLDER_MODE = 0777, UNIQUE_DIGITS = 32 };

struct OutputFolder {
    ObjectFolder *objects; // If it is in a bucket, which needs none of the rest.
    const char *label, *path;
    FolderMode mode;
    bool exists;
    const char *home; // Holds `staging`.
    const char *staging, *new_tree, *old_tree;
    int lock;
    bool keeps_old_tree; // It holds partitions that could not be put back.
    PathList added;      // Relative paths, in one that has been joined.
    bool is_joined;      // Until it is handed over.
    Arena *arena;
};

// ---- Staging

static int open_folder(const char *path) {
    return open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static bool is_staging_name(const char *name) {
    return strlen(name) == strlen(STAGING_PREFIX) + UNIQUE_DIGITS &&
           text_starts_with(name, STAGING_PREFIX);
}

// A maker takes its lock before it makes `new`, so one that has only just begun is left alone.
static bool remove_abandoned(const char *home, Arena *arena, Error *err) {
    FolderEntries entries;
    TRY(path_list(NULL, home, arena, &entries, err));
    for (uint32_t i = 0; i < entries.count; i++) {
        if (!is_staging_name(entries.items[i].name)) continue;
        const char *path = path_join(home, entries.items[i].name, arena, err);
        TRY(path);
        int descriptor = open_folder(path);
        if (descriptor < 0) continue;
        if (faccessat(descriptor, "new", F_OK, 0) == 0 && flock(descriptor, LOCK_EX | LOCK_NB) == 0)
            path_remove_tree(path);
        close(descriptor);
    }
    return true;
}

static void drop(void *context) {
    const OutputFolder *folder = context;
    path_remove_tree(folder->keeps_old_tree ? folder->new_tree : folder->staging);
    if (folder->lock >= 0) close(folder->lock);
}

static bool make_staging(OutputFolder *folder, Error *err) {
    Arena *arena = folder->arena;
    const char *name = path_unique_name(STAGING_PREFIX, arena, err);
    TRY(name && (folder->staging = path_join(folder->home, name, arena, err)));
    TRY(folder->new_tree = path_join(folder->staging, "new", arena, err));
    TRY(folder->old_tree = path_join(folder->staging, "old", arena, err));
    if (mkdir(folder->staging, S_IRWXU) != 0) return io_fail("create folder", folder->label, err);
    TRY(arena_defer(arena, drop, folder, err));
    folder->lock = open_folder(folder->staging);
    if (folder->lock >= 0) (void)flock(folder->lock, LOCK_EX);
    bool is_made = folder->lock >= 0 && mkdir(folder->new_tree, NEW_FOLDER_MODE) == 0 &&
                   mkdir(folder->old_tree, S_IRWXU) == 0;
    return is_made || io_fail("create folder", folder->label, err);
}

bool output_folder_fail_as_not_empty(const char *path, Error *err) {
    error_set(err, 0, SQLSTATE_DUPLICATE_FILE, "folder \"%s\" is not empty", path);
    error_hint(err,
               "Use the option OVERWRITE to replace its partitions, or APPEND to add to them.");
    return false;
}

static bool check_empty(const OutputFolder *folder, Error *err) {
    FolderEntries entries;
    TRY(path_list(NULL, folder->path, folder->arena, &entries, err));
    for (uint32_t i = 0; i < entries.count; i++)
        if (entries.items[i].name[0] != '.')
            return output_folder_fail_as_not_empty(folder->label, err);
    return true;
}

bool output_folder_create(const IoContext *io, const char *path, FolderMode mode, Arena *arena,
                          OutputFolder **out, Error *err) {
    OutputFolder *folder = *out = arena_alloc(arena, sizeof *folder, err);
    TRY(folder);
    *folder = (OutputFolder){.label = path, .mode = mode, .lock = -1, .arena = arena};
    if (path_is_url(path))
        return object_folder_create(io, path, mode, arena, &folder->objects, err);
    PathKind kind;
    TRY(path_resolve(path, arena, &folder->path, err));
    errno = *path ? ELOOP : ENOENT;
    if (!folder->path || !*path) return io_fail("create folder", path, err);
    TRY(path_kind(NULL, folder->path, &kind, err));
    if (kind != PATH_FOLDER && kind != PATH_MISSING)
        return FAIL(err, SQLSTATE_WRONG_OBJECT_TYPE,
                    "cannot write partitions to \"%s\": it is not a folder", path);
    folder->exists = kind == PATH_FOLDER;
    TRY(folder->home = folder->exists ? folder->path : path_parent(folder->path, arena, err));
    if (mode == FOLDER_MUST_BE_EMPTY) TRY(check_empty(folder, err));
    return remove_abandoned(folder->home, arena, err) && make_staging(folder, err);
}

typedef struct Place {
    const char *path, *label;
} Place;

static bool make_place(OutputFolder *folder, const char *relative_path, Place *out, Error *err) {
    const char *label = path_join(folder->label, relative_path, folder->arena, err);
    char *path = arena_format(folder->arena, err, "%s/%s", folder->new_tree, relative_path);
    TRY(label && path);
    *out = (Place){path, label};
    for (char *slash = path + strlen(folder->new_tree); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (mkdir(path, NEW_FOLDER_MODE) != 0 && errno != EEXIST)
            return io_fail("create the folder of", label, err);
        *slash = '/';
    }
    return true;
}

bool output_folder_add(OutputFolder *folder, const char *relative_path, Output **out, Error *err) {
    if (folder->objects) return object_folder_add(folder->objects, relative_path, out, err);
    Place place;
    TRY(make_place(folder, relative_path, &place, err));
    if (folder->is_joined)
        TRY(ARRAY_PUSH(folder->arena, &folder->added, place.path + strlen(folder->new_tree) + 1,
                       err));
    return output_create_staged(NULL, place.path, place.label, folder->arena, out, err);
}

// ---- Between processes

const char *output_folder_address(const OutputFolder *folder) {
    return folder->objects ? folder->label : folder->staging;
}

static void leave(void *context) {
    const OutputFolder *folder = context;
    if (folder->is_joined) path_remove_tree(folder->new_tree);
}

bool output_folder_join(const IoContext *io, const char *address, const char *label, Arena *arena,
                        OutputFolder **out, Error *err) {
    if (path_is_url(address))
        return output_folder_create(io, address, FOLDER_ADD_FILES, arena, out, err);
    OutputFolder *folder = *out = arena_alloc(arena, sizeof *folder, err);
    const char *name = path_unique_name("joined-", arena, err);
    TRY(folder && name);
    *folder = (OutputFolder){.label = label, .is_joined = true, .arena = arena};
    TRY(folder->new_tree = path_join(address, name, arena, err));
    TRY(arena_defer(arena, leave, folder, err));
    return mkdir(folder->new_tree, NEW_FOLDER_MODE) == 0 || io_fail("write folder", label, err);
}

bool output_folder_hand_over(OutputFolder *folder, HandedFiles *out, Error *err) {
    *out = (HandedFiles){0};
    if (folder->objects) return object_folder_hand_over(folder->objects, out, err);
    for (uint32_t i = 0; i < folder->added.count; i++) {
        HandedFile file = {.relative_path = folder->added.items[i]};
        struct stat status;
        TRY(file.staged_path = path_join(folder->new_tree, file.relative_path, folder->arena, err));
        if (stat(file.staged_path, &status) != 0)
            return io_fail("write folder", folder->label, err);
        file.bytes = (uint64_t)status.st_size;
        TRY(store_sync(file.staged_path, err) && ARRAY_PUSH(folder->arena, out, file, err));
    }
    folder->is_joined = false;
    return true;
}

bool output_check_shared(const char *path, uint64_t bytes, Error *err) {
    struct stat status;
    if (path_is_url(path) || (stat(path, &status) == 0 && (uint64_t)status.st_size == bytes))
        return true;
    error_set(err, 0, SQLSTATE_UNDEFINED_FILE,
              "could not find file \"%s\" as another process has written it", path);
    error_hint(err, "Write to a bucket, or to a file system that all the machines share.");
    return false;
}

bool output_folder_take_over(OutputFolder *folder, const HandedFile *file, Error *err) {
    if (folder->objects) return object_folder_take_over(folder->objects, file, err);
    Place place;
    return output_check_shared(file->staged_path, file->bytes, err) &&
           make_place(folder, file->relative_path, &place, err) &&
           store_rename(file->staged_path, place.path, false, err);
}

// ---- Publishing

typedef struct Move {
    const char *from, *to;
} Move;

typedef ARRAY(Move) Moves;

// Links are not followed, so that none can lead a partition out of the folder.
static bool own_kind(const char *path, PathKind *out, Error *err) {
    struct stat status;
    *out = PATH_MISSING;
    if (lstat(path, &status) != 0) return errno == ENOENT || io_fail("find file", path, err);
    *out = S_ISDIR(status.st_mode) ? PATH_FOLDER : S_ISREG(status.st_mode) ? PATH_FILE : PATH_OTHER;
    return true;
}

static bool plan_removals(const OutputFolder *folder, Moves *moves, Error *err) {
    Arena *arena = folder->arena;
    FolderEntries entries;
    TRY(path_list(NULL, folder->path, arena, &entries, err));
    for (uint32_t i = 0; i < entries.count; i++) {
        const char *name = entries.items[i].name;
        if (entries.items[i].kind != PATH_FOLDER || name[0] == '.' || !strchr(name, '=')) continue;
        Move move = {path_join(folder->path, name, arena, err),
                     path_join(folder->old_tree, name, arena, err)};
        TRY(move.from && move.to && ARRAY_PUSH(arena, moves, move, err));
    }
    return true;
}

static bool plan_merge(const OutputFolder *folder, Move parents, Moves *moves, Error *err) {
    Arena *arena = folder->arena;
    FolderEntries entries;
    TRY(path_list(NULL, parents.from, arena, &entries, err));
    for (uint32_t i = 0; i < entries.count; i++) {
        Move move = {path_join(parents.from, entries.items[i].name, arena, err),
                     path_join(parents.to, entries.items[i].name, arena, err)};
        TRY(move.from && move.to);
        PathKind new_kind, old_kind;
        TRY(own_kind(move.from, &new_kind, err) && own_kind(move.to, &old_kind, err));
        bool are_folders = old_kind == PATH_FOLDER && new_kind == PATH_FOLDER;
        bool are_files = old_kind == PATH_FILE && new_kind == PATH_FILE;
        bool is_replaced = (are_folders && folder->mode == FOLDER_REPLACE_PARTITIONS) ||
                           (are_files && folder->mode == FOLDER_REPLACE_FILES);
        if (old_kind == PATH_MISSING || is_replaced)
            TRY(ARRAY_PUSH(arena, moves, move, err));
        else if (are_folders)
            TRY(plan_merge(folder, move, moves, err));
        else
            return FAIL(err, SQLSTATE_DUPLICATE_FILE,
                        "cannot write \"%s\": something else has that name", move.to);
    }
    return true;
}

static bool move_all(OutputFolder *folder, const Moves *moves, Error *err) {
    for (uint32_t i = 0; i < moves->count; i++) {
        if (rename(moves->items[i].from, moves->items[i].to) == 0) continue;
        io_fail("write folder", folder->label, err);
        // A file that has replaced another cannot be taken back.
        while (i-- > 0 && folder->mode != FOLDER_REPLACE_FILES)
            if (rename(moves->items[i].to, moves->items[i].from) != 0)
                folder->keeps_old_tree |= path_is_within(moves->items[i].to, folder->old_tree);
        if (folder->keeps_old_tree)
            error_hint(err, "Old partitions that could not be put back are in \"%s\".",
                       folder->old_tree);
        return false;
    }
    return true;
}

bool output_folder_publish(OutputFolder *folder, Error *err) {
    if (folder->objects) return object_folder_publish(folder->objects, err);
    // One sync serves thousands of files far faster than one for each.
    if (syncfs(folder->lock) != 0) return io_fail("write folder", folder->label, err);
    Move whole = {folder->new_tree, folder->path};
    Moves moves = {0};
    PathKind kind = PATH_FOLDER;
    if (!folder->exists) TRY(own_kind(folder->path, &kind, err));
    if (kind == PATH_MISSING) {
        TRY(ARRAY_PUSH(folder->arena, &moves, whole, err));
    } else {
        if (folder->mode == FOLDER_MUST_BE_EMPTY) TRY(check_empty(folder, err));
        if (folder->mode == FOLDER_REPLACE_PARTITIONS) TRY(plan_removals(folder, &moves, err));
        TRY(plan_merge(folder, whole, &moves, err));
    }
    TRY(move_all(folder, &moves, err));
    if (folder->exists)
        (void)syncfs(folder->lock);
    else
        output_sync_folder(folder->home);
    return true;
}

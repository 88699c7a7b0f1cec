#include "io/remote/object_folder.h"

#include <stdlib.h>

#include "base/stable_sort.h"
#include "io/paths.h"
#include "io/remote/upload.h"
#include "io/store/batch.h"

enum { REQUESTS_IN_FLIGHT = 32 };

typedef struct NewFile {
    const char *name, *url;
    Upload *upload;
    bool replaces;
} NewFile;

struct ObjectFolder {
    const IoContext *io;
    const char *url;
    FolderMode mode;
    ARRAY(NewFile) files;
    uint32_t closed_count;
    Arena *arena;
};

static bool check_empty(const ObjectFolder *folder, Error *err) {
    ObjectEntries entries;
    TRY(object_list(folder->io, (ObjectListing){.folder = folder->url}, folder->arena, &entries,
                    err));
    for (uint32_t i = 0; i < entries.count; i++)
        if (entries.items[i].name[0] != '.')
            return output_folder_fail_as_not_empty(folder->url, err);
    return true;
}

bool object_folder_create(const IoContext *io, const char *url, FolderMode mode, Arena *arena,
                          ObjectFolder **out, Error *err) {
    ObjectFolder *folder = *out = arena_alloc(arena, sizeof *folder, err);
    TRY(folder);
    *folder = (ObjectFolder){.io = io, .url = url, .mode = mode, .arena = arena};
    return mode != FOLDER_MUST_BE_EMPTY || check_empty(folder, err);
}

static bool add_file(ObjectFolder *folder, const char *relative_path, Upload **out, Error *err) {
    Arena *arena = folder->arena;
    NewFile file = {.url = path_join(folder->url, relative_path, arena, err)};
    TRY(file.url && upload_new(folder->io, file.url, arena, &file.upload, err));
    file.name = file.url + strlen(file.url) - strlen(relative_path);
    *out = file.upload;
    return ARRAY_PUSH(arena, &folder->files, file, err);
}

bool object_folder_add(ObjectFolder *folder, const char *relative_path, Output **out, Error *err) {
    Upload *upload;
    return add_file(folder, relative_path, &upload, err) &&
           output_create_for_upload(upload, folder->arena, out, err);
}

// ---- Between processes. Several may upload to one name, since only one upload is completed.

bool object_folder_hand_over(ObjectFolder *folder, HandedFiles *out, Error *err) {
    for (uint32_t i = 0; i < folder->files.count; i++) {
        HandedFile file = {.relative_path = folder->files.items[i].name};
        TRY(upload_hand_over(folder->files.items[i].upload, &file.ticket, err));
        TRY(ARRAY_PUSH(folder->arena, out, file, err));
    }
    return true;
}

bool object_folder_take_over(ObjectFolder *folder, const HandedFile *file, Error *err) {
    Upload *upload;
    return add_file(folder, file->relative_path, &upload, err) &&
           upload_take_over(upload, file->ticket, err);
}

// ---- Publishing

static int compare_files(const void *a, const void *b) {
    return strcmp(((const NewFile *)a)->name, ((const NewFile *)b)->name);
}

static bool is_in_partition(const char *name) {
    size_t length = strcspn(name, "/");
    return name[0] != '.' && name[length] == '/' && memchr(name, '=', length);
}

// Finds the files that new ones take the place of, and lists those that are to go besides.
static bool survey(ObjectFolder *folder, StoredFiles *obsolete, Error *err) {
    Arena *arena = folder->arena;
    if (folder->mode == FOLDER_MUST_BE_EMPTY) return check_empty(folder, err);
    ObjectEntries old;
    TRY(object_list(folder->io, (ObjectListing){.folder = folder->url, .is_recursive = true}, arena,
                    &old, err));
    uint32_t count = folder->files.count;
    stable_sort(folder->files.items, count, sizeof(NewFile), compare_files);
    for (uint32_t i = 0; i < old.count; i++) {
        NewFile wanted = {.name = old.items[i].name};
        NewFile *same =
            count ? bsearch(&wanted, folder->files.items, count, sizeof wanted, compare_files)
                  : NULL;
        if (same && folder->mode == FOLDER_ADD_FILES)
            return FAIL(err, SQLSTATE_DUPLICATE_FILE,
                        "cannot write \"%s\": something else has that name", same->url);
        if (same) same->replaces = true;
        if (same || folder->mode != FOLDER_REPLACE_PARTITIONS || !is_in_partition(wanted.name))
            continue;
        const char *url = path_join(folder->url, wanted.name, arena, err);
        TRY(url && ARRAY_PUSH(arena, obsolete, (StoredFile){url}, err));
    }
    return true;
}

static bool finish_uploads(ObjectFolder *folder, Error *err) {
    const NewFile *files = folder->files.items;
    for (uint32_t i = 0; i < folder->files.count; i++) {
        uint32_t end = MIN(i + REQUESTS_IN_FLIGHT, folder->files.count);
        while (folder->closed_count < end &&
               (folder->closed_count == i || !account_is_crowded(folder->arena->account)))
            TRY(upload_close(files[folder->closed_count++].upload, err));
        TRY(upload_finish(files[i].upload, err));
    }
    return true;
}

// One that is still on its way could arrive after its deletion, so each is waited for first.
static bool take_back(const IoContext *io, void *context, Error *err) {
    const ObjectFolder *folder = context;
    StoredFiles added = {0};
    for (uint32_t i = 0; i < folder->closed_count; i++) {
        const NewFile *file = &folder->files.items[i];
        TRY(upload_settle(file->upload, io, err));
        if (!file->replaces) TRY(ARRAY_PUSH(folder->arena, &added, (StoredFile){file->url}, err));
    }
    return store_delete_all(io, added, folder->arena->account, err);
}

bool object_folder_publish(ObjectFolder *folder, Error *err) {
    StoredFiles obsolete = {0};
    TRY(survey(folder, &obsolete, err));
    if (!finish_uploads(folder, err)) {
        io_clean_up(folder->io, take_back, folder);
        return false;
    }
    // Stopping now would leave both the old rows and the new.
    IoContext uncancellable = io_uncancellable(folder->io);
    if (store_delete_all(&uncancellable, obsolete, folder->arena->account, err)) return true;
    error_hint(
        err,
        "The new files are written, and some of the old ones remain. Run the statement again.");
    return false;
}

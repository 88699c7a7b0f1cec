#include "io/store/staging.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/c_string.h"
#include "base/stable_sort.h"
#include "io/paths.h"
#include "io/remote/object.h"
#include "io/remote/upload.h"

#define NAME_START "tarn-"
enum { WRITER_DIGITS = 16, MAX_CREATE_ATTEMPTS = 4 };

typedef struct Staged {
    const char *path;
    bool is_folder;
} Staged;

struct Staging {
    const IoContext *io;
    Writer writer;
    bool syncs;
    _Atomic uint32_t name_count;
    uint32_t errand_count;

    pthread_mutex_t lock; // For the rest, while workers add files.
    Arena arena;
    ARRAY(Staged) staged;
    uint32_t synced_count;
};

static void drop(void *context) {
    Staging *staging = context;
    staging_undo(staging, 0);
    arena_release(&staging->arena);
}

bool staging_new(const IoContext *io, Writer writer, bool syncs, Arena *arena, Staging **out,
                 Error *err) {
    Staging *staging = arena_alloc(arena, sizeof *staging, err);
    TRY(staging);
    *staging =
        (Staging){.io = io, .writer = writer, .syncs = syncs, .lock = PTHREAD_MUTEX_INITIALIZER};
    arena_init(&staging->arena, arena->account);
    TRY(arena_defer(arena, drop, staging, err));
    *out = staging;
    return true;
}

// ---- Names

PRINTF_LIKE(2, 3) static void extend_name(StagedName *name, const char *format, ...) {
    size_t length = strlen(name->text);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(name->text + length, sizeof name->text - length, format, arguments);
    va_end(arguments);
}

// What the names of all attempts start with.
static StagedName name_prefix(Writer writer) {
    StagedName name = {NAME_START};
    extend_name(&name, "%016" PRIx64 "-", (uint64_t)writer.id);
    if (writer.start > 0) extend_name(&name, "e%" PRId64 "-", writer.start);
    if (writer.errand > 0) extend_name(&name, "%" PRIu32 "-", writer.errand);
    return name;
}

StagedName staging_name(Staging *staging) {
    StagedName name = name_prefix(staging->writer);
    if (staging->writer.errand > 0)
        extend_name(&name, "%016" PRIx64 "-", (uint64_t)staging->writer.attempt);
    extend_name(&name, "%05" PRIu32, atomic_fetch_add(&staging->name_count, 1));
    return name;
}

bool staging_parse_name(const char *name, Writer *writer) {
    const char *digits = name;
    if (!text_take_prefix(&digits, NAME_START)) return false;
    if (strspn(digits, "0123456789abcdef") != WRITER_DIGITS || digits[WRITER_DIGITS] != '-')
        return false;
    const char *rest = digits + WRITER_DIGITS + 1;
    writer->id = (int64_t)strtoull(digits, NULL, 16);
    writer->start = rest[0] == 'e' ? strtoll(rest + 1, NULL, 10) : 0;
    return writer->id >= 0;
}

// ---- Adding files

bool staging_make_folder(Staging *staging, const char *path, Error *err) {
    PathList made = {0};
    bool ok = store_make_folder(staging->io, path, &staging->arena, &made, err);
    for (uint32_t i = 0; i < made.count; i++)
        TRY(ARRAY_PUSH(&staging->arena, &staging->staged, ((Staged){made.items[i], true}), err));
    return ok;
}

// A file is listed before it exists, so that a lack of memory cannot leave it behind.
static bool try_create(Staging *staging, const char *path, Arena *arena, Output **out, Error *err) {
    TRY(ARRAY_PUSH(&staging->arena, &staging->staged, ((Staged){path, false}), err));
    if (output_create_staged(staging->io, path, path, arena, out, err)) return true;
    staging->staged.count--;
    return false;
}

// A vacuum or another's rollback may remove a folder while it is still empty.
static bool create(Staging *staging, const char *path, Arena *arena, Output **out, Error *err) {
    for (int attempt = 1; !try_create(staging, path, arena, out, err); attempt++) {
        TRY(error_is(err, SQLSTATE_UNDEFINED_FILE) && attempt < MAX_CREATE_ATTEMPTS);
        const char *folder = path_parent(path, arena, err);
        TRY(folder);
        TRY(staging_make_folder(staging, folder, err) || error_is(err, SQLSTATE_UNDEFINED_FILE));
    }
    return true;
}

bool staging_create(Staging *staging, const char *folder, const char *ending, Arena *arena,
                    Output **out, const char **path, Error *err) {
    pthread_mutex_lock(&staging->lock);
    *path =
        arena_format(&staging->arena, err, "%s/%s%s", folder, staging_name(staging).text, ending);
    bool ok = *path && create(staging, *path, arena, out, err);
    pthread_mutex_unlock(&staging->lock);
    return ok;
}

bool staging_create_at(Staging *staging, const char *path, Arena *arena, Output **out, Error *err) {
    const char *kept = arena_text(&staging->arena, path, strlen(path), err);
    return kept && create(staging, kept, arena, out, err);
}

static bool put(Staging *staging, const char *path, const void *data, size_t bytes, Error *err) {
    Arena scratch;
    arena_init(&scratch, staging->arena.account);
    Output *output;
    bool ok = staging_create_at(staging, path, &scratch, &output, err) &&
              output_write(output, data, bytes, err) && output_finish(output, err);
    arena_release(&scratch);
    return ok;
}

bool staging_put_all(Staging *staging, StoredFiles files, Error *err) {
    if (files.count > 0 && path_is_url(files.items[0].path)) {
        for (uint32_t i = 0; i < files.count; i++) {
            Staged staged = {files.items[i].path};
            TRY(arena_keep_text(&staging->arena, &staged.path, err));
            TRY(ARRAY_PUSH(&staging->arena, &staging->staged, staged, err));
        }
        return store_put_all(staging->io, files, staging->arena.account, err);
    }
    for (uint32_t i = 0; i < files.count; i++) {
        const StoredFile *file = &files.items[i];
        TRY(put(staging, file->path, file->bytes.data, file->bytes.length, err));
    }
    return true;
}

// ---- Keeping them or not

uint32_t staging_mark(Staging *staging) {
    return staging->staged.count;
}

typedef struct Removal {
    StoredFiles files;
    Account *account;
    bool is_done;
} Removal;

static bool remove_files(const IoContext *io, void *context, Error *err) {
    Removal *removal = context;
    return removal->is_done = store_delete_all(io, removal->files, removal->account, err);
}

// It goes on after a cancellation, but leaves the rest to a vacuum if the store does not answer.
static void undo_in_bucket(Staging *staging, uint32_t mark) {
    while (staging->staged.count > mark) {
        StoredFile batch[STORE_BATCH_FILES];
        Removal removal = {{batch}, staging->arena.account};
        while (removal.files.count < COUNT_OF(batch) && staging->staged.count > mark)
            batch[removal.files.count++].path = staging->staged.items[--staging->staged.count].path;
        io_clean_up(staging->io, remove_files, &removal);
        if (!removal.is_done) staging->staged.count = mark;
    }
}

void staging_undo(Staging *staging, uint32_t mark) {
    if (staging->staged.count > mark && path_is_url(staging->staged.items[mark].path))
        undo_in_bucket(staging, mark);
    while (staging->staged.count > mark) {
        const Staged *last = &staging->staged.items[--staging->staged.count];
        Error ignored;
        if (last->is_folder)
            store_delete_folder(last->path);
        else if (!store_delete(staging->io, last->path, &ignored))
            continue; // It is an orphan, for a vacuum to find.
    }
    staging->synced_count = MIN(staging->synced_count, mark);
}

void staging_keep(Staging *staging) {
    staging->staged.count = staging->synced_count = 0;
}

static bool add_parent(PathList *folders, const char *path, Arena *arena, Error *err) {
    const char *parent = path_parent(path, arena, err);
    TRY(parent);
    for (uint32_t i = folders->count; i-- > 0;)
        if (strcmp(folders->items[i], parent) == 0) return true;
    return ARRAY_PUSH(arena, folders, parent, err);
}

bool staging_sync(Staging *staging, Error *err) {
    if (!staging->syncs) return true;
    PathList folders = {0};
    for (uint32_t i = staging->synced_count; i < staging->staged.count; i++) {
        const Staged *staged = &staging->staged.items[i];
        if (!staged->is_folder) TRY(store_sync(staged->path, err));
        TRY(add_parent(&folders, staged->path, &staging->arena, err));
    }
    for (uint32_t i = 0; i < folders.count; i++)
        TRY(store_sync(folders.items[i], err));
    staging->synced_count = staging->staged.count;
    return true;
}

// ---- Files that others write

Writer staging_new_errand(Staging *staging) {
    Writer writer = staging->writer;
    writer.errand = ++staging->errand_count;
    return writer;
}

bool staging_adopt(Staging *staging, const char *path, Error *err) {
    return arena_keep_text(&staging->arena, &path, err) &&
           ARRAY_PUSH(&staging->arena, &staging->staged, ((Staged){path, false}), err);
}

typedef struct Strays {
    const Staging *staging;
    const char *folder;
    StagedName prefix;
    Arena arena;
} Strays;

static bool list_names(const IoContext *io, Strays *strays, PathList *out, Error *err) {
    Arena *arena = &strays->arena;
    const char *prefix = strays->prefix.text;
    if (path_is_url(strays->folder)) {
        ObjectEntries objects;
        ObjectListing listing = {.folder = strays->folder, .prefix = prefix};
        TRY(object_list(io, listing, arena, &objects, err));
        for (uint32_t i = 0; i < objects.count; i++)
            TRY(ARRAY_PUSH(arena, out, objects.items[i].name, err));
        return true;
    }
    FolderEntries entries;
    TRY(path_list(io, strays->folder, arena, &entries, err));
    for (uint32_t i = 0; i < entries.count; i++)
        if (text_starts_with(entries.items[i].name, prefix))
            TRY(ARRAY_PUSH(arena, out, entries.items[i].name, err));
    return true;
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(((const Staged *)a)->path, ((const Staged *)b)->path);
}

static bool remove_strays(const IoContext *io, void *context, Error *err) {
    Strays *strays = context;
    Arena *arena = &strays->arena;
    uint32_t count = strays->staging->staged.count;
    Staged *own = arena_copy(arena, strays->staging->staged.items, count * sizeof *own, err);
    PathList names = {0};
    StoredFiles files = {0};
    TRY(own && list_names(io, strays, &names, err));
    stable_sort(own, count, sizeof *own, compare_paths);
    for (uint32_t i = 0; i < names.count; i++) {
        Staged found = {path_join(strays->folder, names.items[i], arena, err)};
        TRY(found.path);
        if (!bsearch(&found, own, count, sizeof *own, compare_paths))
            TRY(ARRAY_PUSH(arena, &files, (StoredFile){found.path}, err));
    }
    return store_delete_all(io, files, arena->account, err);
}

// What stays, or is written later by an attempt that has not stopped yet, is for a vacuum to find.
void staging_end_errand(Staging *staging, Writer errand, const char *folder) {
    Strays strays = {staging, folder, name_prefix(errand)};
    arena_init(&strays.arena, staging->arena.account);
    io_clean_up(staging->io, remove_strays, &strays);
    arena_release(&strays.arena);
}

// ---- Files with given names

typedef struct Publishing {
    bool syncs, replaces;
} Publishing;

static bool publish(Staging *staging, const char *path, const void *data, size_t bytes,
                    Publishing how, Error *err) {
    const char *folder = path_parent(path, &staging->arena, err);
    TRY(folder);
    const char *draft =
        arena_format(&staging->arena, err, "%s/%s.tmp", folder, staging_name(staging).text);
    uint32_t mark = staging_mark(staging);
    if (draft && put(staging, draft, data, bytes, err) && (!how.syncs || store_sync(draft, err)) &&
        store_rename(draft, path, how.replaces, err)) {
        staging->staged.count = mark;
        return true;
    }
    staging_undo(staging, mark);
    return false;
}

bool staging_put_if_absent(Staging *staging, const char *path, const void *data, size_t bytes,
                           Error *err) {
    return publish(staging, path, data, bytes, (Publishing){.syncs = staging->syncs}, err);
}

bool staging_copy_if_absent(Staging *staging, const char *source, const char *path, Error *err) {
    if (store_link(source, path, err)) return true;
    TRY(error_is(err, SQLSTATE_FEATURE_NOT_SUPPORTED));
    StoredBytes bytes;
    TRY(store_read(staging->io, source, &staging->arena, &bytes, err));
    return staging_put_if_absent(staging, path, bytes.data, bytes.length, err);
}

bool staging_replace(Staging *staging, const char *path, const void *data, size_t bytes,
                     Error *err) {
    return publish(staging, path, data, bytes, (Publishing){.replaces = true}, err);
}

// On a disk, entries are removed oldest first, and never from a pinned one on. So an entry is the
// newest if the next is missing and it is itself still there; and a slow committer, who has pinned
// the entry before its own, cannot take a number that was used and then trimmed.
#include "catalog/log/log.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "catalog/log/bucket.h"
#include "catalog/transaction/export.h"
#include "io/paths.h"

#define ENTRY_ENDING ".json"
enum { ENTRY_DIGITS = 18, MAX_READ_ATTEMPTS = 4 };

EntryPath log_entry_path(const CatalogLog *log, int64_t number) {
    EntryPath path;
    (void)snprintf(path.text, sizeof path.text, "%s/%0*" PRId64 ENTRY_ENDING, log->log_folder,
                   ENTRY_DIGITS, number);
    return path;
}

int64_t log_entry_number(const char *name) {
    bool is_entry = strspn(name, "0123456789") == ENTRY_DIGITS &&
                    strcmp(name + ENTRY_DIGITS, ENTRY_ENDING) == 0;
    return is_entry ? strtoll(name, NULL, 10) : 0;
}

static void forget_latest(void *context) {
    CatalogLog *log = context;
    snapshot_release(log->latest);
}

bool catalog_log_new(const IoContext *io, const char *root, Arena *arena, CatalogLog **out,
                     Error *err) {
    // Tables record their location, so each spelling of it would pass for a move.
    const char *resolved;
    TRY(path_resolve(root, arena, &resolved, err));
    if (resolved) root = resolved;
    size_t length = strcmp(root, "/") == 0 ? 0 : strlen(root);
    CatalogLog *log = *out = arena_alloc(arena, sizeof *log, err);
    TRY(log);
    *log = (CatalogLog){.io = io,
                        .is_in_bucket = path_is_url(root),
                        .syncs = !path_is_url(root),
                        .account = arena->account,
                        .commit_lock = PTHREAD_MUTEX_INITIALIZER,
                        .latest_lock = PTHREAD_MUTEX_INITIALIZER,
                        .latest = snapshot_initial()};
    TRY(log->root = arena_text(arena, root, length, err));
    const char *store_folder = arena_format(arena, err, "%s/" STORE_FOLDER, log->root);
    TRY(store_folder);
    log->claim_place = claim_place(store_folder);
    TRY(log->log_folder = arena_format(arena, err, "%s/" LOG_FOLDER, log->root));
    TRY(log->tables_folder = arena_format(arena, err, "%s/" TABLES_FOLDER, log->root));
    return arena_defer(arena, forget_latest, log, err);
}

// ---- Reading

bool log_read_entries(const CatalogLog *log, const IoContext *io, int64_t first, int64_t last,
                      Arena *arena, StoredFiles *out, Error *err) {
    *out = (StoredFiles){0};
    for (int64_t number = first; number <= last; number++) {
        StoredFile file = {arena_format(arena, err, "%s", log_entry_path(log, number).text)};
        TRY(file.path && ARRAY_PUSH(arena, out, file, err));
    }
    return store_read_all(io, *out, arena, err);
}

// In a bucket, an entry may have been trimmed and made anew since it was listed.
static bool check_as_listed(const LogEnd *end, const StoredFile *file, int64_t number, Error *err) {
    uint64_t listed = end->tags[log_end_slot(number)];
    return file->tag == 0 || listed == 0 || file->tag == listed ||
           FAIL(err, SQLSTATE_UNDEFINED_FILE, "file \"%s\" has been replaced", file->path);
}

// Reads on from `known` if that is of use, and otherwise from the checkpoint.
static bool read_up_to(const CatalogLog *log, const IoContext *io, Snapshot *known,
                       const LogEnd *end, Snapshot **out, Error *err) {
    int64_t last = end->number;
    if (last == 0 || known->number < checkpoint_of(last) || known->number > last)
        known = snapshot_initial();
    int64_t first = MAX(known->number + 1, checkpoint_of(last));
    Arena scratch;
    arena_init(&scratch, log->account);
    StoredFiles files;
    bool ok = log_read_entries(log, io, first, last, &scratch, &files, err);
    if (ok) *out = snapshot_hold(known);
    for (uint32_t i = 0; ok && i < files.count; i++) {
        Snapshot *earlier = *out;
        *out = NULL;
        ok = check_as_listed(end, &files.items[i], first + i, err) &&
             snapshot_decode(&files.items[i], first + i, earlier, log->account, out, err);
        snapshot_release(earlier);
    }
    arena_release(&scratch);
    return ok;
}

bool log_read_at(const CatalogLog *log, const IoContext *io, int64_t number, Snapshot **out,
                 Error *err) {
    return read_up_to(log, io, snapshot_initial(), &(LogEnd){number}, out, err);
}

// Without this, a datastore that has lost its log would pass for a new one, and its tables for
// orphans.
static bool check_nothing_committed(const CatalogLog *log, const IoContext *io, Arena *scratch,
                                    Error *err) {
    FolderEntries tables;
    TRY(path_list(io, log->tables_folder, scratch, &tables, err));
    for (uint32_t i = 0; i < tables.count; i++) {
        if (tables.items[i].kind != PATH_FOLDER) continue;
        const char *hint = arena_format(scratch, err, "%s/%s/metadata/" VERSION_HINT,
                                        log->tables_folder, tables.items[i].name);
        uint64_t tag;
        TRY(hint && store_tag(io, hint, &tag, err));
        if (tag != 0)
            return FAIL(err, SQLSTATE_UNDEFINED_FILE, "folder \"%s\" has no entries",
                        log->log_folder);
    }
    return true;
}

static bool try_read_latest(CatalogLog *log, const IoContext *io, EndFinder *find_end,
                            Snapshot *known, Snapshot **out, Error *err) {
    LogEnd end;
    TRY(find_end(log, io, known, &end, err));
    if (end.number == 0) {
        Arena scratch;
        arena_init(&scratch, log->account);
        bool is_new = check_nothing_committed(log, io, &scratch, err);
        arena_release(&scratch);
        TRY(is_new);
    }
    TRY(read_up_to(log, io, end.follows_known ? known : snapshot_initial(), &end, out, err));
    uint64_t tag = end.tags[log_end_slot(end.number)];
    if ((*out)->tag != tag) (*out)->tag = tag; // Then nobody else has it yet.
    return true;
}

// A missing entry may have been trimmed a moment ago, but not time after time.
bool log_read_latest(CatalogLog *log, const IoContext *io, EndFinder *find_end, Snapshot *known,
                     Snapshot **out, Error *err) {
    for (int attempt = 1; !try_read_latest(log, io, find_end, known, out, err); attempt++) {
        TRY(error_is(err, SQLSTATE_UNDEFINED_FILE));
        if (attempt < MAX_READ_ATTEMPTS) continue;
        Error cause = *err;
        error_set(err, 0, SQLSTATE_DATA_CORRUPTED, "the catalog log is damaged: %s", cause.message);
        error_hint(err, "Restore the datastore from a backup.");
        return false;
    }
    return true;
}

static bool list_end(const CatalogLog *log, LogEnd *out, Error *err) {
    Arena scratch;
    arena_init(&scratch, log->account);
    FolderEntries entries;
    bool ok = path_list(log->io, log->log_folder, &scratch, &entries, err);
    *out = (LogEnd){0};
    for (uint32_t i = 0; ok && i < entries.count; i++)
        out->number = MAX(out->number, log_entry_number(entries.items[i].name));
    arena_release(&scratch);
    if (!ok || out->number == 0) return ok;
    return store_tag(log->io, log_entry_path(log, out->number).text,
                     &out->tags[log_end_slot(out->number)], err);
}

static bool find_end_on_disk(CatalogLog *log, const IoContext *io, const Snapshot *known,
                             LogEnd *out, Error *err) {
    if (known->number == 0) return list_end(log, out, err);
    *out = (LogEnd){.follows_known = true};
    uint64_t tag = known->tag;
    for (int64_t number = known->number; number == known->number || tag != 0; number++) {
        out->number = number;
        out->tags[log_end_slot(number)] = tag;
        TRY(store_tag(io, log_entry_path(log, number + 1).text, &tag, err));
    }
    TRY(store_tag(io, log_entry_path(log, known->number).text, &tag, err));
    return (tag != 0 && tag == known->tag) || list_end(log, out, err);
}

Snapshot *log_hold_latest(CatalogLog *log) {
    pthread_mutex_lock(&log->latest_lock);
    Snapshot *latest = snapshot_hold(log->latest);
    pthread_mutex_unlock(&log->latest_lock);
    return latest;
}

static bool look_again(CatalogLog *log, Snapshot *known, Snapshot **out, Error *err) {
    if (log->is_in_bucket) {
        *out = log_hold_latest(log);
        return true;
    }
    TRY(log_read_latest(log, log->io, find_end_on_disk, known, out, err));
    if (*out == known) return true;
    pthread_mutex_lock(&log->latest_lock);
    Snapshot *replaced = log->latest;
    log->latest = snapshot_hold(*out);
    pthread_mutex_unlock(&log->latest_lock);
    snapshot_release(replaced);
    return true;
}

// A pin counts only if its entry is still the newest once it is held. A vacuum that has missed it
// is then keeping all that the entry needs anyway.
bool log_pin_latest(CatalogLog *log, const Claims *claims, int64_t pinned, Snapshot **out,
                    Error *err) {
    for (Snapshot *known = log_hold_latest(log);;) {
        Snapshot *latest;
        bool ok = claims_hold(claims, known->number, err) && look_again(log, known, &latest, err);
        bool is_pinned = ok && latest == known;
        if (!is_pinned && known->number != pinned) claims_drop(claims, known->number);
        snapshot_release(known);
        TRY(ok);
        if (is_pinned) {
            *out = latest;
            return true;
        }
        known = latest;
    }
}

// ---- Writing

bool log_make_folders(const CatalogLog *log, Arena *arena, Error *err) {
    PathList made = {0};
    return store_make_folder(log->io, log->log_folder, arena, &made, err) &&
           store_make_folder(log->io, log->tables_folder, arena, &made, err);
}

// Whoever made these folders may have died before syncing them. One that cannot be opened is not
// among those.
static bool sync_folders_above(const CatalogLog *log, Arena *arena, Error *err) {
    for (const char *folder = log->log_folder; strcmp(folder, "/") != 0;) {
        TRY(folder = path_parent(folder, arena, err));
        TRY(store_sync(folder, err) || error_is(err, SQLSTATE_INSUFFICIENT_PRIVILEGE));
    }
    return true;
}

bool log_append(CatalogLog *log, const IoContext *io, Append append, Arena *arena, bool *appended,
                Error *err) {
    const LogEntry *entry = append.entry;
    Staging *staging = append.staging;
    StoredBytes bytes;
    TRY(log_entry_encode(entry, arena, &bytes, err) && staging_sync(staging, err));
    if (log->is_in_bucket)
        return log_append_in_bucket(log, io, append, bytes, arena, appended, err);
    if (entry->number == 1 && log->syncs) TRY(sync_folders_above(log, arena, err));
    *appended = staging_put_if_absent(staging, log_entry_path(log, entry->number).text, bytes.data,
                                      bytes.length, err);
    if (!*appended) return error_is(err, SQLSTATE_DUPLICATE_FILE);
    staging_keep(staging);
    if (!log->syncs || store_sync(log->log_folder, err)) return true;
    Error cause = *err;
    error_set(err, 0, SQLSTATE_TRANSACTION_RESOLUTION_UNKNOWN,
              "the transaction is committed, but may not outlast a loss of power: %s",
              cause.message);
    return false;
}

bool log_trim(const CatalogLog *log, const IoContext *io, const Claims *claims, int64_t needed,
              Arena *arena, Error *err) {
    int64_t oldest;
    TRY(claims_lowest(claims, 0, needed, &oldest, err));
    int64_t first_kept = log_first_kept(oldest < 0 ? needed : oldest);
    if (first_kept <= 1) return true;
    FolderEntries entries;
    StoredFiles unneeded = {0};
    TRY(path_list(io, log->log_folder, arena, &entries, err));
    for (uint32_t i = 0; i < entries.count; i++) {
        int64_t number = log_entry_number(entries.items[i].name);
        if (number == 0 || number >= first_kept) continue;
        StoredFile file = {path_join(log->log_folder, entries.items[i].name, arena, err)};
        TRY(file.path && ARRAY_PUSH(arena, &unneeded, file, err));
    }
    return store_delete_all(io, unneeded, log->account, err);
}

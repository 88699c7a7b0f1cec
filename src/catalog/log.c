// Entries are removed oldest first, and never from a pinned one on. So an entry is the newest if
// the next is missing and it is itself still there; and a slow committer, who has pinned the entry
// before its own, cannot take a number that was used and then trimmed.
#include "catalog/log.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "catalog/export.h"

#define ENTRY_ENDING ".json"
enum { ENTRY_DIGITS = 18, MAX_READ_ATTEMPTS = 4 };

EntryPath log_entry_path(const CatalogLog *log, int64_t number) {
    EntryPath path;
    (void)snprintf(path.text, sizeof path.text, "%s/%0*" PRId64 ENTRY_ENDING, log->log_folder,
                   ENTRY_DIGITS, number);
    return path;
}

// 0 if the name is not an entry's.
static int64_t entry_number(const char *name) {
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
                        .syncs = true,
                        .account = arena->account,
                        .commit_lock = PTHREAD_MUTEX_INITIALIZER,
                        .latest_lock = PTHREAD_MUTEX_INITIALIZER,
                        .latest = snapshot_initial()};
    TRY(log->root = arena_text(arena, root, length, err));
    TRY(log->store_folder = arena_format(arena, err, "%s/" STORE_FOLDER, log->root));
    TRY(log->log_folder = arena_format(arena, err, "%s/" LOG_FOLDER, log->root));
    TRY(log->tables_folder = arena_format(arena, err, "%s/" TABLES_FOLDER, log->root));
    return arena_defer(arena, forget_latest, log, err);
}

// ---- Reading

// Reads on from `known` if that is of use, and otherwise from the checkpoint.
static bool read_up_to(const CatalogLog *log, Snapshot *known, int64_t last, Snapshot **out,
                       Error *err) {
    if (last == 0 || known->number < checkpoint_of(last) || known->number > last)
        known = snapshot_initial();
    Snapshot *snapshot = snapshot_hold(known);
    for (int64_t number = MAX(known->number + 1, checkpoint_of(last)); number <= last; number++) {
        Snapshot *earlier = snapshot;
        bool ok = snapshot_read(log->io, log_entry_path(log, number).text, number, earlier,
                                log->account, &snapshot, err);
        snapshot_release(earlier);
        TRY(ok);
    }
    *out = snapshot;
    return true;
}

bool log_read_at(const CatalogLog *log, int64_t number, Snapshot **out, Error *err) {
    return read_up_to(log, snapshot_initial(), number, out, err);
}

// Without this, a datastore that has lost its log would pass for a new one, and its tables for
// orphans.
static bool check_nothing_committed(const CatalogLog *log, Arena *scratch, Error *err) {
    FolderEntries tables;
    TRY(path_list(log->io, log->tables_folder, scratch, &tables, err));
    for (uint32_t i = 0; i < tables.count; i++) {
        if (tables.items[i].kind != PATH_FOLDER) continue;
        const char *hint = arena_format(scratch, err, "%s/%s/metadata/" VERSION_HINT,
                                        log->tables_folder, tables.items[i].name);
        uint64_t tag;
        TRY(hint && store_tag(log->io, hint, &tag, err));
        if (tag != 0)
            return FAIL(err, SQLSTATE_UNDEFINED_FILE, "folder \"%s\" has no entries",
                        log->log_folder);
    }
    return true;
}

static bool list_last(const CatalogLog *log, int64_t *last, Error *err) {
    Arena scratch;
    arena_init(&scratch, log->account);
    FolderEntries entries;
    bool ok = path_list(log->io, log->log_folder, &scratch, &entries, err);
    *last = 0;
    for (uint32_t i = 0; ok && i < entries.count; i++)
        *last = MAX(*last, entry_number(entries.items[i].name));
    if (ok && *last == 0) ok = check_nothing_committed(log, &scratch, err);
    arena_release(&scratch);
    return ok;
}

// Gives `known` itself if nothing has been committed since.
static bool try_read_latest(const CatalogLog *log, Snapshot *known, Snapshot **out, Error *err) {
    int64_t last = known->number;
    uint64_t tag = 0;
    if (known->number > 0) {
        do
            TRY(store_tag(log->io, log_entry_path(log, ++last).text, &tag, err));
        while (tag != 0);
        last--;
        TRY(store_tag(log->io, log_entry_path(log, known->number).text, &tag, err));
    }
    if (tag != 0 && tag == known->tag) return read_up_to(log, known, last, out, err);
    return list_last(log, &last, err) && log_read_at(log, last, out, err);
}

// A missing entry may have been trimmed a moment ago, but not time after time.
static bool read_latest(const CatalogLog *log, Snapshot *known, Snapshot **out, Error *err) {
    for (int attempt = 1; !try_read_latest(log, known, out, err); attempt++) {
        TRY(error_is(err, SQLSTATE_UNDEFINED_FILE));
        if (attempt < MAX_READ_ATTEMPTS) continue;
        Error cause = *err;
        error_set(err, 0, SQLSTATE_DATA_CORRUPTED, "the catalog log is damaged: %s", cause.message);
        error_hint(err, "Restore the datastore from a backup.");
        return false;
    }
    return true;
}

static void remember(CatalogLog *log, Snapshot *snapshot) {
    pthread_mutex_lock(&log->latest_lock);
    Snapshot *replaced = log->latest;
    log->latest = snapshot_hold(snapshot);
    pthread_mutex_unlock(&log->latest_lock);
    snapshot_release(replaced);
}

// A pin counts only if its entry is still the newest once it is held. A vacuum that has missed it
// is then keeping all that the entry needs anyway.
bool log_pin_latest(CatalogLog *log, const Claims *claims, int64_t pinned, Snapshot **out,
                    Error *err) {
    pthread_mutex_lock(&log->latest_lock);
    Snapshot *known = snapshot_hold(log->latest);
    pthread_mutex_unlock(&log->latest_lock);
    for (;;) {
        Snapshot *latest;
        bool ok = claims_hold(claims, known->number, err) && read_latest(log, known, &latest, err);
        bool is_pinned = ok && latest == known;
        if (!is_pinned && known->number != pinned) claims_drop(claims, known->number);
        snapshot_release(known);
        TRY(ok);
        if (is_pinned) {
            *out = latest;
            return true;
        }
        remember(log, latest);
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
        TRY(folder = output_parent(folder, arena, err));
        TRY(store_sync(folder, err) || error_is(err, SQLSTATE_INSUFFICIENT_PRIVILEGE));
    }
    return true;
}

bool log_append(const CatalogLog *log, const LogEntry *entry, Staging *staging, Arena *arena,
                bool *appended, Error *err) {
    StoredBytes bytes;
    TRY(log_entry_encode(entry, arena, &bytes, err) && staging_sync(staging, err));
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

bool log_trim(const CatalogLog *log, const Claims *claims, int64_t pinned, Arena *arena,
              Error *err) {
    int64_t oldest;
    TRY(claims_lowest(claims, 0, pinned, &oldest, err));
    // One more round is kept, from which a damaged checkpoint can be rebuilt.
    int64_t first_kept = checkpoint_of(oldest < 0 ? pinned : oldest) - CHECKPOINT_INTERVAL;
    FolderEntries entries;
    TRY(path_list(log->io, log->log_folder, arena, &entries, err));
    for (uint32_t i = 0; i < entries.count; i++) {
        int64_t number = entry_number(entries.items[i].name);
        if (number > 0 && number < first_kept)
            TRY(store_delete(log->io, log_entry_path(log, number).text, err));
    }
    return true;
}

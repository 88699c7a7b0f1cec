// The order of the steps is what makes it safe. A file is a candidate only if its writer had ended
// before the newest entry was read, so that entry knows of it if it was committed. It is removed
// only if neither that entry nor any pinned one leads to it. In a bucket, the horizon is what ends
// the writers of other processes, and every entry from it on counts as pinned.
#include "catalog/vacuum.h"

#include <poll.h>

#include "base/cancel.h"
#include "base/clock.h"
#include "catalog/log/bucket.h"
#include "catalog/log/horizon.h"
#include "catalog/transaction/export.h"
#include "catalog/transaction/pending.h"
#include "catalog/transaction/transactions.h"
#include "io/paths.h"
#include "lake/path_set.h"

enum { DEFAULT_RETENTION_MS = 4 * 60 * 60 * 1000, PIN_WAIT_MS = 10, MAX_PIN_WAITS = 100 };

enum { MAX_VACUUM_ATTEMPTS = 4 };

typedef struct Candidate {
    const char *folder, *name;
    const char *table_folder; // As an object has it. NULL for a file in the log's folder.
    Writer writer;            // Zeroed for an export.
} Candidate;

typedef struct Vacuum {
    CatalogLog *log;
    const VacuumRequest *request;
    VacuumResult *result;
    Arena *arena, *scratch;
    Error *err;
    IoContext io;
    Transaction *transaction;

    PathList table_folders;
    ARRAY(Candidate) candidates;
    Snapshot *latest;
    StoredObjects tables; // Every version that is in use.
    PathSet needed;       // Names without their folders, as tarn's are unique.

    // In a bucket.
    int64_t horizon;
    WriterIds recent_writers; // Of the entries after it.
} Vacuum;

static IoContext io_cancelled_by(const IoContext *io, const atomic_bool *cancelled) {
    IoContext copy = io_uncancellable(io);
    copy.cancelled = cancelled;
    return copy;
}

int64_t vacuum_retention_ms(const CatalogLog *log) {
    uint64_t configured = log->options.snapshot_retention_ms;
    return configured ? (int64_t)MIN(configured, INT64_MAX) : DEFAULT_RETENTION_MS;
}

static bool check_not_cancelled(const Vacuum *vacuum) {
    return cancel_check(vacuum->request->cancelled, vacuum->err);
}

static bool is_wanted(const Vacuum *vacuum, const StoredObject *object) {
    const VacuumRequest *request = vacuum->request;
    for (uint32_t i = 0; i < request->table_ids.count; i++)
        if (request->table_ids.items[i] == object->id) return true;
    return request->table_ids.count == 0 && object->kind == OBJECT_TABLE;
}

// ---- Expiring

static bool expire_table(Vacuum *vacuum, const StoredObject *object, int64_t before_ms) {
    StoredTable table;
    arena_reset(vacuum->scratch);
    TRY(transaction_open_table(vacuum->transaction, object, vacuum->log->cache, vacuum->scratch,
                               &table, vacuum->err));
    const LakeVersion *version = table.version;
    uint32_t count = 0;
    while (count + 1 < version->snapshots.count &&
           version->snapshots.items[count + 1].time_ms < before_ms)
        count++;
    vacuum->result->expired_snapshots += count;
    // Any commit gives a table that has moved the paths that outside readers need.
    bool has_moved = lake_version_has_moved(&table.place, version);
    return (count == 0 && !has_moved) ||
           transaction_expire(vacuum->transaction, object, before_ms, vacuum->err);
}

static bool expire_snapshots(Vacuum *vacuum) {
    int64_t retention_ms = vacuum->request->retention_ms;
    // A snapshot's time can be a little ahead of the clock.
    int64_t before_ms = retention_ms == 0 ? INT64_MAX : MAX(clock_unix_ms() - retention_ms, 1);
    StoredObjects objects = vacuum->transaction->snapshot->objects;
    for (uint32_t i = 0; i < objects.count; i++)
        if (is_wanted(vacuum, objects.items[i]))
            TRY(check_not_cancelled(vacuum) && expire_table(vacuum, objects.items[i], before_ms));
    return true;
}

// ---- What might go

static bool is_export(const char *name) {
    return exported_number(name) > 0 || strcmp(name, VERSION_HINT) == 0;
}

static bool is_claimed(const Vacuum *vacuum, int64_t number, bool *out) {
    int64_t lowest;
    TRY(claims_lowest(&vacuum->transaction->claims, number, number, &lowest, vacuum->err));
    *out = lowest >= 0;
    return true;
}

static bool list_folder(Vacuum *vacuum, const char *folder, const char *table_folder,
                        bool has_exports) {
    FolderEntries entries;
    TRY(check_not_cancelled(vacuum) &&
        path_list(&vacuum->io, folder, vacuum->arena, &entries, vacuum->err));
    for (uint32_t i = 0; i < entries.count; i++) {
        Candidate candidate = {folder, entries.items[i].name, table_folder};
        bool stays = !(has_exports && is_export(candidate.name));
        if (staging_parse_name(candidate.name, &candidate.writer))
            TRY(is_claimed(vacuum, candidate.writer.id, &stays));
        if (!stays && entries.items[i].kind == PATH_FILE)
            TRY(ARRAY_PUSH(vacuum->arena, &vacuum->candidates, candidate, vacuum->err));
    }
    return true;
}

static bool find_table_folders(Vacuum *vacuum) {
    Arena *arena = vacuum->arena;
    Error *err = vacuum->err;
    if (vacuum->request->table_ids.count > 0) {
        StoredObjects objects = vacuum->transaction->objects;
        for (uint32_t i = 0; i < objects.count; i++)
            if (is_wanted(vacuum, objects.items[i]))
                TRY(ARRAY_PUSH(arena, &vacuum->table_folders, objects.items[i]->folder, err));
        return true;
    }
    FolderEntries entries;
    TRY(path_list(&vacuum->io, vacuum->log->tables_folder, arena, &entries, err));
    for (uint32_t i = 0; i < entries.count; i++) {
        if (entries.items[i].kind != PATH_FOLDER) continue;
        const char *folder = path_join(TABLES_FOLDER, entries.items[i].name, arena, err);
        TRY(folder && ARRAY_PUSH(arena, &vacuum->table_folders, folder, err));
    }
    return true;
}

static const char *path_in(const Vacuum *vacuum, const char *table_folder, const char *ending) {
    return arena_format(vacuum->arena, vacuum->err, "%s/%s%s", vacuum->log->root, table_folder,
                        ending);
}

static bool list_candidates(Vacuum *vacuum) {
    TRY(find_table_folders(vacuum) && list_folder(vacuum, vacuum->log->log_folder, NULL, false));
    for (uint32_t i = 0; i < vacuum->table_folders.count; i++) {
        const char *folder = vacuum->table_folders.items[i];
        const char *data = path_in(vacuum, folder, "/data");
        const char *metadata = path_in(vacuum, folder, "/metadata");
        TRY(data && metadata && list_folder(vacuum, data, folder, false) &&
            list_folder(vacuum, metadata, folder, true));
    }
    return true;
}

// ---- What must stay

static bool is_in_use(const Vacuum *vacuum, const StoredObject *table) {
    for (uint32_t i = 0; i < vacuum->tables.count; i++) {
        const StoredObject *other = vacuum->tables.items[i];
        if (other->id == table->id && other->metadata_number == table->metadata_number) return true;
    }
    return false;
}

static bool keep_table(Vacuum *vacuum, const StoredObject *table) {
    Error *err = vacuum->err;
    PathList paths;
    arena_reset(vacuum->scratch);
    TRY(check_not_cancelled(vacuum));
    TRY(table_references(vacuum->transaction, table, vacuum->scratch, &paths, err));
    for (uint32_t i = 0; i < paths.count; i++) {
        const char *name = path_last_name(paths.items[i]);
        if (path_set_has(&vacuum->needed, name)) continue;
        TRY(name = arena_text(vacuum->arena, name, strlen(name), err));
        TRY(path_set_add(&vacuum->needed, name, vacuum->arena, err));
    }
    return ARRAY_PUSH(vacuum->arena, &vacuum->tables, table, err);
}

static bool keep_snapshot(Vacuum *vacuum, const Snapshot *snapshot) {
    for (uint32_t i = 0; i < snapshot->objects.count; i++) {
        const StoredObject *object = snapshot->objects.items[i];
        if (object->kind == OBJECT_TABLE && !is_in_use(vacuum, object))
            TRY(keep_table(vacuum, object));
    }
    return true;
}

static bool keep_entry(Vacuum *vacuum, int64_t number) {
    Snapshot *snapshot;
    return log_read_at(vacuum->log, &vacuum->io, number, &snapshot, vacuum->err) &&
           snapshot_give(snapshot, vacuum->arena, vacuum->err) && keep_snapshot(vacuum, snapshot);
}

// What a pinned entry needs can be missing if the pin has gone since, or is about to because it was
// never confirmed. If the pin stays, that is damage.
static bool keep_pinned(Vacuum *vacuum, int64_t number) {
    if (keep_entry(vacuum, number)) return true;
    for (int waits = 0; waits < MAX_PIN_WAITS; waits++) {
        bool is_pinned;
        TRY(check_not_cancelled(vacuum) && is_claimed(vacuum, number, &is_pinned));
        if (!is_pinned) return true;
        poll(NULL, 0, PIN_WAIT_MS);
    }
    return false;
}

static bool pin_latest(Vacuum *vacuum) {
    int64_t pinned = vacuum->latest ? vacuum->latest->number : -1;
    return log_refresh(vacuum->log, &vacuum->io, 0, vacuum->err) &&
           log_pin_latest(vacuum->log, &vacuum->transaction->claims, pinned, &vacuum->latest,
                          vacuum->err) &&
           snapshot_give(vacuum->latest, vacuum->arena, vacuum->err);
}

// A commit can bring back files that only its own pin was keeping, so none may come between reading
// the newest entry and reading the pins.
static bool find_needed_on_disk(Vacuum *vacuum) {
    ARRAY(int64_t) pins = {0};
    TRY(pin_latest(vacuum));
    for (int64_t newest = -1; newest != vacuum->latest->number;) {
        newest = vacuum->latest->number;
        pins.count = 0;
        for (int64_t pin = 0; pin >= 0;) {
            TRY(claims_lowest(&vacuum->transaction->claims, pin + 1, newest - 1, &pin,
                              vacuum->err));
            if (pin >= 0) TRY(ARRAY_PUSH(vacuum->arena, &pins, pin, vacuum->err));
        }
        TRY(check_not_cancelled(vacuum) && pin_latest(vacuum));
    }
    TRY(keep_snapshot(vacuum, vacuum->latest));
    for (uint32_t i = 0; i < pins.count; i++)
        TRY(keep_pinned(vacuum, pins.items[i]));
    return true;
}

// The lowest N of the versions in use, or 0 if the folder is no table's.
static int64_t oldest_in_use(const Vacuum *vacuum, const char *table_folder) {
    int64_t oldest = 0;
    for (uint32_t i = 0; i < vacuum->tables.count; i++) {
        const StoredObject *table = vacuum->tables.items[i];
        if (strcmp(table->folder, table_folder) == 0)
            oldest = oldest ? MIN(oldest, table->metadata_number) : table->metadata_number;
    }
    return oldest;
}

static bool is_needed(const Vacuum *vacuum, const Candidate *candidate) {
    if (is_export(candidate->name)) {
        int64_t oldest = oldest_in_use(vacuum, candidate->table_folder);
        int64_t number = exported_number(candidate->name);
        return oldest > 0 && (number == 0 || number >= oldest);
    }
    bool is_recent = vacuum->log->is_in_bucket &&
                     (candidate->writer.start >= vacuum->horizon ||
                      horizon_has_writer(vacuum->recent_writers, candidate->writer.id));
    return is_recent || path_set_has(&vacuum->needed, candidate->name);
}

// ---- What must stay in a bucket

// The horizon can pass a writer only if some entry follows its snapshot.
static bool follow_last_writers(Vacuum *vacuum) {
    for (uint32_t i = 0; i < vacuum->candidates.count; i++) {
        Writer writer = vacuum->candidates.items[i].writer;
        if (writer.id != 0 && writer.start >= vacuum->latest->number)
            return horizon_raise(vacuum->transaction, 0, vacuum->err) && pin_latest(vacuum);
    }
    return true;
}

// Each commit leads only to its own files and to those of the entry before it.
static bool keep_entries_after(Vacuum *vacuum, int64_t number) {
    return horizon_add_writers(vacuum->transaction, number + 1, vacuum->latest->number,
                               vacuum->arena, &vacuum->recent_writers, vacuum->err) &&
           keep_snapshot(vacuum, vacuum->latest);
}

static bool has_anything_to_remove(const Vacuum *vacuum) {
    for (uint32_t i = 0; i < vacuum->candidates.count; i++)
        if (!is_needed(vacuum, &vacuum->candidates.items[i])) return true;
    return checkpoint_of(vacuum->horizon) > checkpoint_of(vacuum->latest->horizon);
}

static bool find_needed_in_bucket(Vacuum *vacuum) {
    TRY(pin_latest(vacuum) && follow_last_writers(vacuum));
    TRY(horizon_choose(vacuum->transaction, vacuum->latest, vacuum->request->retention_ms,
                       vacuum->scratch, &vacuum->horizon, vacuum->err));
    if (vacuum->horizon == 0) {
        vacuum->candidates.count = 0;
        return true;
    }
    TRY(keep_entry(vacuum, vacuum->horizon) && keep_entries_after(vacuum, vacuum->horizon));
    if (vacuum->horizon == vacuum->latest->horizon || !has_anything_to_remove(vacuum)) return true;
    int64_t seen = vacuum->latest->number;
    return horizon_raise(vacuum->transaction, vacuum->horizon, vacuum->err) && pin_latest(vacuum) &&
           keep_entries_after(vacuum, seen);
}

// ---- Removing

static bool remove_unneeded(Vacuum *vacuum) {
    StoredFiles unneeded = {0};
    arena_reset(vacuum->scratch);
    for (uint32_t i = 0; i < vacuum->candidates.count; i++) {
        const Candidate *candidate = &vacuum->candidates.items[i];
        if (is_needed(vacuum, candidate)) continue;
        StoredFile file = {
            path_join(candidate->folder, candidate->name, vacuum->scratch, vacuum->err)};
        TRY(file.path && ARRAY_PUSH(vacuum->scratch, &unneeded, file, vacuum->err));
    }
    TRY(store_delete_all(&vacuum->io, unneeded, vacuum->scratch->account, vacuum->err));
    vacuum->result->removed_files += unneeded.count;
    static const char *const endings[] = {"/data", "/metadata", ""};
    for (uint32_t i = 0; i < vacuum->table_folders.count; i++) {
        const char *folder = vacuum->table_folders.items[i];
        if (oldest_in_use(vacuum, folder) > 0) continue;
        for (size_t e = 0; e < COUNT_OF(endings); e++) {
            const char *path = path_in(vacuum, folder, endings[e]);
            TRY(path);
            store_delete_folder(path);
        }
    }
    return true;
}

static bool export_all(Transaction *transaction, const Snapshot *snapshot, Arena *arena,
                       Error *err) {
    Exports exports = {0};
    for (uint32_t i = 0; i < snapshot->objects.count; i++)
        if (snapshot->objects.items[i]->kind == OBJECT_TABLE)
            TRY(ARRAY_PUSH(arena, &exports, (Export){snapshot->objects.items[i]}, err));
    return export_tables(transaction, exports, snapshot->number, arena, err);
}

static bool sweep(Vacuum *vacuum) {
    CatalogLog *log = vacuum->log;
    Transaction *transaction = vacuum->transaction;
    Error *err = vacuum->err;
    TRY(transaction_start_writing(transaction, err));
    TRY(list_candidates(vacuum));
    TRY(log->is_in_bucket ? find_needed_in_bucket(vacuum) : find_needed_on_disk(vacuum));
    // The newest entry's committer may not have got this far, and its predecessor's files are to
    // go.
    TRY(!log->syncs || store_sync(log->log_folder, err));
    TRY(export_all(transaction, vacuum->latest, vacuum->arena, err) ||
        error_is(err, SQLSTATE_DISK_FULL));
    TRY(remove_unneeded(vacuum));
    int64_t needed = log->is_in_bucket ? vacuum->latest->horizon : vacuum->latest->number;
    return log_trim(log, &vacuum->io, &transaction->claims, needed, vacuum->arena, err);
}

static bool run(Vacuum *vacuum, Transactions *transactions) {
    Error *err = vacuum->err;
    TRY(vacuum->scratch = arena_child(vacuum->arena, NULL, err));
    transactions_want_newest(transactions);
    TRY(transaction_of(transactions, vacuum->log, &vacuum->transaction, err));
    if (!vacuum->transaction->claims.place) return true;
    TRY(expire_snapshots(vacuum));
    // On a full disk, removing what can go now may make room for the next try.
    bool has_expired = transactions_commit(transactions, err);
    TRY(has_expired || error_is(err, SQLSTATE_DISK_FULL));
    Error failure = *err;
    TRY(transaction_of(transactions, vacuum->log, &vacuum->transaction, err) && sweep(vacuum));
    *err = failure;
    return has_expired;
}

static bool try_vacuum(CatalogLog *log, const VacuumRequest *request, Arena *arena,
                       VacuumResult *result, Error *err) {
    Vacuum vacuum = {log,        request,
                     result,     .arena = arena_child(arena, NULL, err),
                     .err = err, .io = io_cancelled_by(log->io, request->cancelled)};
    TRY(vacuum.arena);
    Transactions *transactions = NULL;
    bool ok = transactions_new(&vacuum.io, vacuum.arena, &transactions, err) &&
              run(&vacuum, transactions);
    if (!ok && transactions) transactions_explain_failure(transactions, err);
    arena_release(vacuum.arena);
    return ok;
}

// In a bucket, another process's vacuum can overtake this one.
bool catalog_vacuum(CatalogLog *log, const VacuumRequest *request, Arena *arena,
                    VacuumResult *result, Error *err) {
    for (int attempt = 1; !try_vacuum(log, request, arena, result, err); attempt++)
        TRY(attempt < MAX_VACUUM_ATTEMPTS && (error_is(err, SQLSTATE_SERIALIZATION_FAILURE) ||
                                              error_is(err, SQLSTATE_SNAPSHOT_TOO_OLD)));
    return true;
}

bool catalog_export_tables(CatalogLog *log, const atomic_bool *cancelled, Arena *arena,
                           Error *err) {
    IoContext *io = arena_alloc(arena, sizeof *io, err);
    TRY(io);
    *io = io_cancelled_by(log->io, cancelled);
    Transactions *transactions;
    Transaction *transaction;
    TRY(transactions_new(io, arena, &transactions, err));
    TRY(transaction_of(transactions, log, &transaction, err));
    return transaction->snapshot->number == 0 ||
           (transaction_start_writing(transaction, err) &&
            export_all(transaction, transaction->snapshot, arena, err));
}

// The order of the steps is what makes it safe. A file is a candidate only if its writer had ended
// before the newest entry was read, so that entry knows of it if it was committed. It is removed
// only if neither that entry nor any pinned one leads to it.
#include "catalog/vacuum.h"

#include <poll.h>

#include "base/cancel.h"
#include "base/counters.h"
#include "catalog/export.h"
#include "catalog/pending.h"
#include "catalog/transactions.h"
#include "lake/path_set.h"

enum { DEFAULT_RETENTION_MS = 4 * 60 * 60 * 1000, PIN_WAIT_MS = 10, MAX_PIN_WAITS = 100 };

typedef struct Candidate {
    const char *folder, *name;
    const char *table_folder; // As an object has it. NULL for a file in the log's folder.
} Candidate;

typedef struct Vacuum {
    CatalogLog *log;
    const VacuumRequest *request;
    VacuumResult *result;
    Arena *arena, *scratch;
    Error *err;
    Transaction *transaction;

    PathList table_folders;
    ARRAY(Candidate) candidates;
    Snapshot *latest;
    StoredObjects tables; // Every version that is in use.
    PathSet needed;       // Names without their folders, as tarn's are unique.
} Vacuum;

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
        path_list(vacuum->log->io, folder, vacuum->arena, &entries, vacuum->err));
    for (uint32_t i = 0; i < entries.count; i++) {
        Candidate candidate = {folder, entries.items[i].name, table_folder};
        uint64_t writer;
        bool stays = !(has_exports && is_export(candidate.name));
        if (staging_parse_name(candidate.name, &writer))
            TRY(is_claimed(vacuum, (int64_t)writer, &stays));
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
    TRY(path_list(vacuum->log->io, vacuum->log->tables_folder, arena, &entries, err));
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
    TRY(table_references(vacuum->log, table, vacuum->scratch, &paths, err));
    for (uint32_t i = 0; i < paths.count; i++) {
        const char *slash = strrchr(paths.items[i], '/');
        const char *name = slash ? slash + 1 : paths.items[i];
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

// What a pinned entry needs can be missing if the pin has gone since, or is about to because it was
// never confirmed. If the pin stays, that is damage.
static bool keep_pinned(Vacuum *vacuum, int64_t number) {
    Snapshot *snapshot;
    if (log_read_at(vacuum->log, number, &snapshot, vacuum->err) &&
        snapshot_give(snapshot, vacuum->arena, vacuum->err) && keep_snapshot(vacuum, snapshot))
        return true;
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
    return log_pin_latest(vacuum->log, &vacuum->transaction->claims, pinned, &vacuum->latest,
                          vacuum->err) &&
           snapshot_give(vacuum->latest, vacuum->arena, vacuum->err);
}

// A commit can bring back files that only its own pin was keeping, so none may come between reading
// the newest entry and reading the pins.
static bool find_needed(Vacuum *vacuum) {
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

// ---- Removing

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
    if (!is_export(candidate->name)) return path_set_has(&vacuum->needed, candidate->name);
    int64_t oldest = oldest_in_use(vacuum, candidate->table_folder);
    int64_t number = exported_number(candidate->name);
    return oldest > 0 && (number == 0 || number >= oldest);
}

static bool remove_unneeded(Vacuum *vacuum) {
    for (uint32_t i = 0; i < vacuum->candidates.count; i++) {
        const Candidate *candidate = &vacuum->candidates.items[i];
        if (is_needed(vacuum, candidate)) continue;
        arena_reset(vacuum->scratch);
        const char *path =
            path_join(candidate->folder, candidate->name, vacuum->scratch, vacuum->err);
        TRY(path && check_not_cancelled(vacuum) &&
            store_delete(vacuum->log->io, path, vacuum->err));
        vacuum->result->removed_files++;
    }
    static const char *const endings[] = {"/data", "/metadata", ""};
    for (uint32_t i = 0; i < vacuum->table_folders.count; i++) {
        const char *folder = vacuum->table_folders.items[i];
        if (oldest_in_use(vacuum, folder) > 0) continue;
        for (size_t e = 0; e < COUNT_OF(endings); e++) {
            const char *path = path_in(vacuum, folder, endings[e]);
            TRY(path);
            store_delete_folder(vacuum->log->io, path);
        }
    }
    return true;
}

static bool export_all(Transaction *transaction, const Snapshot *snapshot, Arena *arena,
                       Error *err) {
    for (uint32_t i = 0; i < snapshot->objects.count; i++)
        if (snapshot->objects.items[i]->kind == OBJECT_TABLE)
            TRY(export_table(transaction->log, snapshot->objects.items[i], &transaction->claims,
                             snapshot->number, transaction->staging, arena, err));
    return true;
}

static bool sweep(Vacuum *vacuum) {
    CatalogLog *log = vacuum->log;
    Transaction *transaction = vacuum->transaction;
    Error *err = vacuum->err;
    TRY(transaction_start_writing(transaction, err));
    TRY(list_candidates(vacuum) && find_needed(vacuum));
    // The newest entry's committer may not have got this far, and its predecessor's files are to
    // go.
    TRY(!log->syncs || store_sync(log->log_folder, err));
    TRY(export_all(transaction, vacuum->latest, vacuum->arena, err) ||
        error_is(err, SQLSTATE_DISK_FULL));
    TRY(remove_unneeded(vacuum));
    return log_trim(log, &transaction->claims, vacuum->latest->number, vacuum->arena, err);
}

static bool run(Vacuum *vacuum) {
    Error *err = vacuum->err;
    Transactions *transactions;
    TRY(vacuum->scratch = arena_child(vacuum->arena, NULL, err));
    TRY(transactions_new(vacuum->request->cancelled, vacuum->arena, &transactions, err));
    TRY(transaction_of(transactions, vacuum->log, &vacuum->transaction, err));
    if (!vacuum->transaction->claims.folder) return true;
    TRY(expire_snapshots(vacuum));
    // On a full disk, removing what can go now may make room for the next try.
    bool has_expired = transactions_commit(transactions, err);
    TRY(has_expired || error_is(err, SQLSTATE_DISK_FULL));
    Error failure = *err;
    TRY(transaction_of(transactions, vacuum->log, &vacuum->transaction, err) && sweep(vacuum));
    *err = failure;
    return has_expired;
}

bool catalog_vacuum(CatalogLog *log, const VacuumRequest *request, Arena *arena,
                    VacuumResult *result, Error *err) {
    Vacuum vacuum = {log, request, result, .arena = arena_child(arena, NULL, err), .err = err};
    TRY(vacuum.arena);
    bool ok = run(&vacuum);
    arena_release(vacuum.arena);
    return ok;
}

bool catalog_export_tables(CatalogLog *log, const atomic_bool *cancelled, Arena *arena,
                           Error *err) {
    Transactions *transactions;
    Transaction *transaction;
    TRY(transactions_new(cancelled, arena, &transactions, err));
    TRY(transaction_of(transactions, log, &transaction, err));
    return transaction->snapshot->number == 0 ||
           (transaction_start_writing(transaction, err) &&
            export_all(transaction, transaction->snapshot, arena, err));
}

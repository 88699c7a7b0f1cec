// A commit merges a transaction's changes into the newest snapshot, writes the tables' metadata,
// and appends one entry to the log. If another process has taken the entry's number, it starts
// over.
#include "base/cancel.h"
#include "base/clock.h"
#include "catalog/log/bucket.h"
#include "catalog/log/horizon.h"
#include "catalog/transaction/export.h"
#include "catalog/transaction/pending.h"
#include "lake/metadata_file.h"

// In a bucket, an attempt on an older base is likely to be wasted.
enum { MAX_BASE_AGE_MS = 1000 };
enum { LOSSES_BEFORE_ASKING = 2 };

typedef struct Replaced {
    LakePlace place;
    const char *path;
    const LakeVersion *version;
} Replaced;

typedef struct Attempt {
    Transaction *transaction;
    Arena *arena;
    Error *err;
    Snapshot *base;        // The newest.
    LogEntry entry;        // What changes.
    StoredObjects objects; // All of them, after the commit.
    StoredFiles files;     // The tables' new metadata.
    ARRAY(Replaced) replaced;
    Exports exports;
} Attempt;

// One object as the transaction first saw it, as it left it, and as it is now. Any may be NULL.
typedef struct Versions {
    const StoredObject *seen, *mine, *theirs;
} Versions;

static bool fail_conflict(const StoredObject *object, const char *happened, Error *err) {
    error_set(err, 0, SQLSTATE_SERIALIZATION_FAILURE,
              "could not serialize access due to concurrent update: %s \"%s\" %s",
              object_kind_name(object->kind), object->name, happened);
    error_hint(err, "Run the transaction again.");
    return false;
}

// ---- Conflicts

static bool changes_files(const StoredObject *table) {
    for (const TableChange *step = table->change; step; step = step->earlier)
        if (step->added.count > 0 || step->removed.count > 0) return true;
    return false;
}

static bool check_conflicts(Versions versions, Error *err) {
    const StoredObject *seen = versions.seen;
    const StoredObject *mine = versions.mine;
    const StoredObject *theirs = versions.theirs;
    bool defines = !mine || mine->defined_at == AT_COMMIT;
    if (!seen || !(defines || mine->relied_at == AT_COMMIT || changes_files(mine))) return true;
    if (!theirs) return fail_conflict(seen, "has been dropped", err);
    if (theirs->defined_at != seen->defined_at) return fail_conflict(seen, "has been altered", err);
    if (defines && theirs->relied_at != seen->relied_at)
        return fail_conflict(seen, "has a new dependent", err);
    // A new constraint or default has been applied only to the rows that were seen.
    if (mine && mine->change && mine->change->definition && theirs->written_at != seen->written_at)
        return fail_conflict(seen, "has been written to", err);
    return true;
}

static bool has_relied_on(const Transaction *transaction, int64_t id) {
    for (uint32_t i = 0; i < transaction->undos.count; i++) {
        Undo undo = transaction->undos.items[i];
        if (undo.id == id && undo.before && undo.before->relied_at == AT_COMMIT) return true;
    }
    return false;
}

// What takes a table's place may have been made of its rows, and would then lack the newer ones.
static bool check_drop(const Transaction *transaction, Versions versions, Error *err) {
    const StoredObject *seen = versions.seen;
    TRY(check_conflicts(versions, err));
    if (versions.theirs->written_at != seen->written_at && has_relied_on(transaction, seen->id))
        return fail_conflict(seen, "has been written to", err);
    return true;
}

static bool check_place(StoredObjects objects, const StoredObject *object, Error *err) {
    if (object->schema_id != NO_SCHEMA && !objects_find(objects, object->schema_id))
        return fail_conflict(object, "would be in a schema that is dropped", err);
    for (uint32_t i = 0; i < objects.count; i++) {
        const StoredObject *other = objects.items[i];
        if (other != object && other->schema_id == object->schema_id &&
            strcmp(other->name, object->name) == 0)
            return fail_conflict(other, "has been created", err);
    }
    return true;
}

// Objects that did not conflict one by one may still not fit together.
static bool check_places(const Attempt *attempt) {
    for (uint32_t i = 0; i < attempt->objects.count; i++) {
        const StoredObject *object = attempt->objects.items[i];
        bool lacks_schema = attempt->entry.dropped.count > 0 && object->schema_id != NO_SCHEMA &&
                            !objects_find(attempt->objects, object->schema_id);
        if (lacks_schema || object->defined_at == attempt->entry.number)
            TRY(check_place(attempt->objects, object, attempt->err));
    }
    return true;
}

// ---- Merging

static int64_t stamp(const Attempt *attempt, int64_t mine, int64_t theirs) {
    return mine == AT_COMMIT ? attempt->entry.number : theirs;
}

static bool merge(Attempt *attempt, Versions versions) {
    const StoredObject *mine = versions.mine;
    const StoredObject *theirs = versions.seen ? versions.theirs : mine;
    if (!theirs) return true; // Statistics or an expiry, for a table that is gone.
    const StoredObject *definer = mine->defined_at == AT_COMMIT ? mine : theirs;
    StoredObject *merged = arena_copy(attempt->arena, definer, sizeof *merged, attempt->err);
    TRY(merged);
    bool is_analyzed = versions.seen && mine->statistics != versions.seen->statistics;
    merged->statistics = is_analyzed ? mine->statistics : theirs->statistics;
    merged->metadata = theirs->metadata;
    merged->metadata_number = theirs->metadata_number;
    merged->defined_at = stamp(attempt, mine->defined_at, theirs->defined_at);
    merged->written_at = stamp(attempt, mine->written_at, theirs->written_at);
    merged->relied_at = stamp(attempt, mine->relied_at, theirs->relied_at);
    merged->change = mine->change;
    return ARRAY_PUSH(attempt->arena, &attempt->entry.objects, merged, attempt->err);
}

static bool merge_all(Attempt *attempt) {
    const Transaction *transaction = attempt->transaction;
    StoredObjects seen = transaction->snapshot->objects;
    StoredObjects theirs = attempt->base->objects;
    for (uint32_t i = 0; i < transaction->objects.count; i++) {
        const StoredObject *mine = transaction->objects.items[i];
        Versions versions = {objects_find(seen, mine->id), mine, objects_find(theirs, mine->id)};
        if (versions.seen == mine) continue;
        TRY(check_conflicts(versions, attempt->err) && merge(attempt, versions));
    }
    for (uint32_t i = 0; i < seen.count; i++) {
        int64_t id = seen.items[i]->id;
        if (objects_find(transaction->objects, id)) continue;
        Versions versions = {seen.items[i], NULL, objects_find(theirs, id)};
        TRY(check_drop(transaction, versions, attempt->err));
        TRY(ARRAY_PUSH(attempt->arena, &attempt->entry.dropped, id, attempt->err));
    }
    return objects_apply(theirs, &attempt->entry, attempt->arena, &attempt->objects,
                         attempt->err) &&
           check_places(attempt);
}

// ---- Tables

static bool read_base(const Attempt *attempt, const StoredObject *mine, const StoredObject *table,
                      const LakePlace *place, const LakeVersion **base, LakeChanges *changes) {
    Arena *arena = attempt->arena;
    Error *err = attempt->err;
    TRY(lake_version_read(place, table->metadata, arena, base, err));
    if (changes->removed.count == 0 || strcmp(mine->metadata, table->metadata) == 0) return true;
    const LakeVersion *seen;
    TRY(lake_version_read(place, mine->metadata, arena, &seen, err));
    bool is_seen_pinned = !attempt->transaction->log->is_in_bucket;
    return rebase_changes(place, seen, is_seen_pinned, *base, arena, changes, err) ||
           (error_is(err, SQLSTATE_SERIALIZATION_FAILURE) &&
            fail_conflict(table, "has been changed in the same files", err));
}

static bool make_metadata(Attempt *attempt, StoredObject *table) {
    const Transaction *transaction = attempt->transaction;
    Arena *arena = attempt->arena;
    Error *err = attempt->err;
    const StoredObject *mine = objects_find(transaction->objects, table->id);
    LakePlace place = table_place(transaction, table);
    const LakeVersion *base = NULL;
    LakeChanges changes;
    TRY(table_changes_sum(mine, arena, &changes, err));
    if (table->metadata) {
        TRY(read_base(attempt, mine, table, &place, &base, &changes));
    } else {
        const char *data = arena_format(arena, err, "%s/%s/data", place.root, place.folder);
        TRY(data && staging_make_folder(transaction->staging, data, err));
    }
    StagedName name = staging_name(transaction->staging);
    changes.name_prefix = name.text;
    changes.time_ms = clock_unix_ms();

    LakeCommit commit;
    TRY(lake_commit(&place, base, &changes, arena, &commit, err));
    if (base)
        TRY(ARRAY_PUSH(arena, &attempt->replaced, ((Replaced){place, table->metadata, base}), err));
    StoredFile file = {0};
    for (uint32_t i = 0; i < commit.files.count; i++) {
        const MetadataFile *made = &commit.files.items[i];
        file =
            (StoredFile){lake_full_path(&place, made->path, arena, err), {made->data, made->bytes}};
        TRY(file.path && ARRAY_PUSH(arena, &attempt->files, file, err));
        table->metadata = made->path;
    }
    table->metadata_number++;
    return ARRAY_PUSH(arena, &attempt->exports, ((Export){table, file.bytes}), err);
}

static void update_cache(const Attempt *attempt) {
    for (uint32_t i = 0; i < attempt->replaced.count; i++) {
        const Replaced *old = &attempt->replaced.items[i];
        lake_version_forget(&old->place, old->path, old->version, attempt->arena);
    }
    for (uint32_t i = 0; i < attempt->files.count; i++)
        metadata_file_offer(attempt->transaction->log->cache, &attempt->files.items[i]);
}

// ---- Committing

static bool try_commit(Attempt *attempt, bool *committed) {
    Transaction *transaction = attempt->transaction;
    CatalogLog *log = transaction->log;
    Error *err = attempt->err;
    TRY(log_refresh(log, transaction->io, MAX_BASE_AGE_MS, err));
    TRY(log_pin_latest(log, &transaction->claims, transaction->snapshot->number, &attempt->base,
                       err));
    TRY(horizon_check(transaction, attempt->base, err));
    attempt->entry.number = attempt->base->number + 1;
    TRY(merge_all(attempt));
    for (uint32_t i = 0; i < attempt->entry.objects.count; i++) {
        StoredObject *merged = (StoredObject *)attempt->entry.objects.items[i];
        if (merged->change) TRY(make_metadata(attempt, merged));
    }
    TRY(staging_put_all(transaction->staging, attempt->files, err));
    LogEntry entry = attempt->entry;
    if (entry.number == checkpoint_of(entry.number))
        entry = (LogEntry){.number = entry.number, .objects = attempt->objects};
    if (log->is_in_bucket) entry.writer = transaction->writer_id;
    entry.horizon = MAX(attempt->base->horizon, transaction->horizon);
    Append append = {&entry, attempt->base, transaction->staging};
    return log_append(log, transaction->io, append, attempt->arena, committed, err);
}

static bool try_until_committed(Attempt *attempt, uint32_t *losses) {
    Transaction *transaction = attempt->transaction;
    uint32_t mark = staging_mark(transaction->staging);
    for (;;) {
        bool committed;
        TRY(try_commit(attempt, &committed));
        if (committed) return true;
        if (++*losses >= LOSSES_BEFORE_ASKING) log_ask_for_turn(transaction->log, transaction->io);
        staging_undo(transaction->staging, mark);
        snapshot_release(attempt->base);
        arena_reset(attempt->arena);
        *attempt = (Attempt){transaction, attempt->arena, attempt->err};
        TRY(cancel_check(transaction->io->cancelled, attempt->err));
        TRY(log_refresh(transaction->log, transaction->io, 0, attempt->err));
    }
}

static bool commit_in_turn(Attempt *attempt) {
    CatalogLog *log = attempt->transaction->log;
    const IoContext *io = attempt->transaction->io;
    uint32_t losses = 0;
    bool ok = log_give_way(log, io, attempt->err) && try_until_committed(attempt, &losses);
    if (losses >= LOSSES_BEFORE_ASKING) log_end_turn(log, io);
    if (ok) update_cache(attempt);
    return ok;
}

// The commit stands whether or not this succeeds, and a later one or a vacuum does what is left.
static void follow_up(const Attempt *attempt) {
    Transaction *transaction = attempt->transaction;
    CatalogLog *log = transaction->log;
    int64_t number = attempt->entry.number;
    Error ignored;
    if (!export_tables(transaction, attempt->exports, number - 1, attempt->arena, &ignored)) return;
    // In a bucket, only the horizon says which entries nobody needs.
    if (number != checkpoint_of(number) || log->is_in_bucket) return;
    if (!log_trim(log, transaction->io, &transaction->claims, number - 1, attempt->arena, &ignored))
        return;
}

bool transaction_commit(Transaction *transaction, Error *err) {
    TRY(staging_sync(transaction->staging, err)); // The data files, while others may still commit.
    TRY(io_lock(transaction->io, &transaction->log->commit_lock, err));
    Arena arena;
    arena_init(&arena, transaction->arena.account);
    Attempt attempt = {transaction, &arena, err};
    bool ok = commit_in_turn(&attempt);
    pthread_mutex_unlock(&transaction->log->commit_lock);
    if (ok) follow_up(&attempt);
    snapshot_release(attempt.base);
    arena_release(&arena);
    return ok;
}

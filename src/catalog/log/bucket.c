// A slow writer, or a request that arrives late, can make an entry anew after it was trimmed. Such
// an entry lies more than a checkpoint behind the newest. So the end of the log is found by listing
// and never by trying the next number, and a writer lists again before it believes its own success.
#include "catalog/log/bucket.h"

#include <poll.h>
#include <stdio.h>

#include "base/cancel.h"
#include "base/clock.h"

// It sorts after the entries, so every listing shows it.
#define TURN_WANTED "turn-wanted"
#define WRITE_TEST "write-test"

enum { TURN_MS = 2000, TURN_POLL_MS = 10 };

static EntryPath path_in_log(const CatalogLog *log, const char *name) {
    EntryPath path;
    (void)snprintf(path.text, sizeof path.text, "%s/%s", log->log_folder, name);
    return path;
}

// ---- Reading

// Lists from `known` on. An entry that this process has only just written has no tag yet.
static bool list_from(CatalogLog *log, const IoContext *io, const Snapshot *known, Arena *scratch,
                      LogEnd *out, Error *err) {
    EntryPath before = log_entry_path(log, MAX(known->number - 1, 0));
    ObjectListing listing = {.folder = log->log_folder, .after = strrchr(before.text, '/') + 1};
    ObjectEntries entries;
    TRY(object_list(io, listing, scratch, &entries, err));
    *out = (LogEnd){0};
    bool is_turn_wanted = false;
    for (uint32_t i = 0; i < entries.count; i++) {
        const ObjectEntry *entry = &entries.items[i];
        is_turn_wanted |= strcmp(entry->name, TURN_WANTED) == 0;
        int64_t number = log_entry_number(entry->name);
        if (number <= out->number || entry->is_folder) continue;
        out->number = number;
        uint64_t tag = out->tags[log_end_slot(number)] = store_tag_of_object(entry->info);
        if (number == known->number) out->follows_known = known->tag == 0 || known->tag == tag;
    }
    atomic_store(&log->is_turn_wanted, is_turn_wanted);
    return true;
}

static bool find_end(CatalogLog *log, const IoContext *io, const Snapshot *known, LogEnd *out,
                     Error *err) {
    Arena scratch;
    arena_init(&scratch, log->account);
    bool ok = list_from(log, io, known, &scratch, out, err);
    // The datastore has been emptied, or restored from a backup.
    if (ok && out->number < known->number)
        ok = list_from(log, io, snapshot_initial(), &scratch, out, err);
    arena_release(&scratch);
    return ok;
}

// Listings overlap, so one that began later may have been the first to end.
static void remember(CatalogLog *log, const Snapshot *known, Snapshot *found, uint64_t listed_ns) {
    Snapshot *replaced = NULL;
    pthread_mutex_lock(&log->latest_lock);
    if (log->latest == known || found->number > log->latest->number) {
        replaced = log->latest;
        log->latest = snapshot_hold(found);
    }
    atomic_store(&log->listed_ns, MAX(atomic_load(&log->listed_ns), listed_ns));
    pthread_mutex_unlock(&log->latest_lock);
    snapshot_release(replaced);
}

// Takes over the caller's hold on `known`.
static bool catch_up(CatalogLog *log, const IoContext *io, Snapshot *known, Error *err) {
    uint64_t start_ns = clock_now_ns();
    Snapshot *found;
    bool ok = log_read_latest(log, io, find_end, known, &found, err);
    if (ok) {
        remember(log, known, found, start_ns);
        snapshot_release(found);
    }
    snapshot_release(known);
    return ok;
}

bool log_refresh(CatalogLog *log, const IoContext *io, uint64_t max_age_ms, Error *err) {
    if (!log->is_in_bucket) return true;
    uint64_t listed_ns = atomic_load(&log->listed_ns);
    if (listed_ns != 0 && (clock_now_ns() - listed_ns) / NS_PER_MS < max_age_ms) return true;
    return catch_up(log, io, log_hold_latest(log), err);
}

// ---- Appending

static bool write_test(const CatalogLog *log, const IoContext *io, Arena *scratch, bool *was_taken,
                       Error *err) {

    *was_taken = !object_put(io, path_in_log(log, WRITE_TEST).text, "", 0,
                             (PutCondition){.if_absent = true}, scratch, NULL, err);
    if (!*was_taken || error_is(err, SQLSTATE_DUPLICATE_FILE)) return true;
    // Whatever has become of this write, nothing is committed.
    if (error_is(err, SQLSTATE_TRANSACTION_RESOLUTION_UNKNOWN))
        memcpy(err->sqlstate, SQLSTATE_IO_ERROR, sizeof err->sqlstate);
    return false;
}

bool log_check_store(CatalogLog *log, const IoContext *io, Error *err) {
    if (!log->is_in_bucket || atomic_load(&log->honours_conditions)) return true;
    Arena scratch;
    arena_init(&scratch, log->account);
    bool was_taken = false;
    bool ok = write_test(log, io, &scratch, &was_taken, err) &&
              (was_taken || write_test(log, io, &scratch, &was_taken, err));
    arena_release(&scratch);
    TRY(ok);
    if (was_taken) {
        atomic_store(&log->honours_conditions, true);
        return true;
    }
    error_set(err, 0, SQLSTATE_FEATURE_NOT_SUPPORTED,
              "cannot write to \"%s\": the store ignores conditional writes (If-None-Match), so "
              "commits could be lost",
              log->root);
    error_hint(err, "Use a store, or a version of it, that supports them. Reading still works.");
    return false;
}

static bool fail_unknown(CatalogLog *log, Staging *staging, Error *err) {
    staging_keep(staging);
    atomic_store(&log->listed_ns, 0);
    Error cause = *err;
    error_set(err, 0, SQLSTATE_TRANSACTION_RESOLUTION_UNKNOWN,
              "could not learn whether the transaction has committed: %s", cause.message);
    error_hint(err, "Look for its changes before running it again.");
    return false;
}

// Nobody would read an entry that listings leave out, and its number could never be taken.
static bool check_in_log(CatalogLog *log, int64_t number, Error *err) {
    Snapshot *latest = log_hold_latest(log);
    bool is_listed = number <= latest->number;
    bool is_kept = number >= log_first_kept(latest->horizon);
    snapshot_release(latest);
    if (!is_listed)
        return FAIL(err, SQLSTATE_IO_ERROR, "the store has \"%s\", but does not list it",
                    log_entry_path(log, number).text);
    return is_kept || FAIL(err, SQLSTATE_SNAPSHOT_TOO_OLD,
                           "a vacuum has removed that part of the log meanwhile");
}

bool log_append_in_bucket(CatalogLog *log, const IoContext *io, Append append, StoredBytes bytes,
                          Arena *arena, bool *appended, Error *err) {
    int64_t number = append.entry->number;
    EntryPath path = log_entry_path(log, number);
    Snapshot *mine;
    TRY(log_check_store(log, io, err) && cancel_check(io->cancelled, err));
    TRY(snapshot_decode(&(StoredFile){path.text, bytes}, number, append.base, log->account, &mine,
                        err));
    TRY(snapshot_give(mine, arena, err));

    IoContext steady = io_uncancellable(io);
    *appended = object_put(&steady, path.text, bytes.data, bytes.length,
                           (PutCondition){.if_absent = true}, arena, NULL, err);
    if (!*appended && error_is(err, SQLSTATE_TRANSACTION_RESOLUTION_UNKNOWN))
        return fail_unknown(log, append.staging, err);
    TRY(*appended || error_is(err, SQLSTATE_DUPLICATE_FILE));
    // Even another's entry proves nothing if it was made anew: this one may have been there first.
    Snapshot *known = *appended ? snapshot_hold(mine) : log_hold_latest(log);
    if (!catch_up(log, &steady, known, err) || !check_in_log(log, number, err))
        return fail_unknown(log, append.staging, err);
    if (*appended) staging_keep(append.staging);
    return true;
}

// ---- Turns

static bool put_marker(const IoContext *io, void *context, Error *err) {
    const CatalogLog *log = context;
    EntryPath path = path_in_log(log, TURN_WANTED);
    return store_put_all(io, (StoredFiles){&(StoredFile){path.text, {""}}, 1}, log->account, err);
}

static bool delete_marker(const IoContext *io, void *context, Error *err) {
    const CatalogLog *log = context;
    EntryPath path = path_in_log(log, TURN_WANTED);
    return store_delete_all(io, (StoredFiles){&(StoredFile){path.text}, 1}, log->account, err);
}

void log_ask_for_turn(CatalogLog *log, const IoContext *io) {
    if (log->is_in_bucket) io_clean_up(io, put_marker, log);
}

void log_end_turn(CatalogLog *log, const IoContext *io) {
    if (log->is_in_bucket) io_clean_up(io, delete_marker, log);
    atomic_store(&log->is_turn_wanted, false);
}

bool log_give_way(CatalogLog *log, const IoContext *io, Error *err) {
    for (uint64_t start_ms = clock_now_ms(); atomic_load(&log->is_turn_wanted);) {
        if (clock_now_ms() - start_ms >= TURN_MS) { // Whoever asked may have died.
            log_end_turn(log, io);
            break;
        }
        poll(NULL, 0, TURN_POLL_MS);
        TRY(log_refresh(log, io, 0, err));
    }
    return true;
}

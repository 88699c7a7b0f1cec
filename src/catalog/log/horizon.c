#include "catalog/log/horizon.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/stable_sort.h"
#include "catalog/log/bucket.h"
#include "catalog/transaction/pending.h"
#include "catalog/vacuum.h"

enum { MS_PER_SECOND = 1000 };

// ---- For any transaction

bool horizon_check(const Transaction *transaction, const Snapshot *latest, Error *err) {
    if (transaction->snapshot->number >= latest->horizon) return true;
    const CatalogLog *log = transaction->log;
    bool is_long = clock_now_ms() - transaction->began_ms >= (uint64_t)vacuum_retention_ms(log);
    error_set(err, 0, is_long ? SQLSTATE_SNAPSHOT_TOO_OLD : SQLSTATE_SERIALIZATION_FAILURE,
              "snapshot too old: another process has vacuumed \"%s\" since it was taken",
              log->root);
    error_hint(err, is_long ? "Raise snapshot_retention above the length of the transaction, on "
                              "every server that uses the location."
                            : "Run the transaction again.");
    return false;
}

void horizon_explain_failure(const Transaction *transaction, Error *err) {
    CatalogLog *log = transaction->log;
    Error other;
    if (!log->is_in_bucket || !error_is(err, SQLSTATE_UNDEFINED_FILE) ||
        !strstr(err->message, "/" STORE_FOLDER "/") ||
        !log_refresh(log, transaction->io, 0, &other))
        return;
    Snapshot *latest = log_hold_latest(log);
    if (!horizon_check(transaction, latest, &other)) *err = other;
    snapshot_release(latest);
}

// ---- For a vacuum

// The store tells whole seconds, so an entry may be up to one younger than it seems.
static bool find_older_than(const Transaction *transaction, const Snapshot *latest,
                            int64_t retention_ms, Arena *scratch, int64_t *out, Error *err) {
    int64_t now_s = 0;
    ObjectListing listing = {.folder = transaction->log->log_folder, .now_s = &now_s};
    ObjectEntries entries;
    TRY(object_list(transaction->io, listing, scratch, &entries, err));
    *out = 0;
    for (uint32_t i = 0; i < entries.count; i++) {
        int64_t number = log_entry_number(entries.items[i].name);
        int64_t made_s = entries.items[i].info.modified_s;
        bool is_old = made_s > 0 && (now_s - made_s - 1) * MS_PER_SECOND >= retention_ms;
        if (is_old && number <= latest->number) *out = MAX(*out, number);
    }
    return true;
}

bool horizon_choose(const Transaction *transaction, const Snapshot *latest, int64_t retention_ms,
                    Arena *scratch, int64_t *out, Error *err) {
    int64_t due = latest->number;
    int64_t pinned;
    if (retention_ms > 0)
        TRY(find_older_than(transaction, latest, retention_ms, scratch, &due, err));
    TRY(claims_lowest(&transaction->claims, 0, due, &pinned, err));
    *out = MAX(pinned < 0 ? due : pinned, latest->horizon);
    return true;
}

bool horizon_raise(Transaction *transaction, int64_t horizon, Error *err) {
    transaction->horizon = horizon;
    return transaction_commit(transaction, err);
}

static int compare_ids(const void *a, const void *b) {
    int64_t left = *(const int64_t *)a;
    int64_t right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

bool horizon_add_writers(const Transaction *transaction, int64_t first, int64_t last, Arena *arena,
                         WriterIds *writers, Error *err) {
    Arena *scratch = arena_child(arena, NULL, err);
    TRY(scratch);
    for (; first <= last; first += STORE_BATCH_FILES) {
        StoredFiles files;
        TRY(log_read_entries(transaction->log, transaction->io, first,
                             MIN(first + STORE_BATCH_FILES - 1, last), scratch, &files, err));
        for (uint32_t i = 0; i < files.count; i++) {
            LogEntry entry;
            TRY(log_entry_decode(files.items[i].bytes, files.items[i].path, first + i, scratch,
                                 &entry, err));
            TRY(ARRAY_PUSH(arena, writers, entry.writer, err));
        }
        arena_release(scratch);
    }
    stable_sort(writers->items, writers->count, sizeof(int64_t), compare_ids);
    return true;
}

bool horizon_has_writer(WriterIds writers, int64_t id) {
    return writers.count > 0 && bsearch(&id, writers.items, writers.count, sizeof id, compare_ids);
}

// A datastore's log: numbered entries, of which each is one commit. Whoever reads at an entry pins
// it, by claiming its number, so that neither the entry nor the files that it leads to are removed.
// Ownership: the arena given to catalog_log_new. Threads: any.
#pragma once

#include <limits.h>
#include <pthread.h>

#include "catalog/log/snapshot.h"
#include "catalog/store_options.h"
#include "io/store/claims.h"
#include "io/store/staging.h"

typedef struct CatalogLog {
    const char *root; // The datastore's folder: absolute or a URL, with no slash at its end.
    bool is_in_bucket;
    ClaimPlace claim_place; // Its STORE_FOLDER.
    const char *log_folder, *tables_folder;
    const IoContext *io; // The database's, which no statement cancels.
    StoreOptions options;
    bool syncs;
    Account *account;
    struct ColumnCache *cache; // For the metadata that commits read. May be NULL.

    pthread_mutex_t commit_lock; // Spares this process's commits from racing one another.
    pthread_mutex_t latest_lock;
    Snapshot *latest; // The last that was read.

    // Of a bucket.
    _Atomic uint64_t listed_ns; // `latest` was the newest at this time or later. 0 if in doubt.
    atomic_bool is_turn_wanted; // By another process, as of that listing.
    atomic_bool honours_conditions;
} CatalogLog;

// `root` is absolute or a URL, and need not exist.
MUST_USE bool catalog_log_new(const IoContext *io, const char *root, Arena *arena, CatalogLog **out,
                              Error *err);

// For a datastore that need not outlast its process.
static inline void catalog_log_skip_syncs(CatalogLog *log) {
    log->syncs = false;
}

// ---- For the catalog itself. The caller releases the snapshots.

// Pins the newest entry, which in a bucket is the newest as of the last log_refresh. `claims` are
// open, and `pinned` is an entry that they hold already, or -1.
MUST_USE bool log_pin_latest(CatalogLog *log, const Claims *claims, int64_t pinned, Snapshot **out,
                             Error *err);

Snapshot *log_hold_latest(CatalogLog *log);

// Fails with 58P01 if the entry has been trimmed.
MUST_USE bool log_read_at(const CatalogLog *log, const IoContext *io, int64_t number,
                          Snapshot **out, Error *err);

// The files of the entries from `first` to `last`.
MUST_USE bool log_read_entries(const CatalogLog *log, const IoContext *io, int64_t first,
                               int64_t last, Arena *arena, StoredFiles *out, Error *err);

// Makes the folders that a first commit needs.
MUST_USE bool log_make_folders(const CatalogLog *log, Arena *arena, Error *err);

typedef struct Append {
    const LogEntry *entry;
    Snapshot *base; // The entry before it, pinned. NULL for a checkpoint will do.
    Staging *staging;
} Append;

// Commits the entry and the staged files, unless another has taken its number. Fails with 08007,
// and keeps the files, if it may or may not be committed.
MUST_USE bool log_append(CatalogLog *log, const IoContext *io, Append append, Arena *arena,
                         bool *appended, Error *err);

// Removes the entries that neither entry `needed` nor a pinned one before it needs.
MUST_USE bool log_trim(const CatalogLog *log, const IoContext *io, const Claims *claims,
                       int64_t needed, Arena *arena, Error *err);

// ---- For bucket.c

typedef struct EntryPath {
    char text[PATH_MAX];
} EntryPath;

EntryPath log_entry_path(const CatalogLog *log, int64_t number);

// 0 if the name is not an entry's.
int64_t log_entry_number(const char *name);

// One more round is kept, from which a damaged checkpoint can be rebuilt.
static inline int64_t log_first_kept(int64_t needed) {
    return checkpoint_of(needed) - CHECKPOINT_INTERVAL;
}

// What has been seen of the log's folder.
typedef struct LogEnd {
    int64_t number; // Of the newest entry.
    uint64_t
        tags[CHECKPOINT_INTERVAL]; // Of the last entries, by log_end_slot. On a disk, only its.
    bool follows_known;            // The entry that was known is still there, and is the same file.
} LogEnd;

static inline size_t log_end_slot(int64_t number) {
    return (size_t)(number % CHECKPOINT_INTERVAL);
}

typedef bool EndFinder(CatalogLog *log, const IoContext *io, const Snapshot *known, LogEnd *out,
                       Error *err);

// Gives `known` itself if nothing has been committed since.
MUST_USE bool log_read_latest(CatalogLog *log, const IoContext *io, EndFinder *find_end,
                              Snapshot *known, Snapshot **out, Error *err);

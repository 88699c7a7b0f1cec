// A datastore's log: numbered entries, of which each is one commit. Whoever reads at an entry pins
// it, by claiming its number, so that neither the entry nor the files that it leads to are removed.
// Ownership: the arena given to catalog_log_new. Threads: any.
#pragma once

#include <limits.h>
#include <pthread.h>

#include "catalog/snapshot.h"
#include "catalog/store_options.h"
#include "io/claims.h"
#include "io/staging.h"

typedef struct CatalogLog {
    const char *root;         // The datastore's folder: absolute, with no slash at its end.
    const char *store_folder; // Its STORE_FOLDER, where numbers are claimed.
    const char *log_folder, *tables_folder;
    const IoContext *io; // The database's, which no statement cancels.
    StoreOptions options;
    bool syncs;
    Account *account;
    struct ColumnCache *cache; // For the metadata that commits read. May be NULL.

    pthread_mutex_t commit_lock; // Spares this process's commits from racing one another.
    pthread_mutex_t latest_lock;
    Snapshot *latest; // The last that was read.
} CatalogLog;

// `root` is absolute, and need not exist.
MUST_USE bool catalog_log_new(const IoContext *io, const char *root, Arena *arena, CatalogLog **out,
                              Error *err);

// For a datastore that need not outlast its process.
static inline void catalog_log_skip_syncs(CatalogLog *log) {
    log->syncs = false;
}

// ---- For the files of this folder. The caller releases the snapshots.

// Pins the newest entry. `claims` are open, and `pinned` is an entry that they hold already, or -1.
MUST_USE bool log_pin_latest(CatalogLog *log, const Claims *claims, int64_t pinned, Snapshot **out,
                             Error *err);

typedef struct EntryPath {
    char text[PATH_MAX];
} EntryPath;

EntryPath log_entry_path(const CatalogLog *log, int64_t number);

// Fails with 58P01 if the entry has been trimmed.
MUST_USE bool log_read_at(const CatalogLog *log, int64_t number, Snapshot **out, Error *err);

// Makes the folders that a first commit needs.
MUST_USE bool log_make_folders(const CatalogLog *log, Arena *arena, Error *err);

// Commits the entry and the staged files, unless another has taken its number. The entry before it
// is pinned. Fails with 08007 if it is visible but may not be durable.
MUST_USE bool log_append(const CatalogLog *log, const LogEntry *entry, Staging *staging,
                         Arena *arena, bool *appended, Error *err);

// Removes the entries that nobody needs, given that `claims` pin `pinned`.
MUST_USE bool log_trim(const CatalogLog *log, const Claims *claims, int64_t pinned, Arena *arena,
                       Error *err);

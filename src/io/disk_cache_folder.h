// The folder of a disk cache: what its entries are called, and how they are kept within the limits.
// Processes take turns to write, by a lock on a ledger that holds the folder's totals.
// Ownership: the arena given to cache_folder_open. Threads: any.
#pragma once

#include <pthread.h>

#include "io/disk_cache.h"

typedef struct CacheFolder {
    DiskCacheOptions options;
    Account *account;
    int descriptor;
    pthread_mutex_t turn_lock;
} CacheFolder;

// It ends in a check of the rest, so no file of anybody else's passes for an entry.
typedef struct EntryName {
    char text[112];
} EntryName;

EntryName cache_entry_name(FileIdentity identity);

// `folder` must stay where it is for as long as `arena` lives.
MUST_USE bool cache_folder_open(CacheFolder *folder, DiskCacheOptions options, Arena *arena,
                                Error *err);

// Gives a descriptor and the size, or -1 unless the name is that of a plain file of this user's.
int cache_folder_open_file(const CacheFolder *folder, const char *name, int flags, uint64_t *bytes);

typedef struct CacheUsage {
    uint64_t bytes, objects;
} CacheUsage;

// The right to add to the folder.
typedef struct CacheTurn {
    CacheFolder *folder;
    int ledger;
    CacheUsage usage;
} CacheTurn;

// Gives up if another process keeps its turn for long.
MUST_USE bool cache_turn_begin(CacheFolder *folder, CacheTurn *out);
void cache_turn_end(CacheTurn *turn);

// Makes room by removing the entries that were used longest ago, except `spared`, and charges the
// ledger. That comes before the writing, so a crash never leaves the totals too low.
MUST_USE bool cache_turn_reserve(CacheTurn *turn, CacheUsage added, const char *spared);

// For a disk that is full: removes a part of the entries.
void cache_turn_shrink(CacheTurn *turn);

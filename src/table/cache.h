// The column cache holds source data, never results: file metadata and decoded column chunks. It
// has no size of its own. It takes what the pool has free, and gives it back when a query needs it.
// Ownership: the database. Threads: any.
#pragma once

#include "table/columnar/columnar.h"

typedef struct CacheStats {
    size_t bytes, entries;
    uint64_t loads; // How many have ever begun.
} CacheStats;

// Registers the cache with the pool as a reclaimer.
MUST_USE bool cache_create(Pool *pool, ColumnCache **out, Error *err);
void cache_destroy(ColumnCache *cache);

// Drops the entries that no query is using, except those of the first `loads` loads. Returns how
// many it dropped.
uint64_t cache_drop_since(ColumnCache *cache, uint64_t loads);

CacheStats cache_stats(ColumnCache *cache);

// Builds an entry's contents in `arena`, which the entry keeps. Clean-ups registered with the arena
// must not call the cache.
typedef bool CacheLoader(void *context, Arena *arena, const void **contents, Error *err);

// Finds the entry or loads it, and keeps it from eviction until `holder` is released. With a NULL
// cache it loads into `holder`.
MUST_USE bool cache_fetch(ColumnCache *cache, const ChunkKey *key, CacheLoader *load, void *context,
                          Arena *holder, const void **contents, Error *err);

// The calls below are for a user that lets go of entries one by one. They need a cache.
typedef struct CacheEntry CacheEntry;

// Finds the entry or loads it, and keeps it from eviction until cache_unpin. If another thread is
// loading it, waits for that, unless `cancelled` (which may be NULL) is set meanwhile.
MUST_USE bool cache_pin(ColumnCache *cache, const ChunkKey *key, CacheLoader *load, void *context,
                        const atomic_bool *cancelled, CacheEntry **out, Error *err);

// Pins the entry only if it is loaded already.
CacheEntry *cache_try_pin(ColumnCache *cache, const ChunkKey *key);
void cache_unpin(CacheEntry *entry);

// Unpins it when `holder` is released, or at once if this fails.
MUST_USE bool cache_unpin_with(Arena *holder, CacheEntry *entry, Error *err);

// Drops the entry, if it is loaded, as soon as nobody has it pinned.
void cache_discard(ColumnCache *cache, const ChunkKey *key);

const void *cache_entry_contents(const CacheEntry *entry);
size_t cache_entry_bytes(const CacheEntry *entry);

// Whether the entry is loaded. Asking does not count as a use.
bool cache_contains(ColumnCache *cache, const ChunkKey *key);

// What the cache could not give back now: entries that are pinned or being loaded.
size_t cache_pinned_bytes(ColumnCache *cache);

// Notes that a scan has come for an entry that is absent, and returns whether no other has, as far
// as the cache remembers. Scans are numbered in the order that they start.
bool cache_is_first_visit(ColumnCache *cache, const ChunkKey *key, uint32_t scan);
void cache_forget_visits(ColumnCache *cache);

// ---- Showing the contents

// What a chunk's entry holds. The file may be NULL.
typedef struct CacheLabel {
    const char *file, *column, *encoding;
    uint32_t part;
    uint64_t rows;
} CacheLabel;

// The label and its text must lie in the entry's arena.
void cache_entry_set_label(CacheEntry *entry, const CacheLabel *label);

typedef struct CacheItem {
    const char *kind;
    size_t bytes;
    uint32_t pins;
    CacheLabel label; // Zeroed if the entry has none.
} CacheItem;

typedef struct CacheItems {
    CacheItem *items;
    size_t count;
} CacheItems;

// Describes the loaded entries. It does not count as a use of them.
MUST_USE bool cache_list(ColumnCache *cache, Arena *arena, CacheItems *out, Error *err);

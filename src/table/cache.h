// The column cache holds source data, never results: file metadata and decoded column chunks. It
// has no size of its own. It takes what the pool has free, and gives it back when a query needs it.
// Ownership: the database. Threads: any.
#pragma once

#include "table/columnar.h"

typedef struct CacheStats {
    size_t bytes, entries;
} CacheStats;

// Registers the cache with the pool as a reclaimer.
MUST_USE bool cache_create(Pool *pool, ColumnCache **out, Error *err);
void cache_destroy(ColumnCache *cache);

// Drops every entry that no query is using.
void cache_clear(ColumnCache *cache);

CacheStats cache_stats(ColumnCache *cache);

// Builds an entry's contents in `arena`, which the entry keeps.
typedef bool CacheLoader(void *context, Arena *arena, const void **contents, Error *err);

// Finds the entry or loads it, and keeps it from eviction until `holder` is released. With a NULL
// cache it loads into `holder`.
MUST_USE bool cache_fetch(ColumnCache *cache, const ChunkKey *key, CacheLoader *load, void *context,
                          Arena *holder, const void **contents, Error *err);

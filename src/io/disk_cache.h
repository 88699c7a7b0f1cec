// Keeps bytes of remote objects in a local folder, for this process, others and later ones. It is
// only ever a shortcut: whatever is missing, damaged or cannot be written is simply not there.
// Ownership: the arena given to disk_cache_open. Threads: any.
#pragma once

#include "io/file.h"

// The unit that is kept and checked. Blocks start at multiples of it, and an object's last is
// short.
#define DISK_CACHE_BLOCK_BYTES (16 * KIB)

typedef struct DiskCache DiskCache;

typedef struct DiskCacheOptions {
    const char *folder; // NULL for no cache.
    size_t max_bytes;
    uint32_t max_objects;
} DiskCacheOptions;

// Makes the folder if it is missing, and trims what it holds to the limits.
MUST_USE bool disk_cache_open(DiskCacheOptions options, Arena *arena, DiskCache **out, Error *err);

// Whether it seems to have all of the range. Only reading shows that the bytes are sound.
bool disk_cache_holds(DiskCache *cache, const File *file, uint64_t offset, uint64_t bytes);

// Gives as many of the range's first bytes as it has. The rest of `out` may be overwritten.
size_t disk_cache_read(DiskCache *cache, const File *file, uint64_t offset, size_t bytes,
                       uint8_t *out);

// Keeps the blocks that lie wholly within the range.
void disk_cache_write(DiskCache *cache, const File *file, uint64_t offset, size_t bytes,
                      const uint8_t *data);

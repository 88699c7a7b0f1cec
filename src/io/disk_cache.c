// An entry is one file for one version of an object. It opens with a slot for each of the object's
// blocks, and the blocks follow in the order that they came. A slot's checksum covers the version
// and the block's number too, so nothing has to be synced, and readers take no lock.
#include "io/disk_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "io/disk_cache_folder.h"
#include "io/system.h"

#define BLOCK_BYTES DISK_CACHE_BLOCK_BYTES

enum { SLOTS_AT_ONCE = 256 };

struct DiskCache {
    CacheFolder folder;
};

typedef struct Slot {
    uint64_t position; // In the entry. 0 if the block is absent.
    uint64_t checksum;
} Slot;

typedef struct Entry {
    const File *file;
    EntryName name;
    int descriptor;
    uint64_t bytes;
    uint64_t first_slot, slot_count; // Of those that have been read.
    Slot slots[SLOTS_AT_ONCE];
} Entry;

bool disk_cache_open(DiskCacheOptions options, Arena *arena, DiskCache **out, Error *err) {
    TRY(*out = arena_alloc(arena, sizeof **out, err));
    return cache_folder_open(&(*out)->folder, options, arena, err);
}

static bool open_entry(const DiskCache *cache, const File *file, int flags, Entry *out) {
    out->file = file;
    out->name = cache_entry_name(file_identity(file));
    out->bytes = out->first_slot = out->slot_count = 0;
    out->descriptor = cache_folder_open_file(&cache->folder, out->name.text, flags, &out->bytes);
    return out->descriptor >= 0;
}

static uint64_t block_count(const File *file) {
    return divide_up(file_size(file), BLOCK_BYTES);
}

static size_t block_bytes(const File *file, uint64_t block) {
    return MIN(BLOCK_BYTES, file_size(file) - block * BLOCK_BYTES);
}

static uint64_t checksum_of(const File *file, uint64_t block, const uint8_t *data) {
    FileIdentity identity = file_identity(file);
    return XXH3_64bits_withSeed(data, block_bytes(file, block),
                                XXH64(&identity, sizeof identity, block));
}

static Slot find_slot(Entry *entry, uint64_t block) {
    if (block - entry->first_slot >= entry->slot_count) {
        ssize_t got = pread(entry->descriptor, entry->slots, sizeof entry->slots,
                            (off_t)(block * sizeof(Slot)));
        entry->first_slot = block;
        entry->slot_count = (size_t)MAX(got, 0) / sizeof(Slot);
    }
    return entry->slot_count > 0 ? entry->slots[block - entry->first_slot] : (Slot){0};
}

bool disk_cache_holds(DiskCache *cache, const File *file, uint64_t offset, uint64_t bytes) {
    Entry entry;
    TRY(open_entry(cache, file, O_RDONLY, &entry));
    uint64_t block = offset / BLOCK_BYTES, end = divide_up(offset + bytes, BLOCK_BYTES);
    while (block < end && find_slot(&entry, block).position != 0)
        block++;
    close(entry.descriptor);
    return block == end;
}

// ---- Reading

static bool read_block(const Entry *entry, uint64_t block, Slot slot, uint8_t *out) {
    size_t bytes = block_bytes(entry->file, block);
    return pread(entry->descriptor, out, bytes, (off_t)slot.position) == (ssize_t)bytes &&
           checksum_of(entry->file, block, out) == slot.checksum;
}

size_t disk_cache_read(DiskCache *cache, const File *file, uint64_t offset, size_t bytes,
                       uint8_t *out) {
    Entry entry;
    if (!open_entry(cache, file, O_RDONLY, &entry)) return 0;
    size_t done = 0;
    while (done < bytes) {
        uint64_t block = (offset + done) / BLOCK_BYTES;
        size_t skipped = (offset + done) % BLOCK_BYTES;
        size_t count = MIN(bytes - done, block_bytes(file, block) - skipped);
        Slot slot = find_slot(&entry, block);
        if (slot.position == 0) break;
        uint8_t edge[BLOCK_BYTES];
        bool is_whole = count == block_bytes(file, block);
        if (!read_block(&entry, block, slot, is_whole ? out + done : edge)) {
            unlinkat(cache->folder.descriptor, entry.name.text, 0);
            break;
        }
        if (!is_whole) memcpy(out + done, edge + skipped, count);
        done += count;
    }
    if (done > 0) futimens(entry.descriptor, NULL); // Which is what eviction goes by.
    close(entry.descriptor);
    return done;
}

// ---- Writing

// Appends at most SLOTS_AT_ONCE blocks, and creates the entry if it is not open.
static bool append_blocks(DiskCache *cache, CacheTurn *turn, Entry *entry, uint64_t first,
                          size_t count, const uint8_t *data) {
    const File *file = entry->file;
    bool is_new = entry->descriptor < 0;
    size_t bytes = (count - 1) * BLOCK_BYTES + block_bytes(file, first + count - 1);
    uint64_t position = MAX(entry->bytes, block_count(file) * sizeof(Slot));
    TRY(position + bytes <= cache->folder.options.max_bytes);
    CacheUsage added = {position + bytes - entry->bytes, is_new};
    TRY(cache_turn_reserve(turn, added, entry->name.text));
    if (is_new) TRY(open_entry(cache, file, O_RDWR | O_CREAT | O_EXCL, entry));

    Slot slots[SLOTS_AT_ONCE];
    for (size_t i = 0; i < count; i++)
        slots[i] = (Slot){position + i * BLOCK_BYTES,
                          checksum_of(file, first + i, data + i * BLOCK_BYTES)};
    entry->bytes = position + bytes;
    return descriptor_write_at(entry->descriptor, position, data, bytes) &&
           descriptor_write_at(entry->descriptor, first * sizeof(Slot), slots,
                               count * sizeof(Slot));
}

static bool lacks_block(Entry *entry, uint64_t block) {
    return entry->descriptor < 0 || find_slot(entry, block).position == 0;
}

static bool add_blocks(DiskCache *cache, CacheTurn *turn, Entry *entry, uint64_t first,
                       uint64_t end, const uint8_t *data) {
    for (uint64_t block = first; block < end;) {
        size_t count = 0;
        while (block + count < end && count < SLOTS_AT_ONCE && lacks_block(entry, block + count))
            count++;
        const uint8_t *start = data + (block - first) * BLOCK_BYTES;
        if (count > 0) TRY(append_blocks(cache, turn, entry, block, count, start));
        block += MAX(count, 1);
    }
    return true;
}

void disk_cache_write(DiskCache *cache, const File *file, uint64_t offset, size_t bytes,
                      const uint8_t *data) {
    uint64_t first = divide_up(offset, BLOCK_BYTES);
    uint64_t end =
        offset + bytes == file_size(file) ? block_count(file) : (offset + bytes) / BLOCK_BYTES;
    CacheTurn turn;
    if (first >= end || !cache_turn_begin(&cache->folder, &turn)) return;
    Entry entry;
    if (open_entry(cache, file, O_RDWR, &entry) || errno == ENOENT) {
        errno = 0;
        if (!add_blocks(cache, &turn, &entry, first, end, data + (first * BLOCK_BYTES - offset)) &&
            (errno == ENOSPC || errno == EDQUOT))
            cache_turn_shrink(&turn);
    }
    if (entry.descriptor >= 0) close(entry.descriptor);
    cache_turn_end(&turn);
}

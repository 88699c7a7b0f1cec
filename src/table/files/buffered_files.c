#include "table/files/buffered_files.h"

#include "base/arena_lock.h"
#include "io/ahead/read_set.h"
#include "table/cache.h"

#define BLOCK_BYTES MIB

enum { KEY_BLOCK = 0x424C434B };
enum { MIN_SLOTS = 4, MAX_SLOTS = 128 };

// A pass that outgrows this part of the budget keeps its first blocks, as a scan does its chunks.
enum { KEPT_DIVISOR = 2 };

typedef struct BufferedFile {
    BufferedFiles *all;
    const File *file;
    atomic_bool is_expected; // This pass has not read any of it, but will.
} BufferedFile;

typedef struct Block {
    BufferedFile *file;
    uint64_t offset;
} Block;

// Holds a block that is on its way, or that the cache does not keep.
typedef struct Slot {
    Block block; // Without a file if the slot is free.
    uint64_t last_use;
    uint32_t reader_count;
    ReadSet set;
} Slot;

struct BufferedFiles {
    ColumnCache *cache;
    BufferedFile *files;
    uint32_t file_count;
    ReadWindow window;
    atomic_size_t kept_bytes;

    pthread_mutex_t lock;
    Slot *slots;
    uint32_t slot_count;
    uint32_t lead, max_lead; // In blocks, ahead of each reader.
    uint64_t use_count;
};

static size_t bytes_of(Block block) {
    return MIN(BLOCK_BYTES, file_size(block.file->file) - block.offset);
}

static ChunkKey key_of(Block block) {
    ChunkKey key = {{CHUNK_KEY_BLOCK | KEY_BLOCK, block.offset}};
    FileIdentity identity = file_identity(block.file->file);
    memcpy(&key.words[3], &identity, sizeof identity);
    return key;
}

// ---- Slots, with the lock held

static void free_slot(Slot *slot) {
    read_set_clear(&slot->set);
    slot->block = (Block){0};
    slot->last_use = 0;
}

static bool fill_slot(Slot *slot, Block block) {
    free_slot(slot);
    Arena arena;
    arena_init(&arena, slot->set.window->account);
    ReadList list = {.arena = &arena};
    Error ignored;
    if (read_list_add(&list, block.file->file, block.offset, BLOCK_BYTES, &ignored) &&
        read_set_add(&slot->set, &list, &ignored))
        slot->block = block;
    arena_release(&arena);
    return slot->block.file != NULL;
}

// The block's slot, or else the one that was used longest ago. NULL if there is none to be had.
static Slot *claim_slot(BufferedFiles *all, Block block) {
    Slot *found = NULL, *oldest = NULL;
    for (Slot *slot = all->slots; !found && slot < all->slots + all->slot_count; slot++) {
        if (slot->block.file == block.file && slot->block.offset == block.offset) found = slot;
        if (slot->reader_count == 0 && (!oldest || slot->last_use < oldest->last_use))
            oldest = slot;
    }
    if (!found && oldest && fill_slot(oldest, block)) found = oldest;
    if (found) found->last_use = ++all->use_count;
    return found;
}

static bool step_to_next_block(Block *block) {
    const BufferedFiles *all = block->file->all;
    block->offset += BLOCK_BYTES;
    while (block->offset >= file_size(block->file->file)) {
        do {
            TRY(++block->file < all->files + all->file_count);
        } while (!block->file->is_expected);
        block->offset = 0;
    }
    return true;
}

static void start_following(BufferedFiles *all, Block block) {
    for (uint32_t i = 0; i < all->lead && step_to_next_block(&block); i++) {
        ChunkKey key = key_of(block);
        if (all->cache && cache_contains(all->cache, &key)) continue;
        Slot *slot = claim_slot(all, block);
        if (!slot || !read_set_start(&slot->set, false)) break;
    }
    all->lead = MIN(all->lead + 1, all->max_lead);
}

// ---- Reading

static Slot *enter_block(Block block) {
    BufferedFiles *all = block.file->all;
    pthread_mutex_lock(&all->lock);
    Slot *slot = claim_slot(all, block);
    if (slot) {
        slot->reader_count++;
        read_set_start(&slot->set, true);
        start_following(all, block);
    }
    pthread_mutex_unlock(&all->lock);
    return slot;
}

static void leave_slot(BufferedFiles *all, Slot *slot, bool is_cached) {
    pthread_mutex_lock(&all->lock);
    if (--slot->reader_count == 0 && is_cached) free_slot(slot);
    pthread_mutex_unlock(&all->lock);
}

static bool load_block(void *context, Arena *arena, const void **contents, Error *err) {
    Block block = *(const Block *)context;
    uint8_t *bytes = arena_buffer(arena, bytes_of(block), 1, err);
    TRY(bytes && file_read(block.file->file, block.offset, bytes_of(block), bytes, err));
    block.file->all->kept_bytes += bytes_of(block);
    *contents = bytes;
    return true;
}

// Leaves `*out` alone if the cache has no room.
static bool keep_block(Block block, CacheEntry **out, Error *err) {
    BufferedFiles *all = block.file->all;
    if (!all->cache || all->kept_bytes > all->window.budget_bytes / KEPT_DIVISOR) return true;
    ChunkKey key = key_of(block);
    return cache_pin(all->cache, &key, load_block, &block, all->window.cancelled, out, err) ||
           error_is(err, SQLSTATE_OUT_OF_MEMORY);
}

static bool read_in_block(Block block, uint64_t offset, size_t bytes, uint8_t *out, Error *err) {
    BufferedFiles *all = block.file->all;
    ChunkKey key = key_of(block);
    CacheEntry *entry = all->cache ? cache_try_pin(all->cache, &key) : NULL;
    if (!entry) {
        Slot *slot = enter_block(block);
        bool is_read = keep_block(block, &entry, err) &&
                       (entry || file_read(block.file->file, offset, bytes, out, err));
        if (slot) leave_slot(all, slot, entry != NULL);
        if (!entry) return is_read;
    }
    memcpy(out, (const uint8_t *)cache_entry_contents(entry) + (offset - block.offset), bytes);
    cache_unpin(entry);
    return true;
}

static bool read_buffered(void *context, uint64_t offset, size_t bytes, void *out, Error *err) {
    BufferedFile *file = context;
    file->is_expected = false;
    for (size_t done = 0; done < bytes;) {
        uint64_t at = offset + done;
        Block block = {file, at - at % BLOCK_BYTES};
        size_t count = MIN(bytes - done, block.offset + BLOCK_BYTES - at);
        TRY(read_in_block(block, at, count, (uint8_t *)out + done, err));
        done += count;
    }
    return true;
}

// ---- Passes

static void free_slots(void *context) {
    BufferedFiles *all = context;
    for (uint32_t i = 0; i < all->slot_count; i++)
        free_slot(&all->slots[i]);
}

static bool make_slots(BufferedFiles *all, const Workers *workers, Arena *arena, Error *err) {
    TRY(read_window_init(&all->window, workers->cancelled, arena, err));
    TRY(arena_lock_init(arena, &all->lock, err));
    uint32_t count = (uint32_t)MIN(all->window.limit_bytes / BLOCK_BYTES, MAX_SLOTS);
    all->slot_count = MAX(count, MIN_SLOTS);
    // Each worker may be in a file of its own, and half the slots are for what has just been read.
    all->lead = all->max_lead = MAX(all->slot_count / 2 / workers->count, 2);
    TRY(all->slots = arena_array(arena, all->slot_count, sizeof(Slot), err));
    for (uint32_t i = 0; i < all->slot_count; i++)
        all->slots[i].set.window = &all->window;
    return arena_defer(arena, free_slots, all, err);
}

bool buffered_files_new(ReadRequest *request, Arena *arena, BufferedFiles **out, Error *err) {
    uint32_t remote_count = 0;
    for (uint32_t i = 0; i < request->file_count; i++)
        remote_count += file_is_remote(request->files[i]);
    if (remote_count == 0) return true;

    BufferedFiles *all = *out = arena_alloc(arena, sizeof *all, err);
    TRY(all && make_slots(all, &request->workers, arena, err));
    all->cache = request->cache;
    TRY(all->files = arena_array(arena, remote_count, sizeof(BufferedFile), err));
    File **files = (File **)arena_copy(arena, (const void *)request->files,
                                       request->file_count * sizeof(File *), err);
    TRY(request->files = files);
    for (uint32_t i = 0; i < request->file_count; i++) {
        if (!file_is_remote(files[i])) continue;
        BufferedFile *file = &all->files[all->file_count++];
        *file = (BufferedFile){.all = all, .file = files[i], .is_expected = true};
        TRY(files[i] = file_read_through(files[i], (FileBuffer){read_buffered, file}, arena, err));
    }
    return true;
}

void buffered_files_begin_pass(BufferedFiles *all, bool may_stop_early) {
    pthread_mutex_lock(&all->lock);
    all->lead = may_stop_early ? 0 : all->max_lead;
    for (uint32_t i = 0; i < all->file_count; i++)
        all->files[i].is_expected = false;
    pthread_mutex_unlock(&all->lock);
}

void buffered_file_expect(const File *file) {
    BufferedFile *buffered = file_buffer(file).context;
    if (buffered) buffered->is_expected = true;
}

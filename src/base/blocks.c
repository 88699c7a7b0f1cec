#include "base/blocks.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/bitmap.h"
#include "base/poison.h"
#include "base/pool.h"
#include "base/short_lock.h"

// Clearing a huge page takes about 0.1 ms and 2 MiB, which a trivial query should not pay.
enum { SMALL_PAGE_BLOCKS = 2 };

// Spare address space, so that a long run finds a place between scattered blocks in use.
enum { RESERVE_FACTOR = 3 };

_Static_assert(BLOCK_PAGES *POOL_PAGE_BYTES == POOL_BLOCK_BYTES, "a block is 2^BLOCK_ORDER pages");

static uint8_t *map_aligned(size_t bytes) {
    uint8_t *mapping = mmap(NULL, bytes + POOL_BLOCK_BYTES, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED) return NULL;
    size_t lead = round_up((uintptr_t)mapping, POOL_BLOCK_BYTES) - (uintptr_t)mapping;
    if (lead > 0) munmap(mapping, lead);
    munmap(mapping + lead + bytes, POOL_BLOCK_BYTES - lead);
    return mapping + lead;
}

// A huge page is what one page of page-table entries maps. With pages of 16 or 64 KiB that is 32 or
// 512 MiB, and a touch of one block would take all of that, whatever the budget.
static bool huge_pages_fit_blocks(void) {
    size_t page_bytes = (size_t)getpagesize();
    return page_bytes / sizeof(uint64_t) * page_bytes <= POOL_BLOCK_BYTES;
}

static bool allocate_records(Blocks *blocks) {
    size_t words = bitmap_words(blocks->count);
    TRY(blocks->used = calloc((2 + BLOCK_NODES) * words, sizeof(uint64_t)));
    blocks->resident = blocks->used + words;
    for (size_t node = 0; node < BLOCK_NODES; node++)
        blocks->resident_on[node] = blocks->resident + (1 + node) * words;
    blocks->hollow_pages = calloc(blocks->count, sizeof *blocks->hollow_pages);
    return blocks->hollow_pages != NULL;
}

bool blocks_reserve(Blocks *blocks, size_t budget_bytes, Error *err) {
    *blocks = (Blocks){.budget_count = budget_bytes / POOL_BLOCK_BYTES};
    short_lock_init(&blocks->lock);
    // A limit on address space (ulimit -v, strict overcommit) may allow only a smaller range. One
    // block more is never handed out, so that a wide load past the last piece stays mapped.
    size_t count = blocks->budget_count * RESERVE_FACTOR;
    for (; count > 0; count /= 2) {
        blocks->base = map_aligned((count + 1) * POOL_BLOCK_BYTES);
        if (blocks->base) break;
    }
    blocks->count = count;
    blocks->budget_count = MIN(blocks->budget_count, count);
    if (count == 0 || !allocate_records(blocks)) {
        blocks_unreserve(blocks);
        return FAIL(err, SQLSTATE_OUT_OF_MEMORY, "could not reserve address space for memory");
    }
    blocks->system_page_order = log2_up((size_t)getpagesize() / POOL_PAGE_BYTES);
    if (!huge_pages_fit_blocks()) {
        madvise(blocks->base, count * POOL_BLOCK_BYTES, MADV_NOHUGEPAGE);
    } else if (count > SMALL_PAGE_BLOCKS) {
        // Without huge pages tarn is slower but right, so a refusal is no error.
        madvise(blocks->base + SMALL_PAGE_BLOCKS * POOL_BLOCK_BYTES,
                (count - SMALL_PAGE_BLOCKS) * POOL_BLOCK_BYTES, MADV_HUGEPAGE);
    }
    return true;
}

void blocks_unreserve(Blocks *blocks) {
    if (blocks->base) {
        UNPOISON(blocks->base, blocks->high_water * POOL_BLOCK_BYTES);
        munmap(blocks->base, (blocks->count + 1) * POOL_BLOCK_BYTES);
    }
    free(blocks->used);
    free(blocks->hollow_pages);
    pthread_mutex_destroy(&blocks->lock);
}

// ---- With the lock held

// How many blocks' worth of pages are hollow.
static size_t credit(const Blocks *blocks) {
    return blocks->hollow_page_count / BLOCK_PAGES;
}

static bool has_room(const Blocks *blocks, size_t count) {
    return blocks->used_count + count <= blocks->budget_count + credit(blocks);
}

static void make_resident(Blocks *blocks, size_t block, unsigned node) {
    bitmap_set(blocks->resident, block);
    bitmap_set(blocks->resident_on[node % BLOCK_NODES], block);
    blocks->resident_count++;
    blocks->high_water = MAX(blocks->high_water, block + 1);
}

static void make_absent(Blocks *blocks, size_t block) {
    bitmap_clear(blocks->resident, block);
    for (size_t node = 0; node < BLOCK_NODES; node++)
        bitmap_clear(blocks->resident_on[node], block);
    blocks->resident_count--;
}

// The lowest run of `count` unused blocks, so that a repeated query lands on the same ones.
// `within` is a bitmap of resident blocks, or NULL for all.
static bool find_run(const Blocks *blocks, size_t count, const uint64_t *within, size_t *first) {
    if (within && blocks->resident_count - blocks->used_count < count) return false;
    size_t end = within ? blocks->high_water : blocks->count;
    size_t length = 0;
    for (size_t block = 0; block < end; block++) {
        uint64_t usable = ~blocks->used[block / 64] & (within ? within[block / 64] : UINT64_MAX);
        usable >>= block % 64;
        length = usable & 1 ? length + 1 : 0;
        if (length == count) {
            *first = block + 1 - count;
            return true;
        }
        if (usable == 0) block |= 63;
    }
    return false;
}

static void trim(Blocks *blocks, size_t resident_count) {
    for (size_t block = blocks->high_water;
         blocks->resident_count > MAX(resident_count, blocks->used_count);) {
        block--;
        if (!bitmap_get(blocks->resident, block) || bitmap_get(blocks->used, block)) continue;
        madvise(blocks->base + block * POOL_BLOCK_BYTES, POOL_BLOCK_BYTES, MADV_DONTNEED);
        make_absent(blocks, block);
    }
}

// Has the system back these blocks with memory. It changes no contents, and so needs no lock.
static void populate(const Blocks *blocks, size_t first, size_t count) {
#ifdef MADV_POPULATE_WRITE
    madvise(blocks->base + first * POOL_BLOCK_BYTES, count * POOL_BLOCK_BYTES, MADV_POPULATE_WRITE);
#else
    UNUSED(blocks), UNUSED(first), UNUSED(count);
#endif
}

static bool take(Blocks *blocks, size_t count, unsigned node, size_t *first) {
    TRY(has_room(blocks, count));
    TRY(find_run(blocks, count, blocks->resident_on[node % BLOCK_NODES], first) ||
        find_run(blocks, count, blocks->resident, first) || find_run(blocks, count, NULL, first));

    size_t end = *first + count;
    // Once the pool is in real use, its small pages would only trickle faults into later queries.
    if (blocks->high_water <= SMALL_PAGE_BLOCKS && end > SMALL_PAGE_BLOCKS)
        populate(blocks, 0, SMALL_PAGE_BLOCKS);
    size_t resident_before = blocks->resident_count;
    for (size_t block = *first; block < end; block++) {
        if (!bitmap_get(blocks->resident, block)) make_resident(blocks, block, node);
        bitmap_set(blocks->used, block);
    }
    blocks->used_count += count;
    // Free blocks that did not lie together go back, so the pool grows only when all is in use.
    trim(blocks, resident_before);
    return true;
}

static void give(Blocks *blocks, size_t block) {
    assert(bitmap_get(blocks->used, block));
    bitmap_clear(blocks->used, block);
    blocks->used_count--;
}

// ---- Taking the lock

bool blocks_have_room(Blocks *blocks, size_t count) {
    pthread_mutex_lock(&blocks->lock);
    bool have_room = has_room(blocks, count);
    pthread_mutex_unlock(&blocks->lock);
    return have_room;
}

size_t blocks_resident_count(Blocks *blocks) {
    pthread_mutex_lock(&blocks->lock);
    size_t count = blocks->resident_count - credit(blocks);
    pthread_mutex_unlock(&blocks->lock);
    return count;
}

bool blocks_take(Blocks *blocks, size_t count, unsigned node, size_t *first) {
    pthread_mutex_lock(&blocks->lock);
    bool is_taken = take(blocks, count, node, first);
    pthread_mutex_unlock(&blocks->lock);
    return is_taken;
}

void blocks_give(Blocks *blocks, size_t block) {
    pthread_mutex_lock(&blocks->lock);
    give(blocks, block);
    pthread_mutex_unlock(&blocks->lock);
}

bool blocks_add_free(Blocks *blocks, unsigned node) {
    size_t block = 0;
    pthread_mutex_lock(&blocks->lock);
    bool is_added = blocks->resident_count < blocks->budget_count;
    if (is_added) {
        while (bitmap_get(blocks->resident, block))
            block += blocks->resident[block / 64] == UINT64_MAX ? 64 : 1;
        make_resident(blocks, block, node);
    }
    pthread_mutex_unlock(&blocks->lock);
    // Clearing a block can take milliseconds, so it happens outside the lock.
    if (is_added) populate(blocks, block, 1);
    return is_added;
}

bool blocks_trim(Blocks *blocks, size_t resident_count, size_t step) {
    pthread_mutex_lock(&blocks->lock);
    size_t goal = blocks->resident_count - MIN(blocks->resident_count, step);
    trim(blocks, MAX(goal, resident_count));
    bool has_more = goal > resident_count && blocks->resident_count == goal;
    pthread_mutex_unlock(&blocks->lock);
    return has_more;
}

// Otherwise the system would soon make a huge page of it again.
bool blocks_allow_hollow(Blocks *blocks, size_t block) {
    return madvise(blocks->base + block * POOL_BLOCK_BYTES, POOL_BLOCK_BYTES, MADV_NOHUGEPAGE) ==
               0 ||
           errno == EINVAL; // The system has no huge pages.
}

void blocks_hollow_out(Blocks *blocks, size_t first_page, size_t page_count) {
    size_t block = first_page / BLOCK_PAGES;
    madvise(blocks->base + first_page * POOL_PAGE_BYTES, page_count * POOL_PAGE_BYTES,
            MADV_DONTNEED);
    blocks->hollow_pages[block] += (uint16_t)page_count;
    bool is_gone = blocks->hollow_pages[block] == BLOCK_PAGES;
    if (is_gone && block >= SMALL_PAGE_BLOCKS && huge_pages_fit_blocks())
        madvise(blocks->base + block * POOL_BLOCK_BYTES, POOL_BLOCK_BYTES, MADV_HUGEPAGE);

    pthread_mutex_lock(&blocks->lock);
    blocks->hollow_page_count += page_count;
    if (is_gone) {
        blocks->hollow_pages[block] = 0;
        blocks->hollow_page_count -= BLOCK_PAGES;
        give(blocks, block);
        make_absent(blocks, block);
    }
    pthread_mutex_unlock(&blocks->lock);
}

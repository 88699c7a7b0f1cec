#include "base/blocks.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/poison.h"
#include "base/pool.h"

enum { BLOCK_ABSENT, BLOCK_FREE, BLOCK_USED };

// Clearing a huge page takes about 0.1 ms and 2 MiB, which a trivial query should not pay.
enum { SMALL_PAGE_BLOCKS = 2 };

// Spare address space, so that a long run finds a place between scattered blocks in use.
enum { RESERVE_FACTOR = 3 };

enum { PAGES_PER_BLOCK = POOL_BLOCK_BYTES / POOL_PAGE_BYTES };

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

bool blocks_reserve(Blocks *blocks, size_t budget_bytes, Error *err) {
    *blocks = (Blocks){.budget_count = budget_bytes / POOL_BLOCK_BYTES};
    // A limit on address space (ulimit -v, strict overcommit) may allow only a smaller range. One
    // block more is never handed out, so that a wide load past the last piece stays mapped.
    size_t count = blocks->budget_count * RESERVE_FACTOR;
    for (; count > 0; count /= 2) {
        blocks->base = map_aligned((count + 1) * POOL_BLOCK_BYTES);
        if (blocks->base) break;
    }
    blocks->count = count;
    blocks->budget_count = MIN(blocks->budget_count, count);
    blocks->states = count > 0 ? calloc(count, 1) : NULL;
    blocks->hollow_pages = count > 0 ? calloc(count, sizeof *blocks->hollow_pages) : NULL;
    if (!blocks->states || !blocks->hollow_pages) {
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
    free(blocks->states);
    free(blocks->hollow_pages);
}

// The lowest run of `count` unused blocks, so that a repeated query lands on the same ones.
static bool find_run(const Blocks *blocks, size_t count, bool resident_only, size_t *first) {
    size_t end = resident_only ? blocks->high_water : blocks->count;
    size_t length = 0;
    for (size_t block = 0; block < end; block++) {
        uint8_t state = blocks->states[block];
        bool usable = resident_only ? state == BLOCK_FREE : state != BLOCK_USED;
        length = usable ? length + 1 : 0;
        if (length == count) {
            *first = block + 1 - count;
            return true;
        }
    }
    return false;
}

void blocks_populate(const Blocks *blocks, size_t first, size_t count) {
#ifdef MADV_POPULATE_WRITE
    madvise(blocks->base + first * POOL_BLOCK_BYTES, count * POOL_BLOCK_BYTES, MADV_POPULATE_WRITE);
#else
    UNUSED(blocks), UNUSED(first), UNUSED(count);
#endif
}

bool blocks_take(Blocks *blocks, size_t count, size_t *first) {
    if (blocks->used_count + count > blocks->budget_count + blocks_credit(blocks)) return false;
    TRY(find_run(blocks, count, true, first) || find_run(blocks, count, false, first));

    size_t end = *first + count;
    size_t resident_before = blocks->resident_count;
    for (size_t block = *first; block < end; block++) {
        blocks->resident_count += blocks->states[block] == BLOCK_ABSENT;
        blocks->states[block] = BLOCK_USED;
    }
    blocks->used_count += count;
    // Once the pool is in real use, its small pages would only trickle faults into later queries.
    if (blocks->high_water <= SMALL_PAGE_BLOCKS && end > SMALL_PAGE_BLOCKS)
        blocks_populate(blocks, 0, SMALL_PAGE_BLOCKS);
    blocks->high_water = MAX(blocks->high_water, end);
    // Free blocks that did not lie together go back, so the pool grows only when all is in use.
    blocks_trim(blocks, resident_before);
    return true;
}

void blocks_give(Blocks *blocks, size_t block) {
    assert(blocks->states[block] == BLOCK_USED);
    blocks->states[block] = BLOCK_FREE;
    blocks->used_count--;
}

bool blocks_add_free(Blocks *blocks, size_t *block) {
    if (blocks->resident_count >= blocks->budget_count) return false;
    for (*block = 0; blocks->states[*block] != BLOCK_ABSENT;)
        ++*block;
    blocks->states[*block] = BLOCK_FREE;
    blocks->resident_count++;
    blocks->high_water = MAX(blocks->high_water, *block + 1);
    return true;
}

void blocks_trim(Blocks *blocks, size_t resident_count) {
    size_t block = blocks->high_water;
    while (block > 0 && blocks->resident_count > resident_count) {
        block--;
        if (blocks->states[block] != BLOCK_FREE) continue;
        madvise(blocks->base + block * POOL_BLOCK_BYTES, POOL_BLOCK_BYTES, MADV_DONTNEED);
        blocks->states[block] = BLOCK_ABSENT;
        blocks->resident_count--;
    }
}

size_t blocks_credit(const Blocks *blocks) {
    return blocks->hollow_page_count / PAGES_PER_BLOCK;
}

// Otherwise the system would soon make a huge page of it again.
bool blocks_allow_hollow(Blocks *blocks, size_t block) {
    return madvise(blocks->base + block * POOL_BLOCK_BYTES, POOL_BLOCK_BYTES, MADV_NOHUGEPAGE) ==
               0 ||
           errno == EINVAL; // The system has no huge pages.
}

void blocks_hollow_out(Blocks *blocks, size_t first_page, size_t page_count) {
    size_t block = first_page / PAGES_PER_BLOCK;
    madvise(blocks->base + first_page * POOL_PAGE_BYTES, page_count * POOL_PAGE_BYTES,
            MADV_DONTNEED);
    blocks->hollow_pages[block] += (uint16_t)page_count;
    blocks->hollow_page_count += page_count;
    if (blocks->hollow_pages[block] < PAGES_PER_BLOCK) return;

    if (block >= SMALL_PAGE_BLOCKS && huge_pages_fit_blocks())
        madvise(blocks->base + block * POOL_BLOCK_BYTES, POOL_BLOCK_BYTES, MADV_HUGEPAGE);
    blocks->hollow_pages[block] = 0;
    blocks->hollow_page_count -= PAGES_PER_BLOCK;
    blocks->states[block] = BLOCK_ABSENT;
    blocks->used_count--;
    blocks->resident_count--;
}

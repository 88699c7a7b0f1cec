// A buddy allocator over the blocks. A request takes the next power of two and frees the unused
// tail at once, so a piece wastes less than a page.
#include "base/pool.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "base/blocks.h"
#include "base/poison.h"
#include "base/size.h"

enum { BLOCK_ORDER = 9, BLOCK_PAGES = 1 << BLOCK_ORDER, TRIM_STEP_BLOCKS = 32 };
#define NO_PAGE UINT32_MAX

// Page numbers are 32 bits, and the address range is a few times the budget.
#define MAX_BUDGET_BYTES (4096 * GIB)

// Kept apart from the pages themselves, so that free memory is never touched.
typedef struct PageLink {
    uint32_t previous, next;
    uint8_t order;
    bool starts_free_piece;
} PageLink;

struct Pool {
    pthread_mutex_t lock;
    Blocks blocks;
    PageLink *links;
    uint32_t free_lists[BLOCK_ORDER];
    size_t used_bytes;
    Reclaimer *reclaimers;
};

static size_t links_bytes(const Pool *pool) {
    return pool->blocks.count * BLOCK_PAGES * sizeof(PageLink);
}

bool pool_create(size_t budget_bytes, Pool **out, Error *err) {
    if (budget_bytes < POOL_BLOCK_BYTES)
        return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE, "memory must be at least 2 MiB");
    Pool *pool = calloc(1, sizeof *pool);
    if (!pool) return FAIL(err, SQLSTATE_OUT_OF_MEMORY, "could not create the memory pool");
    if (!blocks_reserve(&pool->blocks, MIN(budget_bytes, MAX_BUDGET_BYTES), err)) {
        free(pool);
        return false;
    }
    pool->links = mmap(NULL, links_bytes(pool), PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pool->links == MAP_FAILED) {
        blocks_unreserve(&pool->blocks);
        free(pool);
        return FAIL(err, SQLSTATE_OUT_OF_MEMORY, "could not create the memory pool");
    }
    for (unsigned order = 0; order < BLOCK_ORDER; order++)
        pool->free_lists[order] = NO_PAGE;
    pthread_mutex_init(&pool->lock, NULL);
    *out = pool;
    return true;
}

void pool_destroy(Pool *pool) {
    assert(pool->used_bytes == 0);
    munmap(pool->links, links_bytes(pool));
    blocks_unreserve(&pool->blocks);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

static void link_piece(Pool *pool, uint32_t page, unsigned order) {
    uint32_t next = pool->free_lists[order];
    pool->links[page] = (PageLink){
        .previous = NO_PAGE, .next = next, .order = (uint8_t)order, .starts_free_piece = true};
    if (next != NO_PAGE) pool->links[next].previous = page;
    pool->free_lists[order] = page;
}

static void unlink_piece(Pool *pool, uint32_t page) {
    PageLink *link = &pool->links[page];
    if (link->next != NO_PAGE) pool->links[link->next].previous = link->previous;
    if (link->previous != NO_PAGE)
        pool->links[link->previous].next = link->next;
    else
        pool->free_lists[link->order] = link->next;
    link->starts_free_piece = false;
}

static void free_aligned_piece(Pool *pool, uint32_t page, unsigned order) {
    bool is_hollow = blocks_is_hollow(&pool->blocks, page / BLOCK_PAGES);
    unsigned leaving_order = is_hollow ? pool->blocks.system_page_order : BLOCK_ORDER;
    for (; order < leaving_order; order++) {
        uint32_t buddy = page ^ (1U << order);
        const PageLink *link = &pool->links[buddy];
        if (!link->starts_free_piece || link->order != order) {
            link_piece(pool, page, order);
            return;
        }
        unlink_piece(pool, buddy);
        page = MIN(page, buddy);
    }
    if (is_hollow)
        blocks_hollow_out(&pool->blocks, page, (size_t)1 << order);
    else
        blocks_give(&pool->blocks, page / BLOCK_PAGES);
}

static void free_pages(Pool *pool, size_t page, size_t count) {
    while (count > 0) {
        unsigned alignment = (unsigned)__builtin_ctzll(page | BLOCK_PAGES);
        unsigned order = MIN(alignment, bit_width(count) - 1);
        free_aligned_piece(pool, (uint32_t)page, order);
        page += (size_t)1 << order;
        count -= (size_t)1 << order;
    }
}

static bool take_pages(Pool *pool, size_t count, size_t *page) {
    unsigned order = log2_up(count);
    while (order < BLOCK_ORDER && pool->free_lists[order] == NO_PAGE)
        order++;

    size_t taken;
    if (order < BLOCK_ORDER) {
        *page = pool->free_lists[order];
        unlink_piece(pool, (uint32_t)*page);
        taken = (size_t)1 << order;
    } else {
        size_t block;
        TRY(blocks_take(&pool->blocks, divide_up(count, BLOCK_PAGES), &block));
        *page = block * BLOCK_PAGES;
        taken = round_up(count, BLOCK_PAGES);
    }
    free_pages(pool, *page + count, taken - count);
    pool->used_bytes += count * POOL_PAGE_BYTES;
    return true;
}

// Gives the system the free pieces of the block that has the largest one.
static bool hollow_a_block(Pool *pool) {
    unsigned order = BLOCK_ORDER;
    while (order > 0 && pool->free_lists[order - 1] == NO_PAGE)
        order--;
    unsigned least_order = pool->blocks.system_page_order;
    TRY(order > least_order);
    uint32_t block = pool->free_lists[order - 1] / BLOCK_PAGES;
    TRY(blocks_allow_hollow(&pool->blocks, block));
    for (uint32_t page = block * BLOCK_PAGES; page < (block + 1) * BLOCK_PAGES; page++) {
        if (!pool->links[page].starts_free_piece || pool->links[page].order < least_order) continue;
        unlink_piece(pool, page);
        blocks_hollow_out(&pool->blocks, page, (size_t)1 << pool->links[page].order);
    }
    return true;
}

// For when enough is free, but scattered over blocks that are in use.
static bool take_scattered_pages(Pool *pool, size_t count, size_t *page) {
    Blocks *blocks = &pool->blocks;
    size_t block_count = divide_up(count, BLOCK_PAGES);
    TRY(divide_up(pool->used_bytes, POOL_BLOCK_BYTES) + block_count <= blocks->budget_count);
    while (blocks->used_count + block_count > blocks->budget_count + blocks_credit(blocks))
        TRY(hollow_a_block(pool));
    return take_pages(pool, count, page);
}

typedef bool PageTaker(Pool *pool, size_t count, size_t *page);

static void *try_take(Pool *pool, PageTaker *take, size_t bytes) {
    size_t page;
    pthread_mutex_lock(&pool->lock);
    bool taken = take(pool, divide_up(bytes, POOL_PAGE_BYTES), &page);
    pthread_mutex_unlock(&pool->lock);
    if (!taken) return NULL;
    void *piece = pool->blocks.base + page * POOL_PAGE_BYTES;
    UNPOISON(piece, bytes);
    return piece;
}

void *pool_take(Pool *pool, size_t bytes, Error *err) {
    assert(bytes > 0);
    size_t budget_bytes = pool->blocks.budget_count * POOL_BLOCK_BYTES;
    if (bytes <= budget_bytes) {
        void *piece = try_take(pool, take_pages, bytes);
        Reclaimer *reclaimer = pool->reclaimers;
        while (!piece && reclaimer) {
            if (!reclaimer->reclaim(reclaimer->context, bytes)) reclaimer = reclaimer->next;
            piece = try_take(pool, take_pages, bytes);
        }
        if (!piece) piece = try_take(pool, take_scattered_pages, bytes);
        if (piece) return piece;
    }
    error_set(err, 0, SQLSTATE_OUT_OF_MEMORY, "out of memory: the budget of %s is used up",
              size_text(budget_bytes).text);
    error_hint(err, "Raise \"memory\" in the configuration or with --memory, or read less data.");
    return NULL;
}

void pool_give(Pool *pool, void *piece, size_t bytes) {
    size_t count = divide_up(bytes, POOL_PAGE_BYTES);
    POISON(piece, count * POOL_PAGE_BYTES);
    pthread_mutex_lock(&pool->lock);
    free_pages(pool, (size_t)((uint8_t *)piece - pool->blocks.base) / POOL_PAGE_BYTES, count);
    pool->used_bytes -= count * POOL_PAGE_BYTES;
    pthread_mutex_unlock(&pool->lock);
}

// Clearing a block can take milliseconds, so it happens outside the lock.
void pool_grow(Pool *pool, size_t bytes) {
    for (size_t grown = 0; grown < bytes; grown += POOL_BLOCK_BYTES) {
        size_t block;
        pthread_mutex_lock(&pool->lock);
        bool added = blocks_add_free(&pool->blocks, &block);
        pthread_mutex_unlock(&pool->lock);
        if (!added) return;
        blocks_populate(&pool->blocks, block, 1);
    }
}

// Returning gigabytes takes long, so it goes in steps between which others may have the lock.
void pool_trim(Pool *pool, size_t resident_bytes) {
    Blocks *blocks = &pool->blocks;
    size_t wanted = resident_bytes / POOL_BLOCK_BYTES;
    for (;;) {
        pthread_mutex_lock(&pool->lock);
        size_t goal = blocks->resident_count - MIN(blocks->resident_count, TRIM_STEP_BLOCKS);
        blocks_trim(blocks, MAX(goal, wanted));
        bool has_more = goal > wanted && blocks->resident_count == goal;
        pthread_mutex_unlock(&pool->lock);
        if (!has_more) return;
        sched_yield();
    }
}

void pool_add_reclaimer(Pool *pool, Reclaimer *reclaimer) {
    Reclaimer **end = &pool->reclaimers;
    while (*end)
        end = &(*end)->next;
    reclaimer->next = NULL;
    *end = reclaimer;
}

void pool_remove_reclaimer(Pool *pool, Reclaimer *reclaimer) {
    Reclaimer **link = &pool->reclaimers;
    while (*link != reclaimer)
        link = &(*link)->next;
    *link = reclaimer->next;
}

PoolStats pool_stats(Pool *pool) {
    pthread_mutex_lock(&pool->lock);
    size_t resident_count = pool->blocks.resident_count - blocks_credit(&pool->blocks);
    PoolStats stats = {.budget_bytes = pool->blocks.budget_count * POOL_BLOCK_BYTES,
                       .resident_bytes = resident_count * POOL_BLOCK_BYTES,
                       .used_bytes = pool->used_bytes};
    pthread_mutex_unlock(&pool->lock);
    return stats;
}

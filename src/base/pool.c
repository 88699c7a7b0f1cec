// A request goes to the shard of the CPU that it comes from, and a piece returns to the shard that
// owns its block. A shard that has no free piece takes a block. Only when the budget has none left
// does it turn to the other shards' pieces, and only when they have none to the reclaimers.
#include "base/pool.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "base/machine.h"
#include "base/poison.h"
#include "base/shard.h"
#include "base/size.h"

// Each shard keeps a block partly filled, so a pool opens more of them only as it grows.
enum { BLOCKS_PER_OPEN_SHARD = 8, TRIM_STEP_BLOCKS = 32 };

// A small piece that lasts would settle in the tail of a large one that does not, and split the
// room that it leaves. A scan that cached 12 KiB for each row group grew the pool by 2 MiB for
// each. So each CPU has two shards, which are neighbours, and the second takes lasting pieces.
enum { SHARDS_PER_CPU = 2 };

// Page numbers are 32 bits, and the address range is a few times the budget.
#define MAX_BUDGET_BYTES (4096 * GIB)

struct Pool {
    PoolTopology topology;
    ShardCommons commons;
    Reclaimer *reclaimers;
    uint32_t shard_count;
    atomic_uint open_count; // Of the shards. It never falls.
    Blocks blocks;
    Shard shards[];
};

typedef struct Request {
    size_t count; // Of pages.
    bool is_lasting;
} Request;

static size_t links_bytes(const Pool *pool) {
    return pool->blocks.count * BLOCK_PAGES * sizeof(PageLink);
}

// The links, and after them the owners. Only what belongs to blocks in use is ever touched.
static size_t commons_bytes(const Pool *pool) {
    return links_bytes(pool) + pool->blocks.count * sizeof(Shard *);
}

static bool fail_to_create(Error *err) {
    return FAIL(err, SQLSTATE_OUT_OF_MEMORY, "could not create the memory pool");
}

static bool reserve(Pool *pool, size_t budget_bytes, Error *err) {
    TRY(blocks_reserve(&pool->blocks, MIN(budget_bytes, MAX_BUDGET_BYTES), err));
    uint8_t *mapping = mmap(NULL, commons_bytes(pool), PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED) {
        blocks_unreserve(&pool->blocks);
        return fail_to_create(err);
    }
    pool->commons = (ShardCommons){.blocks = &pool->blocks,
                                   .links = (PageLink *)mapping,
                                   .owners = (Shard **)(mapping + links_bytes(pool))};
    return true;
}

bool pool_create_on(PoolTopology topology, size_t budget_bytes, Pool **out, Error *err) {
    if (budget_bytes < POOL_BLOCK_BYTES)
        return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE, "memory must be at least 2 MiB");
    uint32_t shard_count =
        SHARDS_PER_CPU * (topology.cpu_count > FEW_THREADS ? topology.cpu_count : 1);
    Pool *pool = aligned_alloc(_Alignof(Pool), sizeof *pool + shard_count * sizeof(Shard));
    if (!pool) return fail_to_create(err);
    *pool = (Pool){.topology = topology, .shard_count = shard_count, .open_count = 1};
    if (!reserve(pool, budget_bytes, err)) {
        free(pool);
        return false;
    }
    for (uint32_t i = 0; i < shard_count; i++)
        shard_init(&pool->shards[i], pool->commons);
    *out = pool;
    return true;
}

bool pool_create(size_t budget_bytes, Pool **out, Error *err) {
    PoolTopology topology = {machine()->cpu_count, machine_current_cpu, machine_current_node};
    return pool_create_on(topology, budget_bytes, out, err);
}

void pool_destroy(Pool *pool) {
    for (uint32_t i = 0; i < pool->shard_count; i++)
        shard_destroy(&pool->shards[i]);
    munmap(pool->commons.links, commons_bytes(pool));
    blocks_unreserve(&pool->blocks);
    free(pool);
}

size_t pool_budget(const Pool *pool) {
    return pool->blocks.budget_count * POOL_BLOCK_BYTES;
}

static size_t used_bytes(const Pool *pool) {
    size_t pages = 0;
    for (uint32_t i = 0; i < pool->open_count; i++)
        pages += atomic_load_explicit(&pool->shards[i].used_pages, memory_order_relaxed);
    return pages * POOL_PAGE_BYTES;
}

// Their number doubles, so that a CPU seldom changes its shard.
static void open_shards(Pool *pool) {
    unsigned count = pool->open_count;
    if (count == pool->shard_count) return;
    if (blocks_resident_count(&pool->blocks) >= (size_t)count * BLOCKS_PER_OPEN_SHARD)
        atomic_compare_exchange_strong(&pool->open_count, &count,
                                       MIN(2 * count, pool->shard_count));
}

static uint32_t own_shard(const Pool *pool, bool is_lasting) {
    uint32_t open_count = pool->open_count;
    if (open_count == 1) return 0;
    uint32_t cpus = open_count / SHARDS_PER_CPU;
    return (cpus > 1 ? pool->topology.current_cpu() % cpus : 0) * SHARDS_PER_CPU + is_lasting;
}

static bool take_pages(Pool *pool, Request request, size_t *page) {
    size_t count = request.count;
    uint32_t own = own_shard(pool, request.is_lasting);
    if (shard_take_piece(&pool->shards[own], count, page)) return true;
    if (shard_take_blocks(&pool->shards[own], count, pool->topology.current_node(), page)) {
        open_shards(pool);
        return true;
    }
    // Its own comes again at the end, as another thread may have brought it the last block.
    uint32_t open_count = pool->open_count;
    for (uint32_t i = 1; i <= open_count; i++)
        if (shard_take_piece(&pool->shards[(own + i) % open_count], count, page)) return true;
    return false;
}

static Shard *shard_with_largest_piece(Pool *pool) {
    Shard *best = pool->shards;
    for (uint32_t i = 1; i < pool->open_count; i++)
        if (pool->shards[i].free_orders > best->free_orders) best = &pool->shards[i];
    return best;
}

// For when enough is free, but scattered over blocks that are in use. Others may take the room
// that this makes, and then it makes more.
static bool take_scattered_pages(Pool *pool, Request request, size_t *page) {
    Blocks *blocks = &pool->blocks;
    size_t block_count = divide_up(request.count, BLOCK_PAGES);
    while (divide_up(used_bytes(pool), POOL_BLOCK_BYTES) + block_count <= blocks->budget_count) {
        while (!blocks_have_room(blocks, block_count))
            if (!shard_hollow_a_block(shard_with_largest_piece(pool)))
                return take_pages(pool, request, page);
        if (take_pages(pool, request, page)) return true;
        if (blocks_have_room(blocks, block_count)) return take_pages(pool, request, page);
    }
    return false;
}

static bool take_or_reclaim_pages(Pool *pool, size_t bytes, bool is_lasting, size_t *page) {
    Request request = {divide_up(bytes, POOL_PAGE_BYTES), is_lasting};
    for (Reclaimer *reclaimer = pool->reclaimers; !take_pages(pool, request, page);) {
        if (!reclaimer) return take_scattered_pages(pool, request, page);
        if (!reclaimer->reclaim(reclaimer->context, bytes)) reclaimer = reclaimer->next;
    }
    return true;
}

static void *take(Pool *pool, size_t bytes, bool is_lasting, Error *err) {
    assert(bytes > 0);
    size_t page;
    if (bytes <= pool_budget(pool) && take_or_reclaim_pages(pool, bytes, is_lasting, &page)) {
        void *piece = pool->blocks.base + page * POOL_PAGE_BYTES;
        UNPOISON(piece, bytes);
        return piece;
    }
    error_set(err, 0, SQLSTATE_OUT_OF_MEMORY, "out of memory: the budget of %s is used up",
              size_text(pool_budget(pool)).text);
    error_hint(err, "Raise \"memory\" in the configuration or with --memory, or read less data.");
    return NULL;
}

void *pool_take(Pool *pool, size_t bytes, Error *err) {
    return take(pool, bytes, false, err);
}

void *pool_take_lasting(Pool *pool, size_t bytes, Error *err) {
    return take(pool, bytes, true, err);
}

void pool_give(Pool *pool, void *piece, size_t bytes) {
    size_t count = divide_up(bytes, POOL_PAGE_BYTES);
    size_t page = (size_t)((uint8_t *)piece - pool->blocks.base) / POOL_PAGE_BYTES;
    POISON(piece, count * POOL_PAGE_BYTES);
    shard_give(pool->commons.owners[page / BLOCK_PAGES], page, count);
}

void pool_grow(Pool *pool, size_t bytes) {
    for (size_t grown = 0; grown < bytes; grown += POOL_BLOCK_BYTES)
        if (!blocks_add_free(&pool->blocks, pool->topology.current_node())) return;
}

// Returning gigabytes takes long, so it goes in steps between which others may have the lock.
void pool_trim(Pool *pool, size_t resident_bytes) {
    while (blocks_trim(&pool->blocks, resident_bytes / POOL_BLOCK_BYTES, TRIM_STEP_BLOCKS))
        sched_yield();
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
    size_t resident_bytes = blocks_resident_count(&pool->blocks) * POOL_BLOCK_BYTES;
    // The two are read at different moments.
    return (PoolStats){.budget_bytes = pool_budget(pool),
                       .resident_bytes = resident_bytes,
                       .used_bytes = MIN(used_bytes(pool), resident_bytes)};
}

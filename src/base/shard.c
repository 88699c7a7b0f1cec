// A buddy allocator. A request takes the next power of two and frees the unused tail at once, so a
// piece wastes less than a page.
#include "base/shard.h"

#include "base/short_lock.h"

#define NO_PAGE UINT32_MAX

void shard_init(Shard *shard, ShardCommons commons) {
    *shard = (Shard){.commons = commons};
    for (unsigned order = 0; order < BLOCK_ORDER; order++)
        shard->free_lists[order] = NO_PAGE;
    short_lock_init(&shard->lock);
}

void shard_destroy(Shard *shard) {
    assert(shard->used_pages == 0);
    pthread_mutex_destroy(&shard->lock);
}

static unsigned free_orders(const Shard *shard) {
    return atomic_load_explicit(&shard->free_orders, memory_order_relaxed);
}

// Only the lock's holder writes, so this and the next need no locked instruction.
static void set_first_piece(Shard *shard, unsigned order, uint32_t page) {
    shard->free_lists[order] = page;
    unsigned orders = (free_orders(shard) & ~(1U << order)) | (unsigned)(page != NO_PAGE) << order;
    atomic_store_explicit(&shard->free_orders, orders, memory_order_relaxed);
}

static void add_used_pages(Shard *shard, size_t change) {
    size_t pages = atomic_load_explicit(&shard->used_pages, memory_order_relaxed);
    atomic_store_explicit(&shard->used_pages, pages + change, memory_order_relaxed);
}

static void link_piece(Shard *shard, uint32_t page, unsigned order) {
    PageLink *links = shard->commons.links;
    uint32_t next = shard->free_lists[order];
    links[page] = (PageLink){
        .previous = NO_PAGE, .next = next, .order = (uint8_t)order, .starts_free_piece = true};
    if (next != NO_PAGE) links[next].previous = page;
    set_first_piece(shard, order, page);
}

static void unlink_piece(Shard *shard, uint32_t page) {
    PageLink *links = shard->commons.links, *link = &links[page];
    if (link->next != NO_PAGE) links[link->next].previous = link->previous;
    if (link->previous != NO_PAGE)
        links[link->previous].next = link->next;
    else
        set_first_piece(shard, link->order, link->next);
    link->starts_free_piece = false;
}

static void free_aligned_piece(Shard *shard, uint32_t page, unsigned order) {
    Blocks *blocks = shard->commons.blocks;
    bool is_hollow = blocks_is_hollow(blocks, page / BLOCK_PAGES);
    unsigned leaving_order = is_hollow ? blocks->system_page_order : BLOCK_ORDER;
    for (; order < leaving_order; order++) {
        uint32_t buddy = page ^ (1U << order);
        const PageLink *link = &shard->commons.links[buddy];
        if (!link->starts_free_piece || link->order != order) {
            link_piece(shard, page, order);
            return;
        }
        unlink_piece(shard, buddy);
        page = MIN(page, buddy);
    }
    if (is_hollow)
        blocks_hollow_out(blocks, page, (size_t)1 << order);
    else
        blocks_give(blocks, page / BLOCK_PAGES);
}

static void free_pages(Shard *shard, size_t page, size_t count) {
    while (count > 0) {
        unsigned alignment = (unsigned)__builtin_ctzll(page | BLOCK_PAGES);
        unsigned order = MIN(alignment, bit_width(count) - 1);
        free_aligned_piece(shard, (uint32_t)page, order);
        page += (size_t)1 << order;
        count -= (size_t)1 << order;
    }
}

// Hands out the first `count` of `taken` pages.
static void cut(Shard *shard, size_t page, size_t count, size_t taken) {
    free_pages(shard, page + count, taken - count);
    add_used_pages(shard, count);
}

// How many pages are free in the pieces that follow each other from `page`, until there are enough.
static size_t free_run(const Shard *shard, size_t page, size_t wanted) {
    const PageLink *links = shard->commons.links;
    size_t end = page, block_end = round_up(page + 1, BLOCK_PAGES);
    while (end - page < wanted && end < block_end && links[end].starts_free_piece)
        end += (size_t)1 << links[end].order;
    return end - page;
}

// Once a small piece has settled in the tail of a large one, what the large one leaves is no buddy.
// It still fits the next such piece, which would otherwise take fresh memory.
static bool take_run(Shard *shard, unsigned first_order, size_t count, size_t *page) {
    enum { MAX_TRIES = 8 };
    const PageLink *links = shard->commons.links;
    uint32_t first = shard->free_lists[first_order];
    for (unsigned tries = 0; first != NO_PAGE && tries < MAX_TRIES; tries++) {
        size_t taken = free_run(shard, first, count);
        if (taken < count) {
            first = links[first].next;
            continue;
        }
        for (uint32_t at = first; at < first + taken; at += 1U << links[at].order)
            unlink_piece(shard, at);
        *page = first;
        cut(shard, first, count, taken);
        return true;
    }
    return false;
}

static bool take_buddy(Shard *shard, unsigned order, size_t count, size_t *page) {
    unsigned fitting = free_orders(shard) >> order;
    if (!fitting) return false;
    order += (unsigned)__builtin_ctz(fitting);
    *page = shard->free_lists[order];
    unlink_piece(shard, (uint32_t)*page);
    cut(shard, *page, count, (size_t)1 << order);
    return true;
}

bool shard_take_piece(Shard *shard, size_t count, size_t *page) {
    unsigned inner_order = bit_width(count) - 1; // Of the largest piece that it would hold.
    if (count >= BLOCK_PAGES || free_orders(shard) >> inner_order == 0) return false;
    pthread_mutex_lock(&shard->lock);
    bool is_taken =
        take_buddy(shard, log2_up(count), count, page) || take_run(shard, inner_order, count, page);
    pthread_mutex_unlock(&shard->lock);
    return is_taken;
}

bool shard_take_blocks(Shard *shard, size_t count, unsigned node, size_t *page) {
    size_t first, block_count = divide_up(count, BLOCK_PAGES);
    pthread_mutex_lock(&shard->lock);
    bool is_taken = blocks_take(shard->commons.blocks, block_count, node, &first);
    if (is_taken) {
        for (size_t block = first; block < first + block_count; block++)
            shard->commons.owners[block] = shard;
        *page = first * BLOCK_PAGES;
        cut(shard, *page, count, block_count * BLOCK_PAGES);
    }
    pthread_mutex_unlock(&shard->lock);
    return is_taken;
}

void shard_give(Shard *shard, size_t page, size_t count) {
    pthread_mutex_lock(&shard->lock);
    add_used_pages(shard, -count);
    free_pages(shard, page, count);
    pthread_mutex_unlock(&shard->lock);
}

static bool hollow_a_block(Shard *shard) {
    Blocks *blocks = shard->commons.blocks;
    unsigned least_order = blocks->system_page_order;
    TRY(free_orders(shard) >> least_order);
    uint32_t block = shard->free_lists[bit_width(free_orders(shard)) - 1] / BLOCK_PAGES;
    TRY(blocks_allow_hollow(blocks, block));
    for (uint32_t page = block * BLOCK_PAGES; page < (block + 1) * BLOCK_PAGES; page++) {
        const PageLink *link = &shard->commons.links[page];
        if (!link->starts_free_piece || link->order < least_order) continue;
        unlink_piece(shard, page);
        blocks_hollow_out(blocks, page, (size_t)1 << link->order);
    }
    return true;
}

bool shard_hollow_a_block(Shard *shard) {
    pthread_mutex_lock(&shard->lock);
    bool is_done = hollow_a_block(shard);
    pthread_mutex_unlock(&shard->lock);
    return is_done;
}

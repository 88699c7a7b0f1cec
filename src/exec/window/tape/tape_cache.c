#include "exec/window/tape/tape_cache.h"

#include "base/hash.h"
#include "exec/allowance.h"

// Pages are small, since most misses are for one item. The fewest slots hold a page for each edge
// of a frame in each level of a wavelet matrix.
enum { PAGE_BYTES = 1024, MIN_SLOTS = 128 };

// A cache takes this part of its task's allowance, and this part of that if the store has no room.
enum { ALLOWANCE_DIVISOR = 4, CROWDED_DIVISOR = 8 };

typedef struct PageSlot {
    size_t number; // Of the page, counted from 1. It is 0 while the slot is empty.
    bool is_changed;
} PageSlot;

static bool make_slots(TapeCache *cache, Error *err) {
    const TapeStore *store = cache->tape.store;
    size_t bytes = operator_allowance(store->shared) / store->shared->max_tasks / ALLOWANCE_DIVISOR;
    if (!tape_store_has_room(store, bytes)) bytes /= CROWDED_DIVISOR;
    size_t page_count = divide_up(cache->tape.count * cache->tape.width, PAGE_BYTES);
    cache->slot_bits = MIN(bit_width(MAX(bytes / PAGE_BYTES, MIN_SLOTS)) - 1, log2_up(page_count));
    size_t count = (size_t)1 << cache->slot_bits;
    TRY(cache->pages = arena_buffer(cache->arena, count, PAGE_BYTES, err));
    cache->slots = arena_array(cache->arena, count, sizeof(PageSlot), err);
    return cache->slots != NULL;
}

static bool replace_page(const Tape *tape, PageSlot *slot, size_t number, uint8_t *page,
                         Error *err) {
    size_t page_items = PAGE_BYTES / tape->width;
    if (slot->is_changed) {
        size_t first = (slot->number - 1) * page_items;
        TRY(tape_write(tape, first, MIN(page_items, tape->count - first), page, err));
    }
    *slot = (PageSlot){.number = number};
    size_t first = (number - 1) * page_items;
    return tape_copy(tape, first, MIN(page_items, tape->count - first), page, err);
}

void *tape_cache_fetch(TapeCache *cache, size_t place, bool will_change, Error *err) {
    if (!cache->slots && !make_slots(cache, err)) return NULL;
    size_t byte = place * cache->tape.width;
    size_t page = byte / PAGE_BYTES;
    // Neighbouring pages never share a slot, and pages a fixed distance apart seldom do.
    size_t at = (page + (hash_word(page >> cache->slot_bits) >> 32)) &
                (((size_t)1 << cache->slot_bits) - 1);
    PageSlot *slot = &cache->slots[at];
    uint8_t *bytes = cache->pages + at * PAGE_BYTES;
    if (slot->number != page + 1 && !replace_page(&cache->tape, slot, page + 1, bytes, err))
        return NULL;
    slot->is_changed |= will_change;
    return bytes + byte % PAGE_BYTES;
}

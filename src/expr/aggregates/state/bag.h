// A bag is a state that keeps all the words that are added to it, in a chain of blocks from the
// heap. Blocks start small and double, so a small group takes little memory, nothing is ever
// copied, and merging only links two chains. A zeroed bag is empty.
#pragma once

#include "expr/aggregates/ops.h"

typedef struct Bag {
    union {
        struct BagBlock *newest;
        struct StoredItems *stored;
    };
    uint32_t used, capacity; // Of that block, in words.
} Bag;

typedef struct BagBlock {
    Bag older;
    uint64_t words[];
} BagBlock;

// Starts a block with room for at least one item.
MUST_USE bool bag_grow(Bag *bag, uint32_t item_words, Arena *heap, Error *err);

// Zeroed room for one item, or NULL. All items of a bag have the same size.
MUST_USE static inline uint64_t *bag_add(Bag *bag, uint32_t item_words, Arena *heap, Error *err) {
    if (UNLIKELY(bag->used == bag->capacity) && !bag_grow(bag, item_words, heap, err)) return NULL;
    uint64_t *item = bag->newest->words + bag->used;
    bag->used += item_words;
    return item;
}

MUST_USE bool bag_add_words(Bag *bag, const uint64_t *words, size_t count, Arena *heap, Error *err);

size_t bag_word_count(Bag bag);

// Copies all `count` words, the oldest first. `out` need not be aligned.
void bag_copy(Bag bag, size_t count, void *out);

// AggregateOps.merge for states that begin with a bag.
bool bag_merge(const AggregateCall *call, const AggregateInput *input, States from, Error *err);

enum { BAG_MAX_STRINGS = 3 };

typedef struct BagItem {
    uint32_t words;
    uint32_t strings[BAG_MAX_STRINGS], string_count; // The offset of each String.
    bool has_key;                                    // The first String is a sort key.
} BagItem;

// Moves the long text of one item into `heap`.
MUST_USE static inline bool bag_keep_text(const BagItem *shape, uint64_t *item, Arena *heap,
                                          Error *err) {
    for (uint32_t i = 0; i < shape->string_count; i++)
        TRY(string_keep((String *)(item + shape->strings[i]), heap, err));
    return true;
}

// These two serve AggregateOps.save and restore. The items make one block, and their text follows.
void bag_save(Bag bag, const BagItem *shape, Buffer *out);
void bag_restore(Bag *bag, const BagItem *shape, char *saved);

// Takes the newest item off the bag. NULL after the last.
static inline uint64_t *bag_take(Bag *bag, uint32_t item_words) {
    if (!bag->newest) return NULL;
    uint64_t *item = bag->newest->words + (bag->used -= item_words);
    if (bag->used == 0) *bag = bag->newest->older;
    return item;
}

// As bag_save for about `bytes` of the newest items, which it takes off the bag.
void bag_save_part(Bag *bag, const BagItem *shape, size_t bytes, Buffer *out);

// ---- Stored bags

// The items of a bag that has outgrown memory, in the order of their keys and then of their first
// words. Reading is quick where it moves on a little at a time.
typedef struct StoredItems {
    size_t count;
    // The item and its text last until the next call.
    bool (*get)(struct StoredItems *items, size_t index, const uint64_t **out, Error *err);
} StoredItems;

#define BAG_IS_STORED UINT32_MAX

// Such a bag can only be finished.
static inline Bag bag_of_stored(StoredItems *items) {
    return (Bag){.stored = items, .capacity = BAG_IS_STORED};
}

// NULL if the bag is in memory.
static inline StoredItems *bag_stored(Bag bag) {
    return bag.capacity == BAG_IS_STORED ? bag.stored : NULL;
}

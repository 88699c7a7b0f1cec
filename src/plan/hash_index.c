// A chained hash table of item numbers.
#include "plan/hash_index.h"

#include "base/hash.h"

enum { MIN_BUCKET_BITS = 3 };

static uint32_t *bucket_of(const HashIndex *index, uint64_t hash) {
    return &index->buckets[hash_word(hash ^ hash_process_seed) >> (64 - index->bucket_bits)];
}

static void link_item(HashIndex *index, uint32_t item) {
    uint32_t *bucket = bucket_of(index, index->links.items[item].hash);
    index->links.items[item].next = *bucket;
    *bucket = item;
}

static bool grow(HashIndex *index, Arena *arena, Error *err) {
    unsigned bits = MAX(MIN_BUCKET_BITS, index->bucket_bits + 1);
    size_t count = (size_t)1 << bits;
    uint32_t *buckets = arena_array(arena, count, sizeof *buckets, err);
    TRY(buckets);
    for (size_t i = 0; i < count; i++)
        buckets[i] = NO_ITEM;
    index->buckets = buckets;
    index->bucket_bits = bits;
    for (uint32_t item = 0; item < index->links.count; item++)
        link_item(index, item);
    return true;
}

bool hash_index_add(HashIndex *index, uint64_t hash, Arena *arena, Error *err) {
    if (!index->buckets || index->links.count >= (size_t)1 << index->bucket_bits)
        TRY(grow(index, arena, err));
    TRY(ARRAY_PUSH(arena, &index->links, (HashLink){.hash = hash}, err));
    link_item(index, index->links.count - 1);
    return true;
}

static uint32_t skip_to_hash(const HashIndex *index, uint32_t item, uint64_t hash) {
    while (item != NO_ITEM && index->links.items[item].hash != hash)
        item = index->links.items[item].next;
    return item;
}

uint32_t hash_index_first(const HashIndex *index, uint64_t hash) {
    return index->buckets ? skip_to_hash(index, *bucket_of(index, hash), hash) : NO_ITEM;
}

uint32_t hash_index_next(const HashIndex *index, uint32_t item) {
    const HashLink *link = &index->links.items[item];
    return skip_to_hash(index, link->next, link->hash);
}

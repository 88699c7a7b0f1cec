// Finds the items of an array by their hashes, so that planning stays linear in the query's size.
// Items are numbered from 0 in the order added. A zeroed index is empty.
//
//     for (uint32_t i = hash_index_first(index, hash); i != NO_ITEM; i = hash_index_next(index, i))
#pragma once

#include "base/array.h"

#define NO_ITEM UINT32_MAX

typedef struct HashLink {
    uint64_t hash;
    uint32_t next;
} HashLink;

typedef struct HashIndex {
    ARRAY(HashLink) links;
    uint32_t *buckets;
    unsigned bucket_bits;
} HashIndex;

MUST_USE bool hash_index_add(HashIndex *index, uint64_t hash, Arena *arena, Error *err);

// The items with one hash, newest first.
uint32_t hash_index_first(const HashIndex *index, uint64_t hash);
uint32_t hash_index_next(const HashIndex *index, uint32_t item);

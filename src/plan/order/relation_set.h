// A set of a region's relations, by number.
#pragma once

#include "base/bitmap.h"

// A larger tree of joins is ordered as several regions.
enum { MAX_RELATIONS = 1024, RELATION_SET_WORDS = MAX_RELATIONS / 64 };

typedef struct RelationSet {
    uint64_t words[RELATION_SET_WORDS];
} RelationSet;

static inline bool set_has(const RelationSet *set, uint32_t relation) {
    return bitmap_get(set->words, relation);
}

static inline void set_add(RelationSet *set, uint32_t relation) {
    bitmap_set(set->words, relation);
}

static inline void set_add_all(RelationSet *set, const RelationSet *more) {
    for (size_t i = 0; i < RELATION_SET_WORDS; i++)
        set->words[i] |= more->words[i];
}

static inline bool set_overlaps(const RelationSet *a, const RelationSet *b) {
    uint64_t common = 0;
    for (size_t i = 0; i < RELATION_SET_WORDS; i++)
        common |= a->words[i] & b->words[i];
    return common != 0;
}

static inline bool set_within(const RelationSet *part, const RelationSet *whole) {
    uint64_t outside = 0;
    for (size_t i = 0; i < RELATION_SET_WORDS; i++)
        outside |= part->words[i] & ~whole->words[i];
    return outside == 0;
}

// The lowest member that is at least `from`, or MAX_RELATIONS.
static inline uint32_t set_next(const RelationSet *set, uint32_t from) {
    for (; from < MAX_RELATIONS; from = (from / 64 + 1) * 64) {
        uint64_t rest = set->words[from / 64] >> (from % 64);
        if (rest) return from + (uint32_t)__builtin_ctzll(rest);
    }
    return MAX_RELATIONS;
}

#define FOR_EACH_RELATION(relation, set)                                                           \
    for (uint32_t relation = set_next(set, 0); (relation) < MAX_RELATIONS;                         \
         (relation) = set_next(set, (relation) + 1))

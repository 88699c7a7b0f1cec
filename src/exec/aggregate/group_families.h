// A family is the groups that agree in their first few keys. Its size is what a grouping above
// counts, as for count(DISTINCT).
// Threads: any.
#pragma once

#include "exec/aggregate/group_table.h"

typedef struct GroupFamilies {
    RowLayout keys;
    const RowLayout *group_keys;
} GroupFamilies;

// Leaves `*out` NULL if the first `key_count` keys cannot be read back from a group.
MUST_USE bool group_families_new(const RowLayout *group_keys, uint32_t key_count, Arena *arena,
                                 const GroupFamilies **out, Error *err);

// The hashed keys of the rows' families.
MUST_USE bool group_families_hash(const GroupFamilies *families, const Vector *keys, uint32_t count,
                                  Arena *scratch, const uint64_t **out, Error *err);

// Replaces each of `groups` by its family's hash. The first group of each family gets its size, and
// the others zero.
MUST_USE bool group_families_measure(const GroupFamilies *families, RowSpan *groups, Arena *scratch,
                                     uint64_t **sizes, Error *err);

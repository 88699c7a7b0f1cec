// Moves to disk the rows that a few groups' states have kept, as for a median, a mode or an ordered
// aggregate. They are written as sorted runs and merged in the end, so each function can make its
// result by reading them in order or by their places.
// Ownership: `arena`, which must outlive the finished states. Threads: one at a time.
#pragma once

#include "exec/aggregate/aggregate_set.h"
#include "exec/operator.h"

typedef struct StoredBags {
    const AggregateSet *set;
    Arena *arena;
    ARRAY(struct BagStore *) stores; // By group and then by member. NULL where none is needed.
} StoredBags;

static inline StoredBags stored_bags_new(const AggregateSet *set, Arena *arena) {
    return (StoredBags){.set = set, .arena = arena};
}

static inline bool stored_bags_are_used(const StoredBags *bags) {
    return bags->stores.count > 0;
}

// Empties the bags of `count` groups that can be stored, after which their heap can be released.
// Resets the op's scratch.
MUST_USE bool stored_bags_add(StoredBags *bags, States states, uint32_t count, const Op *op,
                              Error *err);

// Takes over what `other` has stored for the same groups. It must stay as it is.
MUST_USE bool stored_bags_adopt(StoredBags *bags, const StoredBags *other, Error *err);

// Puts all that was stored in the place of the states' bags, which are empty.
MUST_USE bool stored_bags_finish(StoredBags *bags, States states, const Op *op, Error *err);

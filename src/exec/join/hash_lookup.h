// Finds a batch of probe keys in a hash join's table. A dictionary or a run of keys is looked up
// once for each value.
// Ownership: `arena`. Threads: one task at a time.
#pragma once

#include "exec/join/hash_table.h"

typedef struct HashLookup {
    const Join *join;
    const HashTable *table;

    // What each value of the last dictionary matches, once enough of its rows have come.
    uint64_t dictionary_id, dictionary_rows;
    bool knows_dictionary;
    Region dictionary_entries;
} HashLookup;

// `lookup` must stay where it is.
MUST_USE bool hash_lookup_init(HashLookup *lookup, const Join *join, Arena *arena, Error *err);

// Gives each row's entry in the table, or NO_MATCH.
MUST_USE bool hash_lookup(HashLookup *lookup, Batch keys, Arena *scratch, uint32_t *entries,
                          Error *err);

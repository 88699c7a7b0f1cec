// The rows that divide a sort's ranges. A row finds its range by its first digit, and looks at a
// later digit only among the splitters that tie with it so far.
// Threads: any, once they are built.
#pragma once

#include "exec/sort/order.h"

enum { SPLITTER_DIGITS = 8 };

typedef struct Splitter {
    uint64_t *row;
    bool ends_partition; // It counts as coming after every row of its window partition.
} Splitter;

// Splitter i is the last that belongs to range i.
typedef struct Splitters {
    const Order *order;
    unsigned bits; // There are 2^bits ranges.
    Splitter *items;
    uint64_t *digits[SPLITTER_DIGITS];
    // The first splitter after each that differs from it in this digit or an earlier one.
    uint32_t *tie_ends[SPLITTER_DIGITS];
} Splitters;

// Picks from a sorted sample, and copies the first `key_words` of each row that it picks.
MUST_USE bool splitters_init(Splitters *splitters, const Order *order, unsigned bits,
                             const SortEntry *sample, size_t sample_count, size_t key_words,
                             Arena *arena, Error *err);

// Makes the splitters independent of the sample's text.
MUST_USE bool splitters_keep_text(Splitters *splitters, KeyShape key, Arena *arena, Error *err);

// Writes each row's range to the high bits of its first word.
void splitters_route(const Splitters *splitters, uint64_t *rows, size_t row_words, size_t count);

// Whether some rows, at least one, all belong to the same range. Clears the bits that routing sets.
bool splitters_find_only_range(const Splitters *splitters, uint64_t *rows, size_t row_words,
                               size_t count, size_t *range);

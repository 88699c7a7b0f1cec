// The order of a sort's rows. A row starts with its sequence number, which breaks ties, and its key
// in a ROW_ORDER layout follows. The order is a list of steps, and each step gives one or more
// 64-bit digits, so rows are radix-sorted by one digit and only the ties look at the next.
// Threads: any, once it is built.
#pragma once

#include "exec/rows/convert.h"
#include "kernel/sort.h"

// The bits above these say which partition a row goes to.
#define SEQUENCE_MASK (((uint64_t)1 << 52) - 1)

enum { SORT_KEY_OFFSET = 1 };

typedef struct OrderStep {
    uint32_t column; // In the key's PackedColumns.
    uint32_t offset; // In the row, in words.
    bool is_string, descending;
} OrderStep;

typedef struct Order {
    ARRAY(OrderStep) steps; // The last is the sequence number.
    // A window's partition is told by this many of the first steps. If the last of those is a word,
    // only the masked bits belong to the partition.
    uint32_t partition_steps;
    uint64_t partition_mask;
} Order;

// One digit of the order.
typedef struct OrderPlace {
    uint32_t step;
    uint32_t text_offset;
} OrderPlace;

// A string's digit is seven bytes of it, and then how many are left, which tells "a" from "a\0".
enum { DIGIT_TEXT_BYTES = 7, MORE_TEXT = 8 };

static inline uint64_t order_text_digit(const String *string, size_t offset) {
    size_t left = string->length - offset;
    uint64_t bytes;
    // Each load stays within the text, or within the zeros that pad a short one.
    if (string_is_inline(string))
        bytes = offset == 0 ? load_u64(string->inline_text) : string->words[1] >> 24;
    else if (left >= sizeof bytes)
        bytes = load_u64(string->pointer + offset);
    else
        bytes = load_u64(string->pointer + string->length - sizeof bytes) >> (64 - 8 * left);
    return (__builtin_bswap64(bytes) & ~(uint64_t)0xFF) | MIN(left, MORE_TEXT);
}

static inline uint64_t order_digit(const OrderStep *step, size_t text_offset, const uint64_t *row) {
    if (!step->is_string) return step->offset == 0 ? row[0] & SEQUENCE_MASK : row[step->offset];
    uint64_t digit = order_text_digit((const String *)(row + step->offset), text_offset);
    return step->descending ? ~digit : digit;
}

// Where rows that tie with `digit` are told apart.
static inline OrderPlace order_next_place(const Order *order, OrderPlace place, uint64_t digit) {
    const OrderStep *step = &order->steps.items[place.step];
    if (step->is_string && (uint8_t)(step->descending ? ~digit : digit) == MORE_TEXT)
        return (OrderPlace){place.step, place.text_offset + DIGIT_TEXT_BYTES};
    return (OrderPlace){place.step + 1, 0};
}

MUST_USE bool order_init(Order *order, const RowLayout *key, Arena *arena, Error *err);

// Makes the first `field_count` of the key's fields a window's PARTITION BY.
void order_set_partition(Order *order, const RowLayout *key, uint32_t field_count);

// Sorts entries whose rows are set. `spare` has room for as many.
void order_sort(const Order *order, SortEntry *entries, SortEntry *spare, size_t count);

// Compares two rows by the first `step_count` steps.
int order_compare(const Order *order, uint32_t step_count, const uint64_t *a, const uint64_t *b);

// How many of the sorted `splitters` come before `row`. There are 2^bits - 1 of them, each with
// its first digit.
size_t order_rank(const Order *order, const SortEntry *splitters, unsigned bits,
                  const uint64_t *row);

static inline uint64_t order_first_digit(const Order *order, const uint64_t *row) {
    return order_digit(&order->steps.items[0], 0, row);
}

// Hashes the partition of each key.
void order_hash_partitions(const Order *order, PackedColumns keys, uint64_t *hashes);
uint64_t order_hash_partition(const Order *order, const uint64_t *row);

// How a row differs from the one before it. A new partition starts a new group of peers too.
enum { NEW_PEERS = 1, NEW_PARTITION = 2 };

uint8_t order_change(const Order *order, const uint64_t *a, const uint64_t *b);

// The same for each of some adjacent rows. The first counts as a new partition.
void order_mark_changes(const Order *order, RowSpan rows, uint8_t *changes);

// Lists, rising, the keys that come before their own row of `limits`, or tie with it if
// `with_ties`, or are not of its partition. Key i has limits[i * limit_stride].
MUST_USE bool order_select_before(const Order *order, PackedColumns keys,
                                  const uint64_t *const *limits, size_t limit_stride,
                                  bool with_ties, Arena *scratch, uint32_t **selection,
                                  uint32_t *count, Error *err);

#include "kernel/group.h"

#include "kernel/specialize.h"

// A partition's keys come from memory in short chunks, where the hardware is slow to follow.
enum { KEY_PREFETCH_WORDS = 256, SLOT_PREFETCH_KEYS = 16 };

// The keys to look up, and where the answers go.
typedef struct Lookup {
    const uint64_t *keys;
    size_t stride, count;
    uint32_t *groups, *misses;
    size_t miss_count;
} Lookup;

// Calls `loop(shape, narrow, table, lookup)` with the first two as constants.
#define WITH_TABLE_FORM(shape, loop, table, lookup)                                                \
    if ((table)->narrow) {                                                                         \
        WITH_KEY_SHAPE(shape, loop, true, table, lookup)                                           \
    } else {                                                                                       \
        WITH_KEY_SHAPE(shape, loop, false, table, lookup)                                          \
    }

static inline ALWAYS_INLINE size_t get_slot(bool narrow, const void *slots, size_t at) {
    return narrow ? ((const uint16_t *)slots)[at] : ((const uint32_t *)slots)[at];
}

static inline ALWAYS_INLINE void set_slot(bool narrow, void *slots, size_t at, size_t slot) {
    if (narrow)
        ((uint16_t *)slots)[at] = (uint16_t)slot;
    else
        ((uint32_t *)slots)[at] = (uint32_t)slot;
}

static inline ALWAYS_INLINE size_t home_of(const GroupSlots *table, const uint64_t *key) {
    return (key[0] >> table->shift) & table->mask;
}

static inline ALWAYS_INLINE void find_loop(bool narrow, const GroupSlots *shared,
                                           Lookup *shared_lookup) {
    // Local copies, which the compiler knows that no store changes.
    const GroupSlots table = *shared;
    const Lookup lookup = *shared_lookup;
    const uint64_t *key = lookup.keys;
    for (size_t i = 0; i < lookup.count; i++, key += lookup.stride) {
        __builtin_prefetch(key + lookup.count * lookup.stride);
        lookup.groups[i] = (uint32_t)get_slot(narrow, table.slots, home_of(&table, key)) - 1;
    }
}

static inline ALWAYS_INLINE void claim_loop(KeyShape shape, bool narrow, GroupSlots *shared,
                                            Lookup *shared_lookup) {
    const GroupSlots table = *shared;
    const Lookup lookup = *shared_lookup;
    size_t group_count = table.group_count;
    const uint64_t *key = lookup.keys;
    for (size_t i = 0; i < lookup.count; i++, key += lookup.stride) {
        __builtin_prefetch(key + KEY_PREFETCH_WORDS);
        if (i + SLOT_PREFETCH_KEYS < lookup.count) {
            size_t later = home_of(&table, key + SLOT_PREFETCH_KEYS * lookup.stride);
            __builtin_prefetch((const uint16_t *)table.slots + (narrow ? later : 2 * later));
        }
        size_t home = home_of(&table, key);
        size_t slot = get_slot(narrow, table.slots, home);
        // The key goes to the next free row in any case, and stays there if it is new.
        copy_words(table.rows + group_count * table.row_words, key, key_words(shape));
        size_t is_new = slot == 0;
        group_count += is_new;
        slot |= group_count & -is_new;
        set_slot(narrow, table.slots, home, slot);
        lookup.groups[i] = (uint32_t)slot - 1;
    }
    shared->group_count = (uint32_t)group_count;
}

// The same as keys_equal where it says yes. It says no for equal text at different addresses.
static inline ALWAYS_INLINE bool bits_equal(KeyShape shape, const uint64_t *a, const uint64_t *b) {
    uint64_t difference = 0;
    for (size_t word = 0; word < key_words(shape); word++)
        difference |= a[word] ^ b[word];
    return difference == 0;
}

static inline ALWAYS_INLINE const uint64_t *row_found(const GroupSlots *table, const Lookup *lookup,
                                                      size_t key) {
    ptrdiff_t group = (int32_t)lookup->groups[key]; // -1 for an empty slot.
    return table->rows + group * (ptrdiff_t)table->row_words;
}

// Lists the keys that are not those of the groups that their home slots gave. Text is read only for
// those whose bits differ.
static inline ALWAYS_INLINE void check_loop(KeyShape shape, const GroupSlots *shared,
                                            Lookup *shared_lookup) {
    const GroupSlots table = *shared;
    const Lookup lookup = *shared_lookup;
    size_t miss_count = 0;
    for (size_t i = 0; i < lookup.count; i++) {
        bool equal =
            bits_equal(shape, row_found(&table, &lookup, i), lookup.keys + i * lookup.stride);
        lookup.misses[miss_count] = (uint32_t)i;
        miss_count += (size_t)!equal | (lookup.groups[i] >> 31);
    }
    shared_lookup->miss_count = miss_count;
    if (shape.strings == 0) return;

    for (size_t i = 0; i < miss_count; i++) {
        prefetch_key_text(shape, row_found(&table, &lookup, lookup.misses[i]));
        prefetch_key_text(shape, lookup.keys + lookup.misses[i] * lookup.stride);
    }
    size_t still_missed = 0;
    for (size_t i = 0; i < miss_count; i++) {
        uint32_t key = lookup.misses[i];
        bool equal =
            keys_equal(shape, row_found(&table, &lookup, key), lookup.keys + key * lookup.stride);
        lookup.misses[still_missed] = key;
        still_missed += (size_t)!equal | (lookup.groups[key] >> 31);
    }
    shared_lookup->miss_count = still_missed;
}

static NO_INLINE size_t check(const GroupSlots *table, KeyShape shape, Lookup *lookup) {
    WITH_KEY_SHAPE(shape, check_loop, table, lookup)
    return lookup->miss_count;
}

static size_t find(const GroupSlots *table, KeyShape shape, const uint64_t *keys, size_t stride,
                   size_t count, uint32_t *groups, uint32_t *misses) {
    Lookup lookup = {keys, stride, count, groups, misses, 0};
    if (table->narrow)
        find_loop(true, table, &lookup);
    else
        find_loop(false, table, &lookup);
    return check(table, shape, &lookup);
}

static size_t claim(GroupSlots *table, KeyShape shape, const uint64_t *keys, size_t stride,
                    size_t count, uint32_t *groups, uint32_t *misses) {
    Lookup lookup = {keys, stride, count, groups, misses, 0};
    WITH_TABLE_FORM(shape, claim_loop, table, &lookup)
    return check(table, shape, &lookup);
}

static inline ALWAYS_INLINE uint32_t find_or_add(KeyShape shape, bool narrow, GroupSlots *table,
                                                 const uint64_t *key) {
    for (size_t at = home_of(table, key);; at = (at + 1) & table->mask) {
        size_t slot = get_slot(narrow, table->slots, at);
        if (slot == 0) {
            uint32_t group = table->group_count++;
            copy_words(table->rows + group * table->row_words, key, key_words(shape));
            set_slot(narrow, table->slots, at, group + 1);
            return group;
        }
        if (keys_equal(shape, table->rows + (slot - 1) * table->row_words, key))
            return (uint32_t)slot - 1;
    }
}

static inline ALWAYS_INLINE void add_loop(KeyShape shape, bool narrow, GroupSlots *shared,
                                          const Lookup *shared_lookup) {
    GroupSlots table = *shared;
    const Lookup lookup = *shared_lookup;
    for (size_t i = 0; i < lookup.miss_count; i++) {
        size_t row = lookup.misses[i];
        lookup.groups[row] = find_or_add(shape, narrow, &table, lookup.keys + row * lookup.stride);
    }
    shared->group_count = table.group_count;
}

static void add(GroupSlots *table, KeyShape shape, const uint64_t *keys, size_t stride,
                const uint32_t *misses, size_t miss_count, uint32_t *groups) {
    Lookup lookup = {keys, stride, 0, groups, (uint32_t *)misses, miss_count};
    WITH_TABLE_FORM(shape, add_loop, table, &lookup)
}

static void reenter(const GroupSlots *shared, size_t first, size_t end) {
    const GroupSlots table = *shared;
    for (size_t group = first; group < end; group++) {
        size_t at = home_of(&table, table.rows + group * table.row_words);
        while (get_slot(table.narrow, table.slots, at) != 0)
            at = (at + 1) & table.mask;
        set_slot(table.narrow, table.slots, at, group + 1);
    }
}

static inline ALWAYS_INLINE void add_codes_loop(Storage storage, const void *restrict values,
                                                size_t count, uint32_t base, uint32_t weight,
                                                uint32_t *restrict codes) {
    for (size_t i = 0; i < count; i++)
        codes[i] += ((uint32_t)storage_load_integer(storage, values, i) - base) * weight;
}

static void add_codes(Storage storage, const void *values, size_t count, uint32_t base,
                      uint32_t weight, uint32_t *codes) {
    WITH_INTEGER_STORAGE(storage, add_codes_loop, values, count, base, weight, codes)
}

static size_t find_codes(const uint32_t *restrict slots, const uint32_t *restrict codes,
                         size_t count, uint32_t *restrict groups, uint32_t *restrict misses) {
    // A miss wraps to the largest number. Most batches have none, and skip the listing.
    uint32_t highest = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        groups[i] = slots[codes[i]] - 1;
    for (size_t i = 0; i < count; i++)
        highest = MAX(highest, groups[i]);
    if (highest != UINT32_MAX) return 0;

    size_t missed = 0;
    for (size_t i = 0; i < count; i++) {
        misses[missed] = (uint32_t)i;
        missed += groups[i] == UINT32_MAX;
    }
    return missed;
}

static size_t pass_gate(uint64_t *restrict tallies, const uint64_t *restrict keys, size_t stride,
                        const uint64_t *restrict weights, size_t count, uint32_t *restrict passed) {
    // Noting the outcomes first keeps the list's stores from waiting on each tally's cache miss.
    for (size_t i = 0; i < count; i++) {
        uint64_t *tally = &tallies[gate_bucket(keys[i * stride])];
        uint64_t is_open = *tally / GATE_OPEN;
        *tally += (weights ? weights[i] : 1) & (is_open - 1);
        passed[i] = (uint32_t)is_open;
    }
    size_t passed_count = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t is_open = passed[i];
        passed[passed_count] = (uint32_t)i;
        passed_count += is_open;
    }
    return passed_count;
}

static inline ALWAYS_INLINE uint8_t *count_of(RowTallies tallies, const uint64_t *row) {
    return &tallies.counts[(row[0] >> 32) & tallies.mask];
}

static void tally_rows(RowTallies tallies, const uint64_t *restrict rows, size_t stride,
                       const uint64_t *restrict weights, size_t count) {
    for (size_t i = 0; i < count; i++, rows += stride) {
        __builtin_prefetch(rows + KEY_PREFETCH_WORDS);
        uint8_t *tally = count_of(tallies, rows);
        *tally = (uint8_t)MIN(*tally + (weights ? weights[i] : 1), UINT8_MAX);
    }
}

static size_t screen_rows(RowTallies tallies, const uint64_t *restrict rows, size_t stride,
                          size_t count, uint8_t needed, uint32_t *restrict passed) {
    size_t passed_count = 0;
    for (size_t i = 0; i < count; i++, rows += stride) {
        passed[passed_count] = (uint32_t)i;
        passed_count += *count_of(tallies, rows) >= needed;
    }
    return passed_count;
}

const GroupKernels PER_CPU(group_kernels) = {.find = find,
                                             .claim = claim,
                                             .add = add,
                                             .reenter = reenter,
                                             .add_codes = add_codes,
                                             .find_codes = find_codes,
                                             .pass_gate = pass_gate,
                                             .tally_rows = tally_rows,
                                             .screen_rows = screen_rows};

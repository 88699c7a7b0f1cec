#include "parquet/nested/map_entries.h"

#include "parquet/bytes.h"
#include "vector/order_key.h"

// The keys of all maps so far, by hash. A slot that names an earlier map's key counts as free, so
// nothing is cleared between maps.
typedef struct KeySet {
    const uint8_t *keys;
    size_t width;
    bool are_strings;
    uint32_t *slots; // One more than an entry's position.
    unsigned bits;
} KeySet;

static uint64_t key_hash(const KeySet *set, uint32_t entry) {
    const void *key = set->keys + entry * set->width;
    if (set->are_strings) return string_hash(key, hash_process_seed);
    uint64_t word = load_u64(key) << (64 - 8 * MIN(set->width, sizeof word));
    uint64_t high = set->width > sizeof word ? load_u64((const char *)key + 8) : 0;
    return hash_word(word ^ hash_word(high ^ hash_process_seed));
}

static bool keys_equal(const KeySet *set, uint32_t a, uint32_t b) {
    const void *left = set->keys + a * set->width;
    const void *right = set->keys + b * set->width;
    return set->are_strings ? string_equal(left, right) : memcmp(left, right, set->width) == 0;
}

// Gives the slot that holds the entry's key, or else the one that is to.
static uint32_t *find_slot(const KeySet *set, uint32_t map_start, uint32_t entry) {
    size_t at = key_hash(set, entry) >> (64 - set->bits);
    while (set->slots[at] > map_start && !keys_equal(set, set->slots[at] - 1, entry))
        at = (at + 1) & (((size_t)1 << set->bits) - 1);
    return &set->slots[at];
}

static bool key_set_init(KeySet *set, Vector keys, uint32_t longest, Arena *scratch, Error *err) {
    enum { SLOTS_PER_KEY = 4, MIN_SLOTS = 256 };
    if (keys.validity) return DAMAGED(err, "a map has a NULL key");
    bool has_several_spellings = type_needs_order_key(keys.type) || type_is_float(keys.type);
    if (has_several_spellings && type_is_comparable(keys.type))
        TRY(order_keys(&keys, keys.value_count, scratch, &keys, err));
    *set = (KeySet){.keys = keys.values,
                    .width = type_width(keys.type),
                    .are_strings = type_storage(keys.type) == STORAGE_STRING,
                    .bits = log2_up(MAX((uint64_t)longest * SLOTS_PER_KEY, MIN_SLOTS))};
    set->slots = arena_array(scratch, (size_t)1 << set->bits, sizeof *set->slots, err);
    return set->slots != NULL;
}

// Entries are never empty, so an empty one can mark one that was dropped.
static void close_gaps(String *entries, uint32_t *offsets, uint32_t map_count) {
    uint32_t kept = offsets[0];
    for (uint32_t map = 0, entry = kept; map < map_count; map++) {
        for (; entry < offsets[map + 1]; entry++)
            if (entries[entry].length > 0) entries[kept++] = entries[entry];
        offsets[map + 1] = kept;
    }
}

bool map_entries_settle(Vector keys, String *entries, uint32_t *offsets, uint32_t map_count,
                        Arena *scratch, Error *err) {
    uint32_t longest = 0;
    for (uint32_t map = 0; map < map_count; map++)
        longest = MAX(longest, offsets[map + 1] - offsets[map]);
    if (longest == 0) return true;
    KeySet set;
    TRY(key_set_init(&set, keys, longest, scratch, err));

    bool has_gaps = false;
    for (uint32_t map = 0; map < map_count; map++) {
        for (uint32_t entry = offsets[map]; entry < offsets[map + 1]; entry++) {
            uint32_t *slot = find_slot(&set, offsets[map], entry);
            if (*slot <= offsets[map]) {
                *slot = entry + 1;
                continue;
            }
            entries[*slot - 1] = entries[entry];
            entries[entry].length = 0;
            has_gaps = true;
        }
    }
    if (has_gaps) close_gaps(entries, offsets, map_count);
    return true;
}

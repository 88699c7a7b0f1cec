#include "kernel/join.h"

#include "kernel/specialize.h"

// Far enough ahead that a miss to memory has been served when its row's turn comes.
enum { PREFETCH_ROWS = 32 };

static inline uint32_t tag_of(const Directory *directory, uint64_t hash) {
    return 1U << ((hash >> 24) & (directory->tag_bits - 1));
}

static void count_slots(const Directory *shared, const uint64_t *rows, size_t count) {
    // A local copy, which the compiler knows that no store changes.
    const Directory directory = *shared;
    for (size_t i = 0; i < count; i++)
        directory.entries[rows[i * directory.row_words] >> directory.shift]++;
}

static inline ALWAYS_INLINE void place_loop(size_t row_words, const Directory *shared,
                                            const uint64_t *rows, size_t count) {
    const Directory directory = *shared;
    for (size_t i = 0; i < count; i++) {
        const uint64_t *row = rows + i * row_words;
        size_t place = directory.entries[row[0] >> directory.shift]++;
        copy_words(directory.rows + place * row_words, row, row_words);
    }
}

static void place_rows(const Directory *directory, const uint64_t *rows, size_t count) {
    WITH_SMALL_COUNT(directory->row_words, place_loop, directory, rows, count)
}

static void swap_rows(uint64_t *a, uint64_t *b, size_t words) {
    for (size_t i = 0; i < words; i++) {
        uint64_t word = a[i];
        a[i] = b[i];
        b[i] = word;
    }
}

// Takes one pass over the slot for each key in it, so a key with many rows costs only their number.
// Returns how many rows repeat a key.
static size_t gather_equal_keys(const Directory *directory, KeyShape shape, size_t first,
                                size_t end) {
    size_t words = directory->row_words;
    size_t repeats = 0;
    while (first < end) {
        const uint64_t *key = directory->rows + first * words;
        size_t run_end = first + 1;
        for (size_t row = run_end; row < end; row++) {
            uint64_t *other = directory->rows + row * words;
            if (!keys_equal(shape, key, other)) continue;
            if (row != run_end) swap_rows(other, directory->rows + run_end * words, words);
            run_end++;
        }
        directory->run_lengths[first] = (uint32_t)(run_end - first);
        repeats += run_end - first - 1;
        first = run_end;
    }
    return repeats;
}

static size_t link_rows(const Directory *shared, KeyShape shape, size_t first, size_t end) {
    const Directory directory = *shared;
    size_t key_count = end - first;
    size_t slot_start = first;
    uint32_t tags = 0;
    bool tag_repeats = false; // Only then can the slot hold equal keys.
    for (size_t row = first; row < end; row++) {
        uint64_t hash = directory.rows[row * directory.row_words];
        uint32_t tag = tag_of(&directory, hash);
        tag_repeats |= (tags & tag) != 0;
        tags |= tag;
        directory.run_lengths[row] = 1;
        directory.entries[hash >> directory.shift] =
            (uint32_t)slot_start << directory.tag_bits | tags;

        uint64_t next = row + 1 < end ? directory.rows[(row + 1) * directory.row_words] : ~hash;
        bool slot_ends = (next ^ hash) >> directory.shift != 0;
        if (UNLIKELY(tag_repeats & slot_ends)) {
            key_count -= gather_equal_keys(&directory, shape, slot_start, row + 1);
            tag_repeats = false;
        }
        // Without a branch, since slots end at random.
        size_t stays = (size_t)slot_ends - 1;
        slot_start = (slot_start & stays) | ((row + 1) & ~stays);
        tags &= (uint32_t)stays;
    }
    return key_count;
}

typedef struct Probing {
    const uint64_t *keys;
    uint32_t *firsts;
    uint32_t *pending; // The keys whose `firsts` is a row that has yet to be compared.
    size_t count;
} Probing;

static inline ALWAYS_INLINE size_t read_entries(const Directory *shared, size_t key_stride,
                                                Probing probing, bool prefetch) {
    const Directory directory = *shared;
    size_t pending_count = 0;
    for (size_t i = 0; prefetch && i < MIN(PREFETCH_ROWS, probing.count); i++)
        __builtin_prefetch(directory.entries + (probing.keys[i * key_stride] >> directory.shift));
    for (size_t i = 0; i < probing.count; i++) {
        if (prefetch && i + PREFETCH_ROWS < probing.count) {
            uint64_t later = probing.keys[(i + PREFETCH_ROWS) * key_stride];
            __builtin_prefetch(directory.entries + (later >> directory.shift));
        }
        uint64_t hash = probing.keys[i * key_stride];
        uint32_t entry = directory.entries[hash >> directory.shift];
        uint32_t tagged = (entry >> ((hash >> 24) & (directory.tag_bits - 1))) & 1;
        probing.firsts[i] = entry >> directory.tag_bits | (tagged - 1);
        probing.pending[pending_count] = (uint32_t)i;
        pending_count += tagged;
    }
    return pending_count;
}

// Asks for a pending key's row, and for the text of the row that was asked for before that.
static inline ALWAYS_INLINE void prefetch_ahead(KeyShape shape, const Directory *directory,
                                                const Probing *probing, size_t at) {
    if (at < probing->count) {
        size_t row = probing->firsts[probing->pending[at]];
        const uint64_t *words = directory->rows + row * directory->row_words;
        __builtin_prefetch(words);
        if (key_words(shape) > 2) __builtin_prefetch(words + key_words(shape) - 1);
    }
    size_t earlier = at - PREFETCH_ROWS / 2;
    if (shape.strings > 0 && earlier < probing->count) {
        size_t row = probing->firsts[probing->pending[earlier]];
        prefetch_key_text(shape, directory->rows + row * directory->row_words);
    }
}

// Compares each pending key with its row, and leaves pending those that differ.
static inline ALWAYS_INLINE size_t compare_rows(KeyShape shape, const Directory *shared,
                                                Probing probing, bool prefetch) {
    const Directory directory = *shared;
    for (size_t i = 0; prefetch && i < PREFETCH_ROWS; i++)
        prefetch_ahead(shape, &directory, &probing, i);
    size_t pending_count = 0;
    for (size_t i = 0; i < probing.count; i++) {
        if (prefetch) prefetch_ahead(shape, &directory, &probing, i + PREFETCH_ROWS);
        size_t key = probing.pending[i];
        const uint64_t *row = directory.rows + probing.firsts[key] * directory.row_words;
        probing.pending[pending_count] = (uint32_t)key;
        pending_count += !keys_equal(shape, row, probing.keys + key * key_words(shape));
    }
    return pending_count;
}

// Moves each pending key on to the next key of its slot, or gives it up if its row was beyond that.
static inline size_t advance_rows(const Directory *shared, size_t key_stride, Probing probing) {
    const Directory directory = *shared;
    size_t pending_count = 0;
    for (size_t i = 0; i < probing.count; i++) {
        size_t key = probing.pending[i];
        uint32_t row = probing.firsts[key];
        uint64_t difference =
            directory.rows[row * directory.row_words] ^ probing.keys[key * key_stride];
        uint32_t in_slot = difference >> directory.shift == 0;
        row += directory.run_lengths ? directory.run_lengths[row] : 1;
        probing.firsts[key] = row | (in_slot - 1);
        probing.pending[pending_count] = (uint32_t)key;
        pending_count += in_slot;
    }
    return pending_count;
}

// Each stage is a loop without a branch, so the CPU overlaps the misses of neighbouring keys.
static inline ALWAYS_INLINE void probe_loop(KeyShape shape, const Directory *directory,
                                            Probing probing, bool prefetch) {
    size_t key_stride = key_words(shape);
    probing.count = read_entries(directory, key_stride, probing, prefetch);
    while (probing.count > 0) {
        probing.count = compare_rows(shape, directory, probing, prefetch);
        probing.count = advance_rows(directory, key_stride, probing);
    }
}

static NO_INLINE void probe_with_prefetch(const Directory *directory, KeyShape shape,
                                          Probing probing) {
    WITH_KEY_SHAPE(shape, probe_loop, directory, probing, true)
}

static void probe(const Directory *directory, KeyShape shape, const uint64_t *keys, size_t count,
                  bool prefetch, uint32_t *pending, uint32_t *firsts) {
    Probing probing = {.keys = keys, .firsts = firsts, .pending = pending, .count = count};
    if (prefetch) {
        probe_with_prefetch(directory, shape, probing);
        return;
    }
    WITH_KEY_SHAPE(shape, probe_loop, directory, probing, false)
}

static inline size_t spread_home(const SpreadTable *table, uint64_t hash) {
    return MIN(hash >> table->shift, table->end - 1);
}

// The first place from `place` on that holds `hash`, or NO_MATCH. A gap, like a later slot, ends
// the search.
static inline ALWAYS_INLINE uint32_t find_hash(const SpreadTable *table, uint64_t hash,
                                               size_t place) {
    uint64_t last_of_slot = hash | (((uint64_t)1 << table->shift) - 1);
    for (; place < table->end; place++) {
        uint64_t stored = table->rows[place * table->row_words];
        if (stored == hash) return (uint32_t)place;
        if (stored > last_of_slot) break;
    }
    return NO_MATCH;
}

// This loop branches, unlike the directory's: going over the keys in rounds would visit each page
// twice, and a misprediction costs little while the prefetches ahead are in flight.
static inline ALWAYS_INLINE void find_hashes(const SpreadTable *shared, size_t key_stride,
                                             Probing probing, bool prefetch) {
    const SpreadTable table = *shared;
    for (size_t i = 0; i < probing.count + PREFETCH_ROWS; i++) {
        if (prefetch && i < probing.count) {
            size_t home = spread_home(&table, probing.keys[i * key_stride]);
            __builtin_prefetch(table.rows + home * table.row_words);
            __builtin_prefetch(table.rows + (home + 2) * table.row_words - 1);
        }
        if (i < PREFETCH_ROWS) continue;
        uint64_t hash = probing.keys[(i - PREFETCH_ROWS) * key_stride];
        probing.firsts[i - PREFETCH_ROWS] = find_hash(&table, hash, spread_home(&table, hash));
    }
}

static inline ALWAYS_INLINE void probe_spread_loop(KeyShape shape, const SpreadTable *table,
                                                   Probing probing, bool prefetch) {
    size_t key_stride = key_words(shape);
    find_hashes(table, key_stride, probing, prefetch);
    if (key_stride == 1) return; // The hash is the whole key.
    for (size_t i = 0; i < probing.count; i++) {
        size_t later = MIN(i + PREFETCH_ROWS / 2, probing.count - 1);
        if (prefetch && probing.firsts[later] != NO_MATCH)
            prefetch_key_text(shape, table->rows + probing.firsts[later] * table->row_words);
        const uint64_t *key = probing.keys + i * key_stride;
        uint32_t place = probing.firsts[i];
        while (place != NO_MATCH && !keys_equal(shape, table->rows + place * table->row_words, key))
            place = find_hash(table, key[0], (size_t)place + 1);
        probing.firsts[i] = place;
    }
}

static NO_INLINE void probe_spread_with_prefetch(const SpreadTable *table, KeyShape shape,
                                                 Probing probing) {
    WITH_KEY_SHAPE(shape, probe_spread_loop, table, probing, true)
}

static void probe_spread(const SpreadTable *table, KeyShape shape, const uint64_t *keys,
                         size_t count, bool prefetch, uint32_t *places) {
    Probing probing = {.keys = keys, .firsts = places, .count = count};
    if (prefetch) {
        probe_spread_with_prefetch(table, shape, probing);
        return;
    }
    WITH_KEY_SHAPE(shape, probe_spread_loop, table, probing, false)
}

// A key outside the range is sent to the clear bit at its end.
static inline uint32_t bit_of(const DenseIndex *index, uint64_t key) {
    uint64_t offset = (key >> index->shift) - index->base;
    return MIN((uint32_t)offset | (offset >> 32 ? UINT32_MAX : 0), index->size);
}

// Keys often come in order, so the bits for one word are gathered before the locked write.
static void mark_keys(const DenseIndex *shared, const uint64_t *keys, size_t stride, size_t count) {
    const DenseIndex index = *shared;
    uint32_t gathered = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t later = keys[MIN(i + PREFETCH_ROWS, count - 1) * stride];
        __builtin_prefetch(index.words + bit_of(&index, later) / 32, 1);
        uint32_t bit = bit_of(&index, keys[i * stride]);
        gathered |= 1U << (bit % 32);
        if (i + 1 < count && bit_of(&index, keys[(i + 1) * stride]) / 32 == bit / 32) continue;
        uint32_t *bits = &index.words[bit / 32].bits;
        if (gathered & ~__atomic_load_n(bits, __ATOMIC_RELAXED))
            __atomic_fetch_or(bits, gathered, __ATOMIC_RELAXED);
        gathered = 0;
    }
}

static uint32_t rank_words(const DenseIndex *index) {
    uint32_t rank = 0;
    for (size_t i = 0, last = index->size / 32; i <= last; i++) {
        index->words[i].rank = rank;
        rank += (uint32_t)__builtin_popcount(index->words[i].bits);
    }
    return rank;
}

static inline ALWAYS_INLINE void rank_loop(const RankWord *words, size_t count, bool prefetch,
                                           uint32_t *ranks) {
    for (size_t i = 0; i < count; i++) {
        if (prefetch && i + PREFETCH_ROWS < count)
            __builtin_prefetch(words + ranks[i + PREFETCH_ROWS] / 32);
        RankWord word = words[ranks[i] / 32];
        uint32_t up_to_key = word.bits << (31 - ranks[i] % 32); // The key's own bit is the top one.
        uint32_t absent = (up_to_key >> 31) - 1;
        ranks[i] = (word.rank + (uint32_t)__builtin_popcount(up_to_key) - 1) | absent;
    }
}

static void find_ranks(const DenseIndex *shared, const uint64_t *restrict keys, size_t stride,
                       size_t count, bool prefetch, uint32_t *restrict ranks) {
    const DenseIndex index = *shared;
    for (size_t i = 0; stride == 1 && i < count; i++) // Apart, so that it vectorises.
        ranks[i] = bit_of(&index, keys[i]);
    for (size_t i = 0; stride > 1 && i < count; i++)
        ranks[i] = bit_of(&index, keys[i * stride]);

    if (index.is_full) {
        for (size_t i = 0; i < count; i++)
            ranks[i] = ranks[i] < index.size ? ranks[i] : NO_MATCH;
    } else if (prefetch) {
        rank_loop(index.words, count, true, ranks);
    } else {
        rank_loop(index.words, count, false, ranks);
    }
}

static size_t list_matches(uint32_t *firsts, size_t count, uint32_t *places) {
    uint32_t miss_count = 0;
    for (size_t i = 0; i < count; i++)
        miss_count += firsts[i] == NO_MATCH;
    if (miss_count == 0 || miss_count == count) return count - miss_count;

    size_t listed = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        uint32_t first = firsts[i];
        firsts[listed] = first;
        places[listed] = (uint32_t)i;
        listed += first != NO_MATCH;
    }
    return listed;
}

const JoinKernels PER_CPU(join_kernels) = {.count_slots = count_slots,
                                           .place_rows = place_rows,
                                           .link_rows = link_rows,
                                           .probe = probe,
                                           .probe_spread = probe_spread,
                                           .mark_keys = mark_keys,
                                           .rank_words = rank_words,
                                           .find_ranks = find_ranks,
                                           .list_matches = list_matches};

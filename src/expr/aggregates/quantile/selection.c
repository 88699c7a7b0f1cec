// Quickselect. No loop branches on the words, since such a branch would go either way at random.
#include "expr/aggregates/quantile/selection.h"

enum { MAX_SORTED_WORDS = 12 };

bool selection_reset(Selection *selection, size_t count, Arena *scratch, Error *err) {
    if (count > selection->capacity) {
        selection->capacity = MAX(count, selection->capacity * 2);
        TRY(selection->words = arena_buffer(scratch, selection->capacity, sizeof(uint64_t), err));
        TRY(selection->is_settled = arena_buffer(scratch, selection->capacity, 1, err));
    }
    selection->count = count;
    if (count > 0) memset(selection->is_settled, false, count);
    return true;
}

bool selection_load(Selection *selection, Bag bag, size_t count, Arena *scratch, Error *err) {
    TRY(selection_reset(selection, count, scratch, err));
    bag_copy(bag, count, selection->words);
    return true;
}

// An insertion sort that carries each word past all those before it.
static void sort_few(uint64_t *words, size_t count) {
    for (size_t i = 1; i < count; i++) {
        uint64_t carried = words[i];
        for (size_t at = 0; at < i; at++) {
            uint64_t word = words[at];
            words[at] = MIN(word, carried);
            carried = MAX(word, carried);
        }
        words[i] = carried;
    }
}

// Moves the words below `limit` to the front, and says how many they are.
static size_t partition(uint64_t *words, size_t count, uint64_t limit) {
    size_t below = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t word = words[i];
        words[i] = words[below];
        words[below] = word;
        below += word < limit;
    }
    return below;
}

// The middle one of three words from scattered places, so that no pattern in the data is slow.
static size_t choose_pivot(const uint64_t *words, size_t count) {
    size_t places[3];
    uint64_t random = words[0] + count;
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        random = hash_word(random + 1);
        places[i] = (size_t)((UInt128)random * count >> 64);
    }
    uint64_t a = words[places[0]], b = words[places[1]], c = words[places[2]];
    return (a < b) == (b < c) ? places[1] : (a < b) == (a < c) ? places[2] : places[0];
}

uint64_t selection_get(Selection *selection, size_t index) {
    uint64_t *words = selection->words;
    uint8_t *is_settled = selection->is_settled;
    if (is_settled[index]) return words[index];
    const uint8_t *before = memrchr(is_settled, true, index);
    const uint8_t *after = memchr(is_settled + index, true, selection->count - index);
    size_t first = before ? (size_t)(before - is_settled) + 1 : 0;
    size_t end = after ? (size_t)(after - is_settled) : selection->count;

    while (end - first > MAX_SORTED_WORDS) {
        size_t chosen = first + choose_pivot(words + first, end - first);
        uint64_t pivot = words[chosen];
        words[chosen] = words[end - 1];
        size_t at = first + partition(words + first, end - 1 - first, pivot);
        words[end - 1] = words[at];
        words[at] = pivot;
        // A pivot that is the lowest word may have many equals, which are settled with it.
        size_t next = at + 1;
        if (at == first)
            next =
                pivot == UINT64_MAX ? end : next + partition(words + next, end - next, pivot + 1);
        memset(is_settled + at, true, next - at);
        if (is_settled[index]) return pivot;
        if (index < at)
            end = at;
        else
            first = next;
    }
    sort_few(words + first, end - first);
    memset(is_settled + first, true, end - first);
    return words[index];
}

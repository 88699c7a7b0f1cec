#include "expr/aggregates/state/sort_by_key.h"

#include "base/cancel_watch.h"
#include "expr/aggregates/state/keys.h"
#include "expr/aggregates/state/sort_entries.h"
#include "expr/function.h"

typedef struct Sorter {
    size_t key_offset;
    SortEntry *spare;
    const ExprSession *session;
    Error *err;
} Sorter;

static const String *entry_key(const Sorter *sorter, const SortEntry *entry) {
    return (const String *)(entry->row + sorter->key_offset);
}

static bool comes_before(const Sorter *sorter, const SortEntry *a, const SortEntry *b) {
    return key_compare(entry_key(sorter, a), entry_key(sorter, b)) < 0;
}

static bool merge_sort(const Sorter *sorter, SortEntry *entries, size_t count) {
    if (count < 2) return true;
    if (count > BATCH_MAX_ROWS) TRY(session_check_cancelled(sorter->session, sorter->err));
    size_t half = count / 2;
    TRY(merge_sort(sorter, entries, half) && merge_sort(sorter, entries + half, count - half));
    if (!comes_before(sorter, &entries[half], &entries[half - 1])) return true;
    SortEntry *spare = memcpy(sorter->spare, entries, half * sizeof *spare);
    for (size_t left = 0, right = half, at = 0; left < half; at++) {
        TRY(cancel_check_at(at, sorter->err));
        bool takes_right = right < count && comes_before(sorter, &entries[right], &spare[left]);
        entries[at] = takes_right ? entries[right++] : spare[left++];
    }
    return true;
}

// Sets each digit to the first eight bytes in which the keys can differ, if they do.
static bool load_digits(const Sorter *sorter, SortEntry *entries, size_t count, bool *differ) {
    const String *first = entry_key(sorter, entries);
    size_t shared = first->length;
    size_t longest = 0;
    for (size_t i = 0; i < count; i++) {
        TRY(cancel_check_at(i, sorter->err));
        const String *key = entry_key(sorter, &entries[i]);
        longest = MAX(longest, key->length);
        size_t same = 0;
        while (same < MIN(shared, key->length) &&
               string_text(key)[same] == string_text(first)[same])
            same++;
        shared = same;
    }
    *differ = shared < longest;
    for (size_t i = 0; *differ && i < count; i++) {
        TRY(cancel_check_at(i, sorter->err));
        const String *key = entry_key(sorter, &entries[i]);
        uint64_t bytes = 0;
        memcpy(&bytes, string_text(key) + shared, MIN(sizeof bytes, key->length - shared));
        entries[i].digit = __builtin_bswap64(bytes);
    }
    return true;
}

// A radix sort by one digit after another, for as long as that pays.
static bool sort_from(const Sorter *sorter, SortEntry *entries, size_t count, unsigned depth) {
    enum { MIN_RADIX_ENTRIES = 32, MAX_DEPTH = 8 };
    if (count < MIN_RADIX_ENTRIES || depth == MAX_DEPTH) return merge_sort(sorter, entries, count);
    bool differ;
    TRY(load_digits(sorter, entries, count, &differ));
    if (!differ) return true;
    TRY(sort_entries(entries, sorter->spare, count, sorter->err));
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && entries[end].digit == entries[start].digit)
            end++;
        if (start / BATCH_MAX_ROWS != end / BATCH_MAX_ROWS)
            TRY(session_check_cancelled(sorter->session, sorter->err));
        TRY(sort_from(sorter, entries + start, end - start, depth + 1));
    }
    return true;
}

bool sort_by_key(const AggregateCall *call, size_t key_offset, SortEntry *entries, SortEntry *spare,
                 size_t count, Error *err) {
    Sorter sorter = {key_offset, spare, call->session, err};
    return sort_from(&sorter, entries, count, 0);
}

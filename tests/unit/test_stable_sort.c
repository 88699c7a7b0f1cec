// stable_sort, on lists whose runs are shorter and longer than its buffer.
#include "fixture.h"

#include "base/hash.h"
#include "base/stable_sort.h"

enum { MAX_WORDS = 1 << 16 };

// An item is its key, its first place and any more words.
static int compare_keys(const void *a, const void *b) {
    uint32_t left = *(const uint32_t *)a;
    uint32_t right = *(const uint32_t *)b;
    return (left > right) - (left < right);
}

static uint32_t key_of(size_t place, uint32_t key_count) {
    return (uint32_t)(hash_word(place) >> 32) % key_count;
}

static void check(size_t count, size_t words, uint32_t key_count) {
    static uint32_t items[MAX_WORDS];
    for (size_t i = 0; i < count; i++) {
        items[i * words] = key_of(i, key_count);
        items[i * words + 1] = items[i * words + words - 1] = (uint32_t)i;
    }
    stable_sort(items, count, words * sizeof *items, compare_keys);
    for (const uint32_t *item = items; item < items + count * words; item += words) {
        assert_int_equal(item[0], key_of(item[1], key_count));
        assert_int_equal(item[1], item[words - 1]);
        if (item == items) continue;
        const uint32_t *before = item - words;
        assert_true(before[0] < item[0] || (before[0] == item[0] && before[1] < item[1]));
    }
}

static void equal_items_keep_their_order(void **state) {
    UNUSED(state);
    static const size_t widths[] = {2, 25, 3000};
    static const uint32_t key_counts[] = {1, 3, 1000, UINT32_MAX};
    for (size_t i = 0; i < COUNT_OF(widths); i++)
        for (size_t j = 0; j < COUNT_OF(key_counts); j++)
            for (size_t count = 0; count * widths[i] <= MAX_WORDS; count += count / 2 + 1)
                check(count, widths[i], key_counts[j]);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(equal_items_keep_their_order)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

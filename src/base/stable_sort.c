// A merge sort. Two runs are merged through a buffer on the stack if the first fits it. Longer ones
// are cut in two, and a rotation turns them into two shorter merges.
#include "base/stable_sort.h"

#include <string.h>

#include "base/base.h"

enum { BUFFER_BYTES = 8192 };

typedef struct Sorter {
    char *items;
    size_t width;
    ItemComparer *compare;
    _Alignas(max_align_t) char buffer[BUFFER_BYTES];
} Sorter;

static inline char *item_at(const Sorter *sorter, size_t place) {
    return sorter->items + place * sorter->width;
}

static void swap_bytes(Sorter *sorter, char *a, char *b, size_t bytes) {
    for (size_t done = 0; done < bytes; done += BUFFER_BYTES) {
        size_t step = MIN(bytes - done, BUFFER_BYTES);
        memcpy(sorter->buffer, a + done, step);
        memcpy(a + done, b + done, step);
        memcpy(b + done, sorter->buffer, step);
    }
}

// Exchanges the `left` bytes at `start` with the `right` that follow them.
static void rotate(Sorter *sorter, char *start, size_t left, size_t right) {
    while (left > 0 && right > 0) {
        if (left <= right) {
            swap_bytes(sorter, start, start + left, left);
            start += left;
            right -= left;
        } else {
            swap_bytes(sorter, start + left - right, start + left, right);
            left -= right;
        }
    }
}

// The first place of a run whose item compares with `item` as `sign` or higher.
static size_t search(const Sorter *sorter, size_t low, size_t high, const void *item, int sign) {
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (sorter->compare(item_at(sorter, middle), item) < sign)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void merge_through_buffer(Sorter *sorter, size_t start, size_t middle, size_t end) {
    size_t width = sorter->width;
    char *out = item_at(sorter, start);
    const char *left = memcpy(sorter->buffer, out, (middle - start) * width);
    const char *left_end = left + (middle - start) * width;
    const char *right = item_at(sorter, middle);
    const char *right_end = item_at(sorter, end);
    for (; left < left_end && right < right_end; out += width) {
        const char **taken = sorter->compare(left, right) <= 0 ? &left : &right;
        memcpy(out, *taken, width);
        *taken += width;
    }
    memcpy(out, left, (size_t)(left_end - left));
}

static void merge(Sorter *sorter, size_t start, size_t middle, size_t end) {
    if (start == middle || middle == end ||
        sorter->compare(item_at(sorter, middle - 1), item_at(sorter, middle)) <= 0)
        return;
    size_t width = sorter->width;
    if ((middle - start) * width <= BUFFER_BYTES) {
        merge_through_buffer(sorter, start, middle, end);
        return;
    }
    size_t left_cut = start + (middle - start) / 2;
    size_t right_cut = middle + (end - middle) / 2;
    if (middle - start >= end - middle)
        right_cut = search(sorter, middle, end, item_at(sorter, left_cut), 0);
    else
        left_cut = search(sorter, start, middle, item_at(sorter, right_cut), 1);
    rotate(sorter, item_at(sorter, left_cut), (middle - left_cut) * width,
           (right_cut - middle) * width);
    size_t joint = left_cut + (right_cut - middle);
    merge(sorter, start, left_cut, joint);
    merge(sorter, joint, right_cut, end);
}

static void sort(Sorter *sorter, size_t start, size_t end) {
    if (end - start < 2) return;
    size_t middle = start + (end - start) / 2;
    sort(sorter, start, middle);
    sort(sorter, middle, end);
    merge(sorter, start, middle, end);
}

void stable_sort(void *items, size_t count, size_t item_bytes, ItemComparer *compare) {
    Sorter sorter; // The buffer needs no zeroing.
    sorter.items = items;
    sorter.width = item_bytes;
    sorter.compare = compare;
    sort(&sorter, 0, count);
}

#include "exec/sort/splitters.h"

// A window partition of fewer ranges than this goes whole to one task.
enum { LARGE_PARTITION_RANGES = 6, ROWS_IN_FLIGHT = 64 };

static void end_partition(const Order *order, Splitter *splitter) {
    const OrderStep *last = &order->steps.items[order->partition_steps - 1];
    if (!last->is_string) splitter->row[last->offset] |= ~order->partition_mask;
    splitter->ends_partition = true;
}

// Moves splitters to the ends of their partitions, except all but the last of a large one.
static void respect_partitions(const Order *order, Splitter *items, size_t count) {
    for (size_t start = 0, end = 1; start < count; start = end++) {
        while (end < count &&
               !(order_change(order, items[start].row, items[end].row) & NEW_PARTITION))
            end++;
        for (size_t i = end - start < LARGE_PARTITION_RANGES ? start : end - 1; i < end; i++)
            end_partition(order, &items[i]);
    }
}

// How many steps of a splitter count. Beyond them it is higher than any row.
static uint32_t step_count(const Order *order, const Splitter *splitter) {
    return splitter->ends_partition ? order->partition_steps : order->steps.count;
}

static void list_digits(const Splitters *splitters, size_t number) {
    const Order *order = splitters->order;
    const Splitter *splitter = &splitters->items[number];
    OrderPlace place = {0};
    for (size_t level = 0; level < SPLITTER_DIGITS; level++) {
        uint64_t digit = UINT64_MAX;
        if (place.step < step_count(order, splitter)) {
            digit = order_digit(&order->steps.items[place.step], place.text_offset, splitter->row);
            place = order_next_place(order, place, digit);
        }
        splitters->digits[level][number] = digit;
    }
}

static void find_ties(const Splitters *splitters, size_t level, uint32_t count) {
    const uint64_t *digits = splitters->digits[level];
    uint32_t *ends = splitters->tie_ends[level];
    for (uint32_t i = count; i-- > 0;) {
        uint32_t limit = level > 0 ? splitters->tie_ends[level - 1][i] : count;
        ends[i] = i + 1 < limit && digits[i] == digits[i + 1] ? ends[i + 1] : i + 1;
    }
}

bool splitters_init(Splitters *splitters, const Order *order, unsigned bits,
                    const SortEntry *sample, size_t sample_count, size_t key_words, Arena *arena,
                    Error *err) {
    uint32_t count = (1U << bits) - 1;
    *splitters = (Splitters){.order = order, .bits = bits};
    TRY(splitters->items = arena_array(arena, count, sizeof(Splitter), err));
    for (size_t i = 0; i < count; i++) {
        const uint64_t *row = sample[((i + 1) * sample_count) >> bits].row;
        TRY(splitters->items[i].row = arena_copy(arena, row, key_words * sizeof *row, err));
    }
    if (order->partition_steps > 0) respect_partitions(order, splitters->items, count);

    for (size_t level = 0; level < SPLITTER_DIGITS; level++) {
        TRY(splitters->digits[level] = arena_array(arena, count, sizeof(uint64_t), err));
        TRY(splitters->tie_ends[level] = arena_array(arena, count, sizeof(uint32_t), err));
    }
    for (size_t i = 0; i < count; i++)
        list_digits(splitters, i);
    for (size_t level = 0; level < SPLITTER_DIGITS; level++)
        find_ties(splitters, level, count);
    return true;
}

bool splitters_keep_text(Splitters *splitters, KeyShape key, Arena *arena, Error *err) {
    for (size_t i = 0; i + 1 < (size_t)1 << splitters->bits; i++)
        TRY(rows_keep_text(key, splitters->items[i].row + SORT_KEY_OFFSET, 0, 1, arena, err));
    return true;
}

// The first of `count` digits, at least one, that is not below `digit`.
static inline size_t lower_bound(const uint64_t *digits, size_t count, uint64_t digit) {
    size_t low = 0;
    for (; count > 1; count -= count / 2)
        low += (count / 2) & -(size_t)(digits[low + count / 2 - 1] < digit);
    return low + (digits[low] < digit);
}

static size_t search_rows(const Splitters *splitters, size_t low, size_t high,
                          const uint64_t *row) {
    const Order *order = splitters->order;
    while (low < high) {
        size_t middle = (low + high) / 2;
        const Splitter *splitter = &splitters->items[middle];
        if (order_compare(order, step_count(order, splitter), splitter->row, row) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// The range of a row whose first digit is that of splitter `low`, the first to have it.
static size_t break_tie(const Splitters *splitters, size_t low, const uint64_t *row) {
    const Order *order = splitters->order;
    OrderPlace place = {0};
    for (size_t level = 1;; level++) {
        size_t high = splitters->tie_ends[level - 1][low];
        place = order_next_place(order, place, splitters->digits[level - 1][low]);
        if (place.step >= step_count(order, &splitters->items[low])) return low;
        if (level == SPLITTER_DIGITS) return search_rows(splitters, low, high, row);
        uint64_t digit = order_digit(&order->steps.items[place.step], place.text_offset, row);
        low += lower_bound(splitters->digits[level] + low, high - low, digit);
        if (low == high || splitters->digits[level][low] != digit) return low;
    }
}

// The searches advance together, so that none waits for its own last load.
static void route_some(const Splitters *splitters, uint64_t *rows, size_t row_words, size_t count) {
    const OrderStep step = splitters->order->steps.items[0];
    const uint64_t *limits = splitters->digits[0];
    size_t last_range = ((size_t)1 << splitters->bits) - 1;
    uint64_t digits[ROWS_IN_FLIGHT];
    size_t ranges[ROWS_IN_FLIGHT] = {0};
    for (size_t i = 0; i < count; i++)
        digits[i] = order_digit(&step, 0, rows + i * row_words);
    for (size_t half = (last_range + 1) / 2; half > 0; half /= 2)
        for (size_t i = 0; i < count; i++)
            ranges[i] += half & -(size_t)(limits[ranges[i] + half - 1] < digits[i]);
    for (size_t i = 0; i < count; i++) {
        uint64_t *row = rows + i * row_words;
        size_t range = ranges[i];
        if (range < last_range && limits[range] == digits[i])
            range = break_tie(splitters, range, row);
        row[0] |= range << (64 - splitters->bits);
    }
}

void splitters_route(const Splitters *splitters, uint64_t *rows, size_t row_words, size_t count) {
    for (size_t first = 0; first < count; first += ROWS_IN_FLIGHT)
        route_some(splitters, rows + first * row_words, row_words,
                   MIN(ROWS_IN_FLIGHT, count - first));
}

bool splitters_find_only_range(const Splitters *splitters, uint64_t *rows, size_t row_words,
                               size_t count, size_t *range) {
    for (size_t i = 0; i < count; i++)
        rows[i * row_words] &= SEQUENCE_MASK;
    bool is_only = true;
    for (size_t first = 0; is_only && first < count; first += ROWS_IN_FLIGHT) {
        size_t end = MIN(first + ROWS_IN_FLIGHT, count);
        route_some(splitters, rows + first * row_words, row_words, end - first);
        if (first == 0) *range = rows[0] >> (64 - splitters->bits);
        for (size_t i = first; i < end; i++) {
            is_only &= rows[i * row_words] >> (64 - splitters->bits) == *range;
            rows[i * row_words] &= SEQUENCE_MASK;
        }
    }
    return is_only;
}

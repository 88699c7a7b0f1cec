#include "exec/sort/order.h"

static bool add_word_steps(Order *order, uint32_t *next_word, uint32_t end, Arena *arena,
                           Error *err) {
    for (; *next_word < end; (*next_word)++) {
        OrderStep step = {.column = *next_word, .offset = SORT_KEY_OFFSET + *next_word};
        TRY(ARRAY_PUSH(arena, &order->steps, step, err));
    }
    return true;
}

static void end_partition_at(Order *order, uint32_t column, uint64_t mask) {
    order->partition_steps = 1;
    while (order->steps.items[order->partition_steps - 1].column != column)
        order->partition_steps++;
    order->partition_mask = mask;
}

static void add_partition_field(Order *order, const RowLayout *key, const RowField *field) {
    const PlacedBits *last = field->low.bits.width > 0 ? &field->low : &field->null;
    if (field->storage == STORAGE_STRING)
        end_partition_at(order, key->words.count + field->string, UINT64_MAX);
    else if (last->bits.width > 0)
        end_partition_at(order, last->word, UINT64_MAX << last->bits.shift);
}

void order_set_partition(Order *order, const RowLayout *key, uint32_t field_count) {
    for (uint32_t i = 0; i < field_count; i++)
        add_partition_field(order, key, &key->fields[i]);
}

bool order_init(Order *order, const RowLayout *key, Arena *arena, Error *err) {
    *order = (Order){0};
    uint32_t next_word = 0;
    for (uint32_t i = 0; i < key->field_count; i++) {
        const RowField *field = &key->fields[i];
        if (field->storage != STORAGE_STRING) continue;
        TRY(add_word_steps(order, &next_word, field->words_before, arena, err));
        OrderStep step = {.column = key->words.count + field->string,
                          .offset =
                              SORT_KEY_OFFSET + key->words.count + field->string * STRING_WORDS,
                          .is_string = true,
                          .descending = field->column.descending};
        TRY(ARRAY_PUSH(arena, &order->steps, step, err));
    }
    TRY(add_word_steps(order, &next_word, key->words.count, arena, err));
    return ARRAY_PUSH(arena, &order->steps, (OrderStep){.offset = 0}, err);
}

static void load_digits(const Order *order, OrderPlace place, SortEntry *entries, size_t count) {
    enum { ROWS_AHEAD = 16 };
    const OrderStep step = order->steps.items[place.step];
    for (size_t i = 0; i < count; i++) {
        if (step.is_string && i + ROWS_AHEAD < count) {
            const String *later = (const String *)(entries[i + ROWS_AHEAD].row + step.offset);
            __builtin_prefetch(string_text(later) + place.text_offset);
        }
        entries[i].digit = order_digit(&step, place.text_offset, entries[i].row);
    }
}

// A tie of more than half the rows is taken by the loop, which bounds the depth of recursion.
static void sort_from(const Order *order, OrderPlace place, SortEntry *entries, SortEntry *spare,
                      size_t count) {
    while (count > 1 && place.step < order->steps.count) {
        load_digits(order, place, entries, count);
        sort_kernels()->sort(entries, spare, count);
        SortEntry *large_tie = entries;
        size_t large_count = 0;
        for (size_t start = 0, end = 1; start < count; start = end++) {
            while (end < count && entries[end].digit == entries[start].digit)
                end++;
            if (end - start > count / 2) {
                large_tie = entries + start;
                large_count = end - start;
            } else if (end - start > 1) {
                OrderPlace tie_place = order_next_place(order, place, entries[start].digit);
                sort_from(order, tie_place, entries + start, spare, end - start);
            }
        }
        place = order_next_place(order, place, large_tie->digit);
        entries = large_tie;
        count = large_count;
    }
}

void order_sort(const Order *order, SortEntry *entries, SortEntry *spare, size_t count) {
    sort_from(order, (OrderPlace){0}, entries, spare, count);
}

static int compare_strings(const OrderStep *step, const uint64_t *a, const uint64_t *b) {
    int sign = string_compare((const String *)a, (const String *)b);
    return step->descending ? (sign < 0) - (sign > 0) : sign;
}

int order_compare(const Order *order, uint32_t step_count, const uint64_t *a, const uint64_t *b) {
    for (uint32_t i = 0; i < step_count; i++) {
        const OrderStep *step = &order->steps.items[i];
        if (step->is_string) {
            int sign = compare_strings(step, a + step->offset, b + step->offset);
            if (sign != 0) return sign;
        } else if (order_digit(step, 0, a) != order_digit(step, 0, b)) {
            return order_digit(step, 0, a) < order_digit(step, 0, b) ? -1 : 1;
        }
    }
    return 0;
}

size_t order_rank(const Order *order, const SortEntry *splitters, unsigned bits,
                  const uint64_t *row) {
    uint64_t digit = order_first_digit(order, row);
    size_t rank = 0;
    for (size_t half = (size_t)1 << bits >> 1; half > 0; half /= 2) {
        const SortEntry *splitter = &splitters[rank + half - 1];
        bool is_before = splitter->digit < digit;
        if (UNLIKELY(splitter->digit == digit))
            is_before = order_compare(order, order->steps.count, splitter->row, row) < 0;
        rank += half & -(size_t)is_before;
    }
    return rank;
}

// The bits of a step that belong to the partition.
static uint64_t partition_bits_of(const Order *order, uint32_t step) {
    if (step + 1 == order->partition_steps) return order->partition_mask;
    return step < order->partition_steps ? UINT64_MAX : 0;
}

static inline ALWAYS_INLINE uint8_t step_change(bool is_string, uint64_t partition_bits,
                                                const uint64_t *a, const uint64_t *b) {
    uint64_t difference = is_string ? !string_equal((const String *)a, (const String *)b) : *a ^ *b;
    return (uint8_t)((difference != 0) * NEW_PEERS |
                     ((difference & partition_bits) != 0) * NEW_PARTITION);
}

uint8_t order_change(const Order *order, const uint64_t *a, const uint64_t *b) {
    uint8_t change = 0;
    for (uint32_t i = 0; i + 1 < order->steps.count; i++) {
        const OrderStep *step = &order->steps.items[i];
        change |= step_change(step->is_string, partition_bits_of(order, i), a + step->offset,
                              b + step->offset);
    }
    return change;
}

void order_mark_changes(const Order *order, RowSpan rows, uint8_t *changes) {
    memset(changes, 0, rows.count);
    changes[0] = NEW_PEERS | NEW_PARTITION;
    for (uint32_t i = 0; i + 1 < order->steps.count; i++) {
        const OrderStep step = order->steps.items[i];
        uint64_t partition_bits = partition_bits_of(order, i);
        const uint64_t *value = rows.first + step.offset;
        for (size_t row = 1; row < rows.count; row++, value += rows.stride)
            changes[row] |= step_change(step.is_string, partition_bits, value, value + rows.stride);
    }
}

static inline uint64_t hash_step(bool is_string, uint64_t partition_bits, const uint64_t *value,
                                 uint64_t hash) {
    if (is_string) return string_hash((const String *)value, hash);
    return hash_word(hash ^ __builtin_bswap64(*value & partition_bits));
}

void order_hash_partitions(const Order *order, PackedColumns keys, uint64_t *hashes) {
    memset(hashes, 0, keys.count * sizeof *hashes);
    for (uint32_t i = 0; i < order->partition_steps; i++) {
        const OrderStep step = order->steps.items[i];
        uint64_t partition_bits = partition_bits_of(order, i);
        const uint64_t *value = keys.columns[step.column];
        for (size_t key = 0; key < keys.count; key++, value += step.is_string ? STRING_WORDS : 1)
            hashes[key] = hash_step(step.is_string, partition_bits, value, hashes[key]);
    }
}

uint64_t order_hash_partition(const Order *order, const uint64_t *row) {
    uint64_t hash = 0;
    for (uint32_t i = 0; i < order->partition_steps; i++) {
        const OrderStep *step = &order->steps.items[i];
        hash = hash_step(step->is_string, partition_bits_of(order, i), row + step->offset, hash);
    }
    return hash;
}

// The keys of a batch that are being compared with their limits.
typedef struct Contest {
    const uint64_t *const *limits;
    size_t limit_stride;
    uint8_t *is_before;
    uint32_t *ties;
    size_t tie_count;
} Contest;

// Of the keys that tie so far, marks those that this step puts first or in another partition than
// their limit, and keeps the ties.
static void compare_step(const Order *order, uint32_t number, const uint64_t *column,
                         Contest *contest) {
    const OrderStep step = order->steps.items[number];
    const Contest own = *contest;
    uint64_t partition_bits = partition_bits_of(order, number);
    size_t tie_count = 0;
    for (size_t i = 0; i < own.tie_count; i++) {
        size_t key = own.ties[i];
        const uint64_t *limit = own.limits[key * own.limit_stride] + step.offset;
        const uint64_t *value = column + key * (step.is_string ? STRING_WORDS : 1);
        uint8_t change = step_change(step.is_string, partition_bits, value, limit);
        bool is_before = step.is_string
                             ? change == NEW_PEERS && compare_strings(&step, value, limit) < 0
                             : *value < *limit;
        own.is_before[key] = is_before | (change >= NEW_PARTITION);
        own.ties[tie_count] = (uint32_t)key;
        tie_count += change == 0;
    }
    contest->tie_count = tie_count;
}

bool order_select_before(const Order *order, PackedColumns keys, const uint64_t *const *limits,
                         size_t limit_stride, bool with_ties, Arena *scratch, uint32_t **selection,
                         uint32_t *count, Error *err) {
    Contest contest = {.limits = limits, .limit_stride = limit_stride, .tie_count = keys.count};
    TRY(contest.is_before = arena_alloc(scratch, keys.count, err));
    TRY(*selection = contest.ties = arena_buffer(scratch, keys.count, sizeof(uint32_t), err));
    for (uint32_t i = 0; i < keys.count; i++)
        contest.ties[i] = i;
    for (uint32_t i = 0; i + 1 < order->steps.count; i++)
        compare_step(order, i, keys.columns[order->steps.items[i].column], &contest);
    for (size_t i = 0; with_ties && i < contest.tie_count; i++)
        contest.is_before[contest.ties[i]] = true;
    *count = (uint32_t)key_kernels()->list_marks(contest.is_before, keys.count, *selection);
    return true;
}

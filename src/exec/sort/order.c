#include "exec/sort/order.h"

// A string's digit is seven bytes of it, and then how many are left, which tells "a" from "a\0".
enum { DIGIT_TEXT_BYTES = 7, MORE_TEXT = 8 };

// One digit of the order.
typedef struct Place {
    uint32_t step;
    uint32_t text_offset;
} Place;

static bool add_word_steps(Order *order, uint32_t *next_word, uint32_t end, Arena *arena,
                           Error *err) {
    for (; *next_word < end; (*next_word)++) {
        OrderStep step = {.column = *next_word, .offset = SORT_KEY_OFFSET + *next_word};
        TRY(ARRAY_PUSH(arena, &order->steps, step, err));
    }
    return true;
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

static uint64_t text_digit(const String *string, size_t offset) {
    const char *text = string_text(string) + offset;
    size_t left = string->length - offset;
    uint64_t bytes = 0;
    if (left >= sizeof bytes)
        bytes = load_u64(text);
    else
        memcpy(&bytes, text, left);
    return (__builtin_bswap64(bytes) & ~(uint64_t)0xFF) | MIN(left, MORE_TEXT);
}

static inline uint64_t digit_of(const OrderStep *step, size_t text_offset, const uint64_t *row) {
    if (!step->is_string) return step->offset == 0 ? row[0] & SEQUENCE_MASK : row[step->offset];
    uint64_t digit = text_digit((const String *)(row + step->offset), text_offset);
    return step->descending ? ~digit : digit;
}

uint64_t order_first_digit(const Order *order, const uint64_t *row) {
    return digit_of(&order->steps.items[0], 0, row);
}

// Where rows that tie with `digit` are told apart.
static Place next_place(const Order *order, Place place, uint64_t digit) {
    const OrderStep *step = &order->steps.items[place.step];
    if (step->is_string && (uint8_t)(step->descending ? ~digit : digit) == MORE_TEXT)
        return (Place){place.step, place.text_offset + DIGIT_TEXT_BYTES};
    return (Place){place.step + 1, 0};
}

static void load_digits(const Order *order, Place place, SortEntry *entries, size_t count) {
    enum { ROWS_AHEAD = 16 };
    const OrderStep step = order->steps.items[place.step];
    for (size_t i = 0; i < count; i++) {
        if (step.is_string && i + ROWS_AHEAD < count) {
            const String *later = (const String *)(entries[i + ROWS_AHEAD].row + step.offset);
            __builtin_prefetch(string_text(later) + place.text_offset);
        }
        entries[i].digit = digit_of(&step, place.text_offset, entries[i].row);
    }
}

// A tie of more than half the rows is taken by the loop, which bounds the depth of recursion.
static void sort_from(const Order *order, Place place, SortEntry *entries, SortEntry *spare,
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
                Place tie_place = next_place(order, place, entries[start].digit);
                sort_from(order, tie_place, entries + start, spare, end - start);
            }
        }
        place = next_place(order, place, large_tie->digit);
        entries = large_tie;
        count = large_count;
    }
}

void order_sort(const Order *order, SortEntry *entries, SortEntry *spare, size_t count) {
    sort_from(order, (Place){0}, entries, spare, count);
}

static int compare_strings(const OrderStep *step, const uint64_t *a, const uint64_t *b) {
    int sign = string_compare((const String *)a, (const String *)b);
    return step->descending ? (sign < 0) - (sign > 0) : sign;
}

static bool comes_before(const Order *order, const uint64_t *a, const uint64_t *b) {
    for (uint32_t i = 0; i < order->steps.count; i++) {
        const OrderStep *step = &order->steps.items[i];
        if (step->is_string) {
            int sign = compare_strings(step, a + step->offset, b + step->offset);
            if (sign != 0) return sign < 0;
        } else if (digit_of(step, 0, a) != digit_of(step, 0, b)) {
            return digit_of(step, 0, a) < digit_of(step, 0, b);
        }
    }
    return false;
}

size_t order_rank(const Order *order, const SortEntry *splitters, unsigned bits,
                  const uint64_t *row) {
    uint64_t digit = order_first_digit(order, row);
    size_t rank = 0;
    for (size_t half = (size_t)1 << bits >> 1; half > 0; half /= 2) {
        const SortEntry *splitter = &splitters[rank + half - 1];
        bool is_before = splitter->digit < digit;
        if (UNLIKELY(splitter->digit == digit)) is_before = comes_before(order, splitter->row, row);
        rank += half & -(size_t)is_before;
    }
    return rank;
}

// Of the `*count` keys that tie so far, marks those that this step puts first and keeps the ties.
static void compare_step(const OrderStep *step, const uint64_t *column, const uint64_t *row,
                         uint8_t *is_before, uint32_t *ties, size_t *count) {
    const uint64_t *limit = row + step->offset;
    size_t tie_count = 0;
    for (size_t i = 0, end = *count; i < end; i++) {
        size_t key = ties[i];
        int sign = step->is_string ? compare_strings(step, column + key * STRING_WORDS, limit)
                                   : (column[key] > *limit) - (column[key] < *limit);
        is_before[key] = sign < 0;
        ties[tie_count] = (uint32_t)key;
        tie_count += sign == 0;
    }
    *count = tie_count;
}

bool order_select_before(const Order *order, PackedColumns keys, const uint64_t *row,
                         Arena *scratch, uint32_t **selection, uint32_t *count, Error *err) {
    uint8_t *is_before = arena_alloc(scratch, keys.count, err);
    TRY(is_before);
    uint32_t *ties = arena_buffer(scratch, keys.count, sizeof *ties, err);
    TRY(*selection = ties);
    size_t tie_count = keys.count;
    for (uint32_t i = 0; i < keys.count; i++)
        ties[i] = i;
    for (uint32_t i = 0; i + 1 < order->steps.count; i++) {
        const OrderStep *step = &order->steps.items[i];
        compare_step(step, keys.columns[step->column], row, is_before, ties, &tie_count);
    }
    *count = (uint32_t)key_kernels()->list_marks(is_before, keys.count, *selection);
    return true;
}

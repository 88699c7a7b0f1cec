#include "exec/aggregate/group_array.h"

#include "base/machine.h"

// One key's digit of the code.
typedef struct Digit {
    uint64_t dictionary_id; // 0 if the digit is the value's place in its range.
    uint32_t radix;
    uint32_t follows; // Counted from 1: the key whose digit settles this one. Otherwise 0.
} Digit;

struct GroupArray {
    const RowLayout *layout;
    size_t max_codes;
    Digit *digits;
    Region slots;
    size_t code_count;
    bool is_current; // The slots were filled under `digits`, from the table as it stands.
};

bool group_array_new(const RowLayout *keys, double expected_rows, Arena *arena, GroupArray **out,
                     Error *err) {
    GroupArray *array = arena_alloc(arena, sizeof *array, err);
    TRY(array);
    array->layout = keys;
    // Twice the L2 still beats hashing, as it is the only random access before the state's.
    size_t cache_limit = 2 * machine()->l2_bytes / sizeof(uint32_t);
    array->max_codes = (size_t)MIN((double)cache_limit, MAX(expected_rows, 1024));
    TRY(array->digits = arena_array(arena, keys->field_count, sizeof *array->digits, err));
    *out = array;
    return region_init(&array->slots, arena, err);
}

void group_array_forget(GroupArray *array) {
    array->is_current = false;
}

size_t group_array_code_count(const GroupArray *array) {
    return array->is_current ? array->code_count : 0;
}

// A radix of zero means that the key cannot be a digit.
static Digit digit_for(const GroupArray *array, const RowField *field, const Vector *key) {
    Digit digit = {0};
    const Bounds *bounds = &field->column.bounds;
    UInt128 span = (UInt128)bounds->max - (UInt128)bounds->min;
    if (bounds->has_range && span < array->max_codes)
        digit.radix = (uint32_t)span + 1 + bounds->may_be_null;
    // A range is better when it is about as small, because it lasts beyond one dictionary.
    bool has_dictionary = key->encoding == ENCODING_DICTIONARY && key->dictionary_id != 0;
    if (has_dictionary && (digit.radix == 0 || key->value_count < digit.radix / 8))
        digit = (Digit){.dictionary_id = key->dictionary_id, .radix = key->value_count};
    return digit;
}

// Keys from one side of a join have the same codes, so one dictionary's digit does for them all.
static Digit shared_digit(const GroupArray *array, const Vector *keys, uint32_t key) {
    enum { MAX_COMPARED_KEYS = 16 };
    const RowField *fields = array->layout->fields;
    Digit own = digit_for(array, &fields[key], &keys[key]);
    if (keys[key].encoding != ENCODING_DICTIONARY || keys[key].dictionary_id == 0) return own;
    uint32_t end = own.dictionary_id != 0 ? key : array->layout->field_count;
    for (uint32_t other = 0; other < MIN(end, MAX_COMPARED_KEYS); other++)
        if (keys[other].index == keys[key].index &&
            digit_for(array, &fields[other], &keys[other]).dictionary_id != 0)
            return (Digit){keys[key].dictionary_id, .radix = 1, .follows = other + 1};
    return own;
}

// The number of codes, or 0 if there would be too many.
static size_t choose_digits(GroupArray *array, const Vector *keys) {
    size_t code_count = 1;
    for (uint32_t i = 0; i < array->layout->field_count; i++) {
        Digit digit = shared_digit(array, keys, i);
        Digit *last = &array->digits[i];
        array->is_current &= digit.dictionary_id == last->dictionary_id &&
                             digit.radix == last->radix && digit.follows == last->follows;
        *last = digit;
        code_count *= digit.radix;
        if (code_count == 0 || code_count > array->max_codes) return 0;
    }
    return code_count;
}

static bool add_range_digit(const RowField *field, const Vector *key, uint32_t count,
                            uint32_t radix, uint32_t weight, uint32_t *codes, Arena *scratch,
                            Error *err) {
    Vector flat;
    TRY(vector_flatten(key, count, scratch, &flat, err));
    uint32_t base = (uint32_t)field->column.bounds.min;
    group_kernels()->add_codes(field->storage, flat.values, count, base, weight, codes);
    for (uint32_t row = 0; flat.validity && row < count; row++) {
        if (bitmap_get(flat.validity, row)) continue;
        // Swaps whatever lay under the NULL for the highest digit.
        uint32_t added = (uint32_t)storage_load_integer(field->storage, flat.values, row) - base;
        codes[row] += (radix - 1 - added) * weight;
    }
    return true;
}

static bool compute_codes(const GroupArray *array, const Vector *keys, uint32_t count,
                          Arena *scratch, const uint32_t **out, Error *err) {
    if (array->layout->field_count == 1 && array->digits[0].dictionary_id != 0) {
        *out = keys[0].index;
        return true;
    }
    uint32_t *codes = arena_array(scratch, count, sizeof *codes, err);
    TRY(*out = codes);
    uint32_t weight = 1;
    for (uint32_t i = 0; i < array->layout->field_count; i++) {
        Digit digit = array->digits[i];
        if (digit.follows) continue;
        if (digit.dictionary_id != 0)
            group_kernels()->add_codes(STORAGE_U32, keys[i].index, count, 0, weight, codes);
        else
            TRY(add_range_digit(&array->layout->fields[i], &keys[i], count, digit.radix, weight,
                                codes, scratch, err));
        weight *= digit.radix;
    }
    return true;
}

// Finds the listed rows' groups by hashing.
static bool find_in_table(const RowLayout *layout, GroupTable *table, const Vector *keys,
                          const uint32_t *rows, uint32_t count, Arena *scratch, uint32_t **groups,
                          Error *err) {
    Batch selected = {.columns = (Vector *)keys, .column_count = layout->field_count};
    TRY(batch_select(&selected, rows, count, scratch, &selected, err));
    PackedColumns packed;
    TRY(rows_pack(layout, selected.columns, count, scratch, &packed, err));
    uint64_t *hashed;
    TRY(rows_make_keys(layout, packed, scratch, &hashed, err));
    RowSpan span = {.first = hashed, .stride = row_words(layout), .count = count};
    return group_table_find(table, span, scratch, groups, err);
}

bool group_array_find(GroupArray *array, GroupTable *table, const Vector *keys, uint32_t count,
                      Arena *scratch, uint32_t **groups, Error *err) {
    *groups = NULL;
    size_t code_count = choose_digits(array, keys);
    if (code_count == 0) return true;
    if (!array->is_current) {
        TRY(region_reserve(&array->slots, code_count * sizeof(uint32_t), 0, err));
        memset(array->slots.data, 0, code_count * sizeof(uint32_t));
        array->is_current = true;
        array->code_count = code_count;
    }
    uint32_t *slots = array->slots.data;
    const uint32_t *codes;
    TRY(compute_codes(array, keys, count, scratch, &codes, err));
    uint32_t *misses = arena_buffer(scratch, count, sizeof *misses, err);
    TRY(misses);
    TRY(*groups = arena_buffer(scratch, count, sizeof **groups, err));
    size_t miss_count = group_kernels()->find_codes(slots, codes, count, *groups, misses);
    if (miss_count == 0) return true;

    uint32_t *found;
    TRY(find_in_table(array->layout, table, keys, misses, (uint32_t)miss_count, scratch, &found,
                      err));
    for (size_t i = 0; i < miss_count; i++) {
        (*groups)[misses[i]] = found[i];
        slots[codes[misses[i]]] = found[i] + 1;
    }
    return true;
}

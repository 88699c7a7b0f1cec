#include "exec/aggregate/common_key.h"

#include "kernel/key.h"

enum { SAMPLE_ROWS = 8, MIN_EQUAL_SAMPLE_ROWS = 5 };

// Items that are equal only where the keys are: a dictionary's codes, or else the values.
typedef struct Items {
    const char *first;
    size_t width;
} Items;

static bool has_items(const Vector *key, Items *out) {
    if (key->encoding == ENCODING_DICTIONARY) {
        *out = (Items){(const char *)key->index, sizeof *key->index};
        return true;
    }
    *out = (Items){key->values, type_width(key->type)};
    return key->encoding == ENCODING_FLAT && !key->validity && out->width >= sizeof(uint32_t);
}

// An item that most of a sample has, or NULL.
static const char *find_common(Items items, uint32_t count) {
    size_t step = count / SAMPLE_ROWS * items.width;
    for (size_t first = 0; step > 0 && first + MIN_EQUAL_SAMPLE_ROWS <= SAMPLE_ROWS; first++) {
        const char *item = items.first + first * step;
        size_t equal = 0;
        for (size_t i = first; i < SAMPLE_ROWS; i++)
            equal += memcmp(item, items.first + i * step, items.width) == 0;
        if (equal >= MIN_EQUAL_SAMPLE_ROWS) return item;
    }
    return NULL;
}

static bool make_one_run(Vector *key, const uint32_t *row_count, Arena *scratch, Error *err) {
    TRY(vector_flatten(key, 1, scratch, key, err));
    key->encoding = ENCODING_RUNS;
    TRY(key->index = arena_copy(scratch, row_count, sizeof *row_count, err));
    return true;
}

bool common_key_split(Batch *rows, Arena *scratch, Batch *common, Error *err) {
    *common = (Batch){0};
    Items items;
    uint32_t count = rows->row_count;
    const char *item = has_items(rows->columns, &items) ? find_common(items, count) : NULL;
    if (!item) return true;
    uint32_t *equal = arena_buffer(scratch, 2 * (size_t)count, sizeof *equal, err);
    TRY(equal);
    uint32_t *others = equal + count;
    size_t equal_count = key_kernels()->split(items.first, items.width, count, item, equal, others);

    TRY(batch_select(rows, equal, (uint32_t)equal_count, scratch, common, err));
    TRY(make_one_run(common->columns, &common->row_count, scratch, err));
    rows->row_count -= common->row_count;
    return rows->row_count == 0 || batch_select(rows, others, rows->row_count, scratch, rows, err);
}

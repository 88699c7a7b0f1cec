#include "parquet/write/statistics.h"

#include <math.h>

#include "base/big_endian.h"
#include "base/utf8.h"
#include "parquet/write/physical.h"

// Bounds lie in the footer, which every reader reads whole.
enum { MAX_BOUND_BYTES = 64 };

enum { FLOAT16_SIGN = 0x8000, FLOAT16_INFINITY = 0x7C00 };

// Orders as the number does.
static int32_t float16_rank(const String *value) {
    uint32_t bits = load_u32(value->inline_text);
    int32_t magnitude = (int32_t)(bits & (FLOAT16_SIGN - 1));
    return bits & FLOAT16_SIGN ? -magnitude : magnitude;
}

static Storage word_storage(const LayoutNode *leaf) {
    bool is_wide = stored_width(leaf) == sizeof(uint64_t);
    if (leaf->order == SORT_FLOAT) return is_wide ? STORAGE_F64 : STORAGE_F32;
    if (leaf->order == SORT_SIGNED) return is_wide ? STORAGE_I64 : STORAGE_I32;
    return is_wide ? STORAGE_U64 : STORAGE_U32;
}

int leaf_compare_bounds(const LayoutNode *leaf, const String *a, const String *b) {
    switch (leaf->order) {
    case SORT_SIGNED:
    case SORT_UNSIGNED:
    case SORT_FLOAT:
        return storage_compare(word_storage(leaf), &(Datum){.u64 = load_u64(a->inline_text)},
                               &(Datum){.u64 = load_u64(b->inline_text)});
    case SORT_FLOAT16: return float16_rank(a) - float16_rank(b);
    case SORT_BIG_ENDIAN:
        if ((a->prefix[0] ^ b->prefix[0]) & 0x80) return a->prefix[0] & 0x80 ? -1 : 1;
        return string_compare(a, b);
    default: return string_compare(a, b);
    }
}

static void set_bounds(const void *min, const void *max, size_t bytes, LeafStatistics *out) {
    out->has_bounds = true;
    out->min = string_make(min, bytes);
    out->max = string_make(max, bytes);
}

// Flipping the top bit makes unsigned numbers order as signed ones.
static inline ALWAYS_INLINE void measure_integers(Storage storage, const LayoutNode *leaf,
                                                  const void *values, size_t count,
                                                  LeafStatistics *out) {
    int64_t top_bit = storage == STORAGE_I32 ? INT32_MIN : INT64_MIN;
    int64_t flip = leaf->order == SORT_UNSIGNED ? top_bit : 0;
    int64_t min = INT64_MAX;
    int64_t max = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        int64_t value = (int64_t)storage_load_integer(storage, values, i) ^ flip;
        min = MIN(min, value);
        max = MAX(max, value);
    }
    size_t bytes = leaf->physical == PHYSICAL_BOOLEAN ? 1 : storage_width(storage);
    set_bounds(&(int64_t){min ^ flip}, &(int64_t){max ^ flip}, bytes, out);
}

// A zero is written as -0 below and +0 above, so that the bounds hold for both.
static inline ALWAYS_INLINE void measure_floats(bool is_wide, const void *values,
                                                const uint32_t *uses, size_t count,
                                                LeafStatistics *out) {
    double min = INFINITY;
    double max = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        double value = is_wide ? ((const double *)values)[i] : ((const float *)values)[i];
        if (UNLIKELY(isnan(value))) out->nans += uses ? uses[i] : 1;
        min = MIN(value, min);
        max = MAX(value, max);
    }
    if (min > max) return;
    if (min == 0) min = -0.0;
    if (max == 0) max = 0.0;
    if (is_wide)
        set_bounds(&min, &max, sizeof(double), out);
    else
        set_bounds(&(float){(float)min}, &(float){(float)max}, sizeof(float), out);
}

static void measure_float16s(const String *values, const uint32_t *uses, size_t count,
                             LeafStatistics *out) {
    int32_t min = INT32_MAX;
    int32_t max = INT32_MIN;
    for (size_t i = 0; i < count; i++) {
        int32_t rank = float16_rank(&values[i]);
        if (rank > FLOAT16_INFINITY || rank < -FLOAT16_INFINITY) {
            out->nans += uses ? uses[i] : 1;
        } else {
            min = MIN(min, rank);
            max = MAX(max, rank);
        }
    }
    if (min > max) return;
    set_bounds(&(int32_t){min <= 0 ? FLOAT16_SIGN | -min : min},
               &(int32_t){max < 0 ? FLOAT16_SIGN | -max : max}, sizeof(uint16_t), out);
}

// Eight bytes, since ids often share their first four. A short string is padded with zeros.
static uint64_t prefix_rank(const String *value) {
    return load_be64(string_text(value));
}

static void measure_strings(const LayoutNode *leaf, const String *values, size_t count,
                            LeafStatistics *out) {
    uint64_t flip = leaf->order == SORT_BIG_ENDIAN ? (uint64_t)1 << 63 : 0;
    const String *min = values;
    const String *max = values;
    uint64_t min_rank = prefix_rank(min) ^ flip;
    uint64_t max_rank = min_rank;
    for (const String *value = values + 1; value < values + count; value++) {
        uint64_t rank = prefix_rank(value) ^ flip;
        if (rank <= min_rank && (rank < min_rank || string_compare(value, min) < 0)) {
            min = value;
            min_rank = rank;
        } else if (rank >= max_rank && (rank > max_rank || string_compare(value, max) > 0)) {
            max = value;
            max_rank = rank;
        }
    }
    out->has_bounds = true;
    out->min = *min;
    out->max = *max;
}

// The length of the longest prefix of a long value that may be a bound.
static size_t short_length(const String *value, bool is_text) {
    size_t length = MAX_BOUND_BYTES;
    while (is_text && length > 0 && utf8_is_continuation(value->pointer[length]))
        length--;
    return length;
}

// Whether a prefix that ends here is still well-formed with one added to its last byte.
static bool can_raise(const char *last, bool is_text) {
    uint8_t byte = (uint8_t)*last;
    if (!is_text) return byte < 0xFF;
    return byte < 0x7F || (byte >= 0x80 && byte < 0xBF && !utf8_is_continuation(last[1]));
}

// Leaves the value whole if no prefix can be raised above it.
static bool shorten_max(LeafStatistics *out, bool is_text, Arena *arena, Error *err) {
    size_t length = short_length(&out->max, is_text);
    while (length > 0 && !can_raise(out->max.pointer + length - 1, is_text))
        length--;
    if (length == 0) return true;
    char *raised = arena_copy(arena, out->max.pointer, length, err);
    TRY(raised);
    raised[length - 1] = (char)((uint8_t)raised[length - 1] + 1);
    out->max = string_make(raised, length);
    out->max_is_short = true;
    return true;
}

static bool keep_bounds(const LayoutNode *leaf, LeafStatistics *out, Arena *arena, Error *err) {
    bool is_text = leaf->order == SORT_TEXT;
    if (leaf->physical == PHYSICAL_BYTE_ARRAY && out->min.length > MAX_BOUND_BYTES) {
        out->min = string_make(out->min.pointer, short_length(&out->min, is_text));
        out->min_is_short = true;
    }
    if (leaf->physical == PHYSICAL_BYTE_ARRAY && out->max.length > MAX_BOUND_BYTES)
        TRY(shorten_max(out, is_text, arena, err));
    return string_keep(&out->min, arena, err) && string_keep(&out->max, arena, err);
}

bool leaf_statistics_measure(const LayoutNode *leaf, const void *stored, const uint32_t *uses,
                             size_t count, Arena *arena, LeafStatistics *statistics, Error *err) {
    if (count == 0 || leaf->order == SORT_NONE) return true;
    if (leaf->order == SORT_FLOAT16)
        measure_float16s(stored, uses, count, statistics);
    else if (stored_as_string(leaf))
        measure_strings(leaf, stored, count, statistics);
    else if (leaf->physical == PHYSICAL_FLOAT)
        measure_floats(false, stored, uses, count, statistics);
    else if (leaf->physical == PHYSICAL_DOUBLE)
        measure_floats(true, stored, uses, count, statistics);
    else if (leaf->physical == PHYSICAL_INT64)
        measure_integers(STORAGE_I64, leaf, stored, count, statistics);
    else
        measure_integers(STORAGE_I32, leaf, stored, count, statistics);
    return keep_bounds(leaf, statistics, arena, err);
}

void leaf_statistics_add(const LayoutNode *leaf, LeafStatistics *whole,
                         const LeafStatistics *part) {
    whole->entries += part->entries;
    whole->nulls += part->nulls;
    whole->nans += part->nans;
    if (!part->has_bounds) return;
    if (!whole->has_bounds || leaf_compare_bounds(leaf, &part->min, &whole->min) < 0) {
        whole->min = part->min;
        whole->min_is_short = part->min_is_short;
    }
    if (!whole->has_bounds || leaf_compare_bounds(leaf, &part->max, &whole->max) > 0) {
        whole->max = part->max;
        whole->max_is_short = part->max_is_short;
    }
    whole->has_bounds = true;
}

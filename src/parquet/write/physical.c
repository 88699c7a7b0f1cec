#include "parquet/write/physical.h"

#include "kernel/gather.h"
#include "vector/number/float16.h"
#include "vector/text/text_format.h"
#include "vector/time/calendar.h"
#include "vector/uuid.h"

static bool fail_to_store(const LayoutNode *leaf, const void *datum, const char *as, Arena *arena,
                          Error *err) {
    Buffer text = buffer_new(arena);
    Type type = leaf->type.id == TYPE_TIMESTAMPTZ ? type_of(TYPE_TIMESTAMP) : leaf->type;
    text_format(type, datum, NULL, &text);
    TRY(buffer_text(&text, err));
    return FAIL(err, SQLSTATE_DATA_EXCEPTION, "cannot store \"%.100s\" as %s", text.data, as);
}

static inline ALWAYS_INLINE void to_words_from(Storage storage, const void *values, size_t count,
                                               uint32_t *out) {
    for (size_t i = 0; i < count; i++)
        out[i] = (uint32_t)storage_load_integer(storage, values, i);
}

static void to_words(Storage storage, const void *values, size_t count, uint32_t *out) {
    switch (storage) {
    case STORAGE_I8: to_words_from(STORAGE_I8, values, count, out); break;
    case STORAGE_I16: to_words_from(STORAGE_I16, values, count, out); break;
    case STORAGE_U8: to_words_from(STORAGE_U8, values, count, out); break;
    case STORAGE_U16: to_words_from(STORAGE_U16, values, count, out); break;
    default: to_words_from(STORAGE_I64, values, count, out); break;
    }
}

// A twin has the right unit already.
static bool changes_unit(const LayoutNode *leaf) {
    return type_has_seconds(leaf->type) &&
           (leaf->unit == PARQUET_MILLIS || leaf->unit == PARQUET_NANOS);
}

// DuckDB reads minus infinity only as the negation of infinity.
static void mirror_infinity(const LayoutNode *leaf, void *stored, size_t count) {
    if (leaf->type.id == TYPE_DATE)
        for (int32_t *days = stored; count > 0; count--, days++)
            *days = MAX(*days, -DATE_INFINITY);
    if (type_is_timestamp(leaf->type))
        for (int64_t *time = stored; count > 0; count--, time++)
            *time = MAX(*time, -TIMESTAMP_INFINITY);
}

static bool change_unit(const LayoutNode *leaf, const int64_t *micros, size_t count, Arena *arena,
                        void *out, Error *err) {
    bool is_finer = leaf->unit == PARQUET_NANOS;
    Storage storage = leaf->physical == PHYSICAL_INT32 ? STORAGE_I32 : STORAGE_I64;
    for (size_t i = 0; i < count; i++) {
        int64_t stored = micros[i] / 1000;
        if (!is_finer && !timestamp_is_finite(micros[i]))
            stored = MAX(micros[i], -TIMESTAMP_INFINITY);
        else if (is_finer ? __builtin_mul_overflow(micros[i], 1000, &stored)
                          : micros[i] % 1000 != 0)
            return fail_to_store(leaf, &micros[i], is_finer ? "nanoseconds" : "milliseconds", arena,
                                 err);
        storage_store_integer(storage, out, i, stored);
    }
    return true;
}

static void to_int96(int64_t micros, char *out) {
    int64_t of_day = micros % MICROSECONDS_PER_DAY;
    int32_t day = (int32_t)(micros / MICROSECONDS_PER_DAY - (of_day < 0) + JULIAN_DAY_OF_1970);
    int64_t nanos = (of_day < 0 ? of_day + MICROSECONDS_PER_DAY : of_day) * 1000;
    memcpy(out, &nanos, sizeof nanos);
    memcpy(out + sizeof nanos, &day, sizeof day);
}

// Writes 16 bytes, of which the first `bytes` count.
static void to_big_endian(UInt128 number, size_t bytes, char *out) {
    store_be128(out, number << 8 * (sizeof number - bytes));
}

// Unsigned months, days and milliseconds.
static bool to_interval(const LayoutNode *leaf, const Interval *interval, Arena *arena, char *out,
                        Error *err) {
    int64_t millis = interval->microseconds / 1000;
    uint32_t parts[] = {(uint32_t)interval->months, (uint32_t)interval->days, (uint32_t)millis};
    memcpy(out, parts, sizeof parts);
    if (interval->months >= 0 && interval->days >= 0 &&
        (int64_t)parts[2] * 1000 == interval->microseconds)
        return true;
    (void)fail_to_store(leaf, interval, "a Parquet interval", arena, err);
    error_hint(err, "It has no negative parts, no microseconds and at most 1193 hours. Cast the "
                    "column to text, or write extract(epoch FROM ...).");
    return false;
}

static bool to_fixed_bytes(const LayoutNode *leaf, const void *values, size_t count, Arena *arena,
                           String *out, Error *err) {
    size_t width = leaf->fixed_bytes;
    char *bytes = arena_buffer(arena, count, width, err);
    TRY(bytes);
    const UInt128 *numbers = values;
    for (size_t i = 0; i < count; i++, bytes += width) {
        switch (leaf->type.id) {
        case TYPE_NUMERIC: to_big_endian(numbers[i], width, bytes); break;
        case TYPE_UUID: uuid_store(bytes, (Int128)numbers[i]); break;
        case TYPE_FLOAT32:
            memcpy(bytes, &(uint16_t){float16_bits(((const float *)values)[i])}, sizeof(uint16_t));
            break;
        case TYPE_INTERVAL:
            TRY(to_interval(leaf, (const Interval *)values + i, arena, bytes, err));
            break;
        default: to_int96(((const int64_t *)values)[i], bytes); break;
        }
        out[i] = string_make(bytes, width);
    }
    return true;
}

static bool check_lengths(const LayoutNode *leaf, const String *strings, size_t count, Arena *arena,
                          Error *err) {
    for (size_t i = 0; i < count; i++)
        if (strings[i].length != leaf->fixed_bytes)
            return fail_to_store(leaf, &strings[i], "bytes of the column's length", arena, err);
    return true;
}

static bool is_stored_as_held(const LayoutNode *leaf) {
    if (stored_as_string(leaf)) return type_storage(leaf->type) == STORAGE_STRING;
    return stored_width(leaf) == type_width(leaf->type) && !changes_unit(leaf);
}

bool stored_values(const LayoutNode *leaf, const Vector *values, uint32_t count, Arena *arena,
                   void *out, Error *err) {
    if (count == 0) return true;
    if (leaf->logical == ANNOTATION_NULL)
        return FAIL(err, SQLSTATE_DATA_EXCEPTION, "\"%s\" can only be NULL", leaf->name);
    if (is_stored_as_held(leaf)) {
        size_t width = stored_width(leaf);
        if (values->encoding == ENCODING_FLAT)
            memcpy(out, values->values, count * width);
        else
            gather_kernels()->gather(values->values, width, values->index, count, out);
        mirror_infinity(leaf, out, count);
        return leaf->fixed_bytes == 0 || check_lengths(leaf, out, count, arena, err);
    }
    Vector flat;
    TRY(vector_flatten(values, count, arena, &flat, err));
    if (stored_as_string(leaf)) return to_fixed_bytes(leaf, flat.values, count, arena, out, err);
    if (changes_unit(leaf)) return change_unit(leaf, flat.values, count, arena, out, err);
    to_words(type_storage(leaf->type), flat.values, count, out);
    return true;
}

size_t stored_plain_bytes(const LayoutNode *leaf, const void *stored, size_t count) {
    if (leaf->physical == PHYSICAL_BOOLEAN) return divide_up(count, 8);
    if (leaf->physical != PHYSICAL_BYTE_ARRAY)
        return count * (stored_as_string(leaf) ? leaf->fixed_bytes : stored_width(leaf));
    size_t bytes = count * sizeof(uint32_t);
    for (size_t i = 0; i < count; i++)
        bytes += ((const String *)stored)[i].length;
    return bytes;
}

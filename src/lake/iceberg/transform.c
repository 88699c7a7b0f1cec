#include "lake/iceberg/transform.h"

#include <strings.h>

#include "base/utf8.h"
#include "lake/iceberg/manifest/single_value.h"
#include "vector/time/calendar.h"

static const char *const kind_names[] = {
    [TRANSFORM_IDENTITY] = "identity", [TRANSFORM_YEAR] = "year", [TRANSFORM_MONTH] = "month",
    [TRANSFORM_DAY] = "day",           [TRANSFORM_HOUR] = "hour", [TRANSFORM_BUCKET] = "bucket",
    [TRANSFORM_TRUNCATE] = "truncate", [TRANSFORM_VOID] = "void"};

static bool is_time_unit(TransformKind kind) {
    return kind >= TRANSFORM_YEAR && kind <= TRANSFORM_HOUR;
}

bool transform_kind_from_name(const char *name, TransformKind *out) {
    for (*out = TRANSFORM_IDENTITY; *out < TRANSFORM_VOID; ++*out) {
        size_t length = strlen(kind_names[*out]);
        if (strncasecmp(name, kind_names[*out], length) != 0) continue;
        if (!name[length] || (is_time_unit(*out) && strcasecmp(name + length, "s") == 0))
            return true;
    }
    return false;
}

const char *transform_kind_name(TransformKind kind) {
    return kind_names[kind];
}

bool transform_accepts(Transform transform, Type stored) {
    TRY(!type_is_nested(stored));
    switch (transform.kind) {
    case TRANSFORM_YEAR:
    case TRANSFORM_MONTH:
    case TRANSFORM_DAY: return stored.id == TYPE_DATE || type_is_timestamp(stored);
    case TRANSFORM_HOUR: return type_is_timestamp(stored);
    case TRANSFORM_BUCKET: return stored.id != TYPE_BOOL && !type_is_float(stored);
    case TRANSFORM_TRUNCATE: return type_is_exact(stored) || type_storage(stored) == STORAGE_STRING;
    default: return true;
    }
}

Type transform_result_type(Transform transform, Type stored) {
    switch (transform.kind) {
    case TRANSFORM_IDENTITY:
    case TRANSFORM_VOID: return stored;
    case TRANSFORM_DAY: return type_of(TYPE_DATE);
    case TRANSFORM_TRUNCATE: // Rounding down may leave a small integer's range.
        return type_is_integer(stored) && stored.id != TYPE_INT64 ? type_of(TYPE_INT32) : stored;
    default: return type_of(TYPE_INT32);
    }
}

// ---- Times

// Infinities count as the numbers that hold them, because that is all that other engines see.
static int32_t count_units(TransformKind unit, Type type, const void *values, uint32_t at) {
    int64_t time = (int64_t)storage_load_integer(type_storage(type), values, at);
    if (unit == TRANSFORM_HOUR) {
        int64_t hours = floor_divide(time, MICROSECONDS_PER_HOUR);
        return (int32_t)MAX(MIN(hours, INT32_MAX), INT32_MIN);
    }
    int64_t days = type.id == TYPE_DATE ? time : floor_divide(time, MICROSECONDS_PER_DAY);
    if (unit == TRANSFORM_DAY) return (int32_t)days;
    // The calendar repeats every 400 years, which brings any day within its range.
    int64_t cycles = floor_divide(days, DAYS_PER_400_YEARS);
    CivilDate date = calendar_from_days((int32_t)floor_remainder(days, DAYS_PER_400_YEARS));
    int64_t years = cycles * 400 + date.year - EPOCH_YEAR;
    return (int32_t)(unit == TRANSFORM_YEAR ? years : years * 12 + date.month - 1);
}

// ---- Buckets

static uint32_t rotate_left(uint32_t word, unsigned bits) {
    return word << bits | word >> (32 - bits);
}

static uint32_t scramble(uint32_t word) {
    return rotate_left(word * 0xCC9E2D51, 15) * 0x1B873593;
}

// The 32-bit MurmurHash3 with a seed of 0, which the specification prescribes.
static uint32_t murmur3(const char *bytes, size_t length) {
    uint32_t hash = 0;
    size_t at = 0;
    for (; at + sizeof hash <= length; at += sizeof hash)
        hash = rotate_left(hash ^ scramble(load_u32(bytes + at)), 13) * 5 + 0xE6546B64;
    uint32_t tail = 0;
    memcpy(&tail, bytes + at, length - at);
    hash ^= scramble(tail) ^ (uint32_t)length;
    hash = (hash ^ hash >> 16) * 0x85EBCA6B;
    hash = (hash ^ hash >> 13) * 0xC2B2AE35;
    return hash ^ hash >> 16;
}

static uint32_t hash_value(Type type, const void *values, uint32_t at) {
    Storage storage = type_storage(type);
    if (storage == STORAGE_STRING) {
        const String *string = (const String *)values + at;
        return murmur3(string_text(string), string->length);
    }
    Int128 number = storage_load_integer(storage, values, at);
    if (type.id != TYPE_NUMERIC && type.id != TYPE_UUID)
        return murmur3((const char *)&number, sizeof(int64_t));
    char room[SINGLE_VALUE_FIXED_BYTES];
    Value value = value_integer(type, number);
    String bytes = single_value_write(&value, room);
    return murmur3(string_text(&bytes), bytes.length);
}

// ---- Truncating

static String truncate_string(const String *string, bool is_text, uint32_t width) {
    const char *text = string_text(string);
    size_t length = is_text ? 0 : MIN(string->length, width);
    for (uint32_t characters = 0; is_text && length < string->length; length++)
        if (!utf8_is_continuation(text[length]) && characters++ == width) break;
    return string_make(text, length);
}

static bool truncate_value(const Vector *stored, uint32_t at, int32_t width, Vector *out,
                           Error *err) {
    Storage storage = type_storage(stored->type);
    if (storage == STORAGE_STRING) {
        ((String *)out->values)[at] = truncate_string((const String *)stored->values + at,
                                                      type_is_text(stored->type), (uint32_t)width);
        return true;
    }
    Int128 number = storage_load_integer(storage, stored->values, at);
    Int128 rest = number % width;
    Value result;
    if (!single_value_from_integer(out->type, number - (rest < 0 ? rest + width : rest), &result))
        return FAIL(err, SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE,
                    "a value rounded down to its partition is out of range for type %s",
                    type_name(out->type).text);
    storage_store_integer(type_storage(out->type), out->values, at, value_as_integer(&result));
    return true;
}

bool transform_vector(Transform transform, const Vector *stored, Arena *scratch, Vector *out,
                      Error *err) {
    assert(transform.kind != TRANSFORM_VOID); // No table that tarn writes has it.
    if (transform.kind == TRANSFORM_IDENTITY) {
        *out = *stored;
        return true;
    }
    Vector result = *stored;
    result.type = transform_result_type(transform, stored->type);
    result.dictionary_id = 0;
    size_t width = type_width(result.type);
    TRY(result.values = arena_buffer(scratch, stored->value_count, width, err));
    memset(result.values, 0, stored->value_count * width);
    int32_t *numbers = result.values;
    for (uint32_t at = 0; at < stored->value_count; at++) {
        if (!validity_get(stored->validity, at)) continue;
        if (transform.kind == TRANSFORM_TRUNCATE)
            TRY(truncate_value(stored, at, transform.size, &result, err));
        else if (transform.kind == TRANSFORM_BUCKET)
            numbers[at] = (int32_t)(hash_value(stored->type, stored->values, at) & INT32_MAX) %
                          transform.size;
        else
            numbers[at] = count_units(transform.kind, stored->type, stored->values, at);
    }
    *out = result;
    return true;
}

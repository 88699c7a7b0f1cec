#include "lake/iceberg/manifest/single_value.h"

#include "lake/iceberg/stored_type.h"
#include "vector/bounds.h"
#include "vector/uuid.h"

void big_endian_write(Int128 number, size_t bytes, char *out) {
    for (size_t i = 0; i < bytes; i++)
        out[bytes - 1 - i] = (char)(number >> (8 * i));
}

static Int128 big_endian_read(const char *bytes, size_t length) {
    UInt128 number = (int8_t)bytes[0] < 0 ? ~(UInt128)0 : 0;
    for (size_t i = 0; i < length; i++)
        number = number << 8 | (uint8_t)bytes[i];
    return (Int128)number;
}

static size_t shortest_bytes(Int128 number) {
    size_t bytes = 1;
    for (Int128 rest = (number < 0 ? ~number : number) >> 7; rest > 0; rest >>= 8)
        bytes++;
    return bytes;
}

String single_value_write(const Value *value, char room[SINGLE_VALUE_FIXED_BYTES]) {
    Type stored = lake_stored_leaf(value->type);
    size_t bytes = type_width(stored);
    if (type_storage(stored) == STORAGE_STRING) return value->as.string;
    if (type_is_float(stored) || stored.id == TYPE_BOOL)
        return string_make(memcpy(room, &value->as, bytes), bytes);
    Int128 number = value_as_integer(value);
    if (stored.id == TYPE_UUID) {
        uuid_store(room, number);
    } else if (stored.id == TYPE_NUMERIC) {
        bytes = shortest_bytes(number);
        big_endian_write(number, bytes, room);
    } else {
        bytes = MAX(bytes, sizeof(int32_t));
        memcpy(room, &number, bytes);
    }
    return string_make(room, bytes);
}

bool single_value_from_integer(Type type, Int128 number, Value *out) {
    Bounds bounds = bounds_of_type(type);
    TRY(!bounds.has_range || (number >= bounds.min && number <= bounds.max));
    *out = value_integer(type, number);
    return true;
}

static bool read_float(Type type, const char *bytes, size_t length, Value *out) {
    TRY(length == sizeof(float) || length == type_width(type));
    Datum datum;
    memcpy(&datum, bytes, length);
    *out = value_float(type, length == sizeof(float) ? (double)datum.f32 : datum.f64);
    return true;
}

bool single_value_read(Type type, const char *bytes, size_t length, Value *out) {
    Type stored = lake_stored_leaf(type);
    TRY(!type_is_nested(type) && type.id != TYPE_INTERVAL && type.id != TYPE_OPAQUE &&
        length <= STRING_MAX_BYTES);
    if (type_storage(stored) == STORAGE_STRING) {
        *out = value_string(type, bytes, length);
        return true;
    }
    TRY(length > 0 && length <= SINGLE_VALUE_FIXED_BYTES);
    switch (stored.id) {
    case TYPE_BOOL: *out = value_bool(bytes[0] != 0); return true;
    case TYPE_FLOAT32:
    case TYPE_FLOAT64: return read_float(type, bytes, length, out);
    case TYPE_NUMERIC: return single_value_from_integer(type, big_endian_read(bytes, length), out);
    case TYPE_UUID:
        TRY(length == UUID_BYTES);
        *out = value_integer(type, uuid_load(bytes));
        return true;
    default: break;
    }
    if (length == sizeof(int64_t))
        return single_value_from_integer(type, (int64_t)load_u64(bytes), out);
    // Four bytes for a timestamp are the days of a date that was promoted.
    return length == sizeof(int32_t) && !type_has_seconds(type) &&
           single_value_from_integer(type, (int32_t)load_u32(bytes), out);
}

// Reads Thrift's compact protocol. After the first fault every read gives zero and every struct
// ends, so a parser reads freely and looks at `failed` once.
//
//     for (ThriftField field = {0}; thrift_next_field(thrift, &field);) {
//         if (field.id == 1) rows = thrift_i64(thrift, field.type);
//         else thrift_skip(thrift, field.type);
//     }
#pragma once

#include "parquet/bytes.h"

typedef enum ThriftType {
    THRIFT_TRUE = 1,
    THRIFT_FALSE,
    THRIFT_I8,
    THRIFT_I16,
    THRIFT_I32,
    THRIFT_I64,
    THRIFT_DOUBLE,
    THRIFT_BINARY,
    THRIFT_LIST,
    THRIFT_SET,
    THRIFT_MAP,
    THRIFT_STRUCT,
    THRIFT_UUID
} ThriftType;

typedef struct Thrift {
    Bytes bytes;
    bool failed;
    bool ran_out; // The fault was the end of the input, so more input might mend it.
} Thrift;

typedef struct ThriftField {
    int32_t id;
    ThriftType type;
} ThriftField;

// The inline functions below take the common cases themselves, and leave the rest to these.
bool thrift_next_field_slowly(Thrift *thrift, ThriftField *field);
int64_t thrift_i64_slowly(Thrift *thrift, ThriftType type);

// Returns false at the end of the struct.
static inline bool thrift_next_field(Thrift *thrift, ThriftField *field) {
    if (UNLIKELY(thrift->failed || bytes_left(thrift->bytes) == 0))
        return thrift_next_field_slowly(thrift, field);
    uint8_t header = *thrift->bytes.at;
    bool has_full_id = header != 0 && header >> 4 == 0;
    if (UNLIKELY(has_full_id || field->id > INT8_MAX))
        return thrift_next_field_slowly(thrift, field);
    thrift->bytes.at++;
    if (header == 0) return false;
    field->id += header >> 4;
    field->type = header & 0x0F;
    return true;
}

// Each of these takes the type that the input declared, and fails if it is another.
bool thrift_bool(Thrift *thrift, ThriftType type);
Bytes thrift_binary(Thrift *thrift, ThriftType type);

static inline int64_t thrift_i64(Thrift *thrift, ThriftType type) {
    Bytes rest = thrift->bytes;
    int64_t value;
    if (UNLIKELY(thrift->failed || type < THRIFT_I16 || type > THRIFT_I64 ||
                 !bytes_zigzag(&rest, &value)))
        return thrift_i64_slowly(thrift, type);
    thrift->bytes.at = rest.at;
    return value;
}

static inline int32_t thrift_i32(Thrift *thrift, ThriftType type) {
    int64_t value = thrift_i64(thrift, type);
    if (LIKELY(value >= INT32_MIN && value <= INT32_MAX)) return (int32_t)value;
    thrift->failed = true;
    return 0;
}

// Starts a struct, and gives the field to pass to thrift_next_field.
ThriftField thrift_struct(Thrift *thrift, ThriftType type);

// These start a list and give the number of its items, which the input is long enough to hold.
uint32_t thrift_list(Thrift *thrift, ThriftType type, size_t min_item_bytes, ThriftType *item_type);
uint32_t thrift_struct_list(Thrift *thrift, ThriftType type, size_t min_struct_bytes);

// Skips a union and gives the id of its member.
int32_t thrift_union_id(Thrift *thrift, ThriftType type);

void thrift_skip(Thrift *thrift, ThriftType type);

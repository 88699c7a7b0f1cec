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

// Returns false at the end of the struct.
bool thrift_next_field(Thrift *thrift, ThriftField *field);

// Each of these takes the type that the input declared, and fails if it is another.
bool thrift_bool(Thrift *thrift, ThriftType type);
int32_t thrift_i32(Thrift *thrift, ThriftType type);
int64_t thrift_i64(Thrift *thrift, ThriftType type);
Bytes thrift_binary(Thrift *thrift, ThriftType type);

// Starts a struct, and gives the field to pass to thrift_next_field.
ThriftField thrift_struct(Thrift *thrift, ThriftType type);

// These start a list and give the number of its items, which the input is long enough to hold.
uint32_t thrift_list(Thrift *thrift, ThriftType type, size_t min_item_bytes, ThriftType *item_type);
uint32_t thrift_struct_list(Thrift *thrift, ThriftType type, size_t min_struct_bytes);

// Skips a union and gives the id of its member.
int32_t thrift_union_id(Thrift *thrift, ThriftType type);

void thrift_skip(Thrift *thrift, ThriftType type);

#include "parquet/thrift.h"

// Parquet's own structs nest fewer than ten deep.
enum { MAX_SKIP_DEPTH = 32 };

static bool require(Thrift *thrift, bool condition) {
    thrift->failed |= !condition;
    return !thrift->failed;
}

static bool require_input(Thrift *thrift, bool is_enough) {
    if (!is_enough && !thrift->failed) thrift->ran_out = true;
    return require(thrift, is_enough);
}

static Bytes take(Thrift *thrift, uint64_t length) {
    Bytes taken = {0};
    require_input(thrift, !thrift->failed && bytes_take(&thrift->bytes, length, &taken));
    return taken;
}

static uint8_t read_byte(Thrift *thrift) {
    Bytes byte = take(thrift, 1);
    return byte.at ? *byte.at : 0;
}

static uint64_t read_varint(Thrift *thrift) {
    uint64_t value;
    return require_input(thrift, bytes_varint(&thrift->bytes, &value)) ? value : 0;
}

bool thrift_next_field_slowly(Thrift *thrift, ThriftField *field) {
    uint8_t header = read_byte(thrift);
    if (header == 0) return false;
    field->type = header & 0x0F;
    field->id = header >> 4 ? field->id + (header >> 4) : thrift_i32(thrift, THRIFT_I16);
    return require(thrift, field->id <= INT16_MAX);
}

bool thrift_bool(Thrift *thrift, ThriftType type) {
    return require(thrift, type == THRIFT_TRUE || type == THRIFT_FALSE) && type == THRIFT_TRUE;
}

int64_t thrift_i64_slowly(Thrift *thrift, ThriftType type) {
    if (!require(thrift, type >= THRIFT_I8 && type <= THRIFT_I64)) return 0;
    if (type == THRIFT_I8) return (int8_t)read_byte(thrift);
    int64_t value;
    return require_input(thrift, bytes_zigzag(&thrift->bytes, &value)) ? value : 0;
}

Bytes thrift_binary(Thrift *thrift, ThriftType type) {
    require(thrift, type == THRIFT_BINARY);
    return take(thrift, read_varint(thrift));
}

ThriftField thrift_struct(Thrift *thrift, ThriftType type) {
    require(thrift, type == THRIFT_STRUCT);
    return (ThriftField){0};
}

static uint64_t read_list_header(Thrift *thrift, ThriftType *item_type) {
    uint8_t header = read_byte(thrift);
    *item_type = header & 0x0F;
    return header >> 4 == 0x0F ? read_varint(thrift) : (uint64_t)(header >> 4);
}

uint32_t thrift_list(Thrift *thrift, ThriftType type, size_t min_item_bytes,
                     ThriftType *item_type) {
    require(thrift, type == THRIFT_LIST);
    uint64_t count = read_list_header(thrift, item_type);
    bool fits = count <= INT32_MAX && count * min_item_bytes <= bytes_left(thrift->bytes);
    return require_input(thrift, fits) ? (uint32_t)count : 0;
}

uint32_t thrift_struct_list(Thrift *thrift, ThriftType type, size_t min_struct_bytes) {
    ThriftType item_type;
    uint32_t count = thrift_list(thrift, type, min_struct_bytes, &item_type);
    return require(thrift, count == 0 || item_type == THRIFT_STRUCT) ? count : 0;
}

int32_t thrift_union_id(Thrift *thrift, ThriftType type) {
    ThriftField field = thrift_struct(thrift, type);
    while (thrift_next_field(thrift, &field))
        thrift_skip(thrift, field.type);
    return field.id;
}

static void skip_value(Thrift *thrift, ThriftType type, unsigned depth);

// Every item takes at least a byte, so a false count ends with the input.
static void skip_item(Thrift *thrift, ThriftType type, unsigned depth) {
    skip_value(thrift, type == THRIFT_TRUE || type == THRIFT_FALSE ? THRIFT_I8 : type, depth);
}

static void skip_list(Thrift *thrift, unsigned depth) {
    ThriftType item_type;
    for (uint64_t left = read_list_header(thrift, &item_type); left > 0 && !thrift->failed; left--)
        skip_item(thrift, item_type, depth);
}

static void skip_map(Thrift *thrift, unsigned depth) {
    uint64_t left = read_varint(thrift);
    uint8_t types = left > 0 ? read_byte(thrift) : 0;
    for (; left > 0 && !thrift->failed; left--) {
        skip_item(thrift, types >> 4, depth);
        skip_item(thrift, types & 0x0F, depth);
    }
}

static void skip_value(Thrift *thrift, ThriftType type, unsigned depth) {
    if (!require(thrift, depth < MAX_SKIP_DEPTH)) return;
    switch (type) {
    case THRIFT_TRUE:
    case THRIFT_FALSE: break;
    case THRIFT_DOUBLE: take(thrift, 8); break;
    case THRIFT_UUID: take(thrift, 16); break;
    case THRIFT_BINARY: thrift_binary(thrift, type); break;
    case THRIFT_LIST:
    case THRIFT_SET: skip_list(thrift, depth + 1); break;
    case THRIFT_MAP: skip_map(thrift, depth + 1); break;
    case THRIFT_STRUCT:
        for (ThriftField field = {0}; thrift_next_field(thrift, &field);)
            skip_value(thrift, field.type, depth + 1);
        break;
    default: thrift_i64(thrift, type); break;
    }
}

void thrift_skip(Thrift *thrift, ThriftType type) {
    skip_value(thrift, type, 0);
}

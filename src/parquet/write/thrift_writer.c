#include "parquet/write/thrift_writer.h"

// What the upper half of a header byte can hold.
enum { MAX_SHORT_STEP = 15, MAX_SHORT_LIST = 14 };

void buffer_append_varint(Buffer *out, uint64_t number) {
    for (; number >= 0x80; number >>= 7)
        buffer_append_char(out, (char)(number | 0x80));
    buffer_append_char(out, (char)number);
}

void buffer_append_zigzag(Buffer *out, int64_t number) {
    buffer_append_varint(out, (uint64_t)number << 1 ^ (uint64_t)(number >> 63));
}

static void put_field(ThriftWriter *writer, int32_t id, ThriftType type) {
    int32_t step = id - writer->last_id;
    assert(step > 0);
    buffer_append_char(writer->out, (char)((step <= MAX_SHORT_STEP ? step << 4 : 0) | (int)type));
    if (step > MAX_SHORT_STEP) buffer_append_zigzag(writer->out, id);
    writer->last_id = id;
}

void thrift_put_bool(ThriftWriter *writer, int32_t id, bool value) {
    put_field(writer, id, value ? THRIFT_TRUE : THRIFT_FALSE);
}

void thrift_put_i8(ThriftWriter *writer, int32_t id, int8_t value) {
    put_field(writer, id, THRIFT_I8);
    buffer_append(writer->out, &value, 1);
}

void thrift_put_i32(ThriftWriter *writer, int32_t id, int32_t value) {
    put_field(writer, id, THRIFT_I32);
    buffer_append_zigzag(writer->out, value);
}

void thrift_put_i64(ThriftWriter *writer, int32_t id, int64_t value) {
    put_field(writer, id, THRIFT_I64);
    buffer_append_zigzag(writer->out, value);
}

void thrift_put_string_item(Buffer *out, String value) {
    buffer_append_varint(out, value.length);
    buffer_append(out, string_text(&value), value.length);
}

void thrift_put_string(ThriftWriter *writer, int32_t id, String value) {
    put_field(writer, id, THRIFT_BINARY);
    thrift_put_string_item(writer->out, value);
}

void thrift_put_text(ThriftWriter *writer, int32_t id, const char *text) {
    thrift_put_string(writer, id, string_make(text, strlen(text)));
}

ThriftWriter thrift_put_struct(ThriftWriter *writer, int32_t id) {
    put_field(writer, id, THRIFT_STRUCT);
    return (ThriftWriter){writer->out};
}

void thrift_put_empty_struct(ThriftWriter *writer, int32_t id) {
    ThriftWriter empty = thrift_put_struct(writer, id);
    thrift_put_end(&empty);
}

void thrift_put_choice(ThriftWriter *writer, int32_t id, int32_t member) {
    ThriftWriter choice = thrift_put_struct(writer, id);
    thrift_put_empty_struct(&choice, member);
    thrift_put_end(&choice);
}

void thrift_put_list(ThriftWriter *writer, int32_t id, ThriftType item, size_t count) {
    put_field(writer, id, THRIFT_LIST);
    buffer_append_char(writer->out, (char)(MIN(count, (size_t)MAX_SHORT_LIST + 1) << 4 | item));
    if (count > MAX_SHORT_LIST) buffer_append_varint(writer->out, count);
}

void thrift_put_end(ThriftWriter *writer) {
    buffer_append_char(writer->out, 0);
}

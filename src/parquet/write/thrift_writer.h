// Writes Thrift's compact protocol. A struct is written through a ThriftWriter of its own, which
// remembers the last field's id.
//
//     ThriftWriter header = thrift_put_struct(&page, 5);
//     thrift_put_i32(&header, 1, count);
//     thrift_put_end(&header);
#pragma once

#include "base/buffer.h"
#include "kernel/string_view.h"
#include "parquet/thrift.h"

typedef struct ThriftWriter {
    Buffer *out;
    int32_t last_id;
} ThriftWriter;

// Seven bits a byte, lowest first.
void buffer_append_varint(Buffer *out, uint64_t number);

// A varint whose lowest bit is the sign, as every integer in a list is.
void buffer_append_zigzag(Buffer *out, int64_t number);

// Fields come in rising order of their ids.
void thrift_put_bool(ThriftWriter *writer, int32_t id, bool value);
void thrift_put_i8(ThriftWriter *writer, int32_t id, int8_t value);
void thrift_put_i32(ThriftWriter *writer, int32_t id, int32_t value);
void thrift_put_i64(ThriftWriter *writer, int32_t id, int64_t value);
void thrift_put_string(ThriftWriter *writer, int32_t id, String value);
void thrift_put_text(ThriftWriter *writer, int32_t id, const char *text);
ThriftWriter thrift_put_struct(ThriftWriter *writer, int32_t id);
void thrift_put_empty_struct(ThriftWriter *writer, int32_t id);

// A union whose member is an empty struct.
void thrift_put_choice(ThriftWriter *writer, int32_t id, int32_t member);

// The items follow. A struct among them starts a new ThriftWriter.
void thrift_put_list(ThriftWriter *writer, int32_t id, ThriftType item, size_t count);
void thrift_put_string_item(Buffer *out, String value);

void thrift_put_end(ThriftWriter *writer);

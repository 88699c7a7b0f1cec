// Writes an Avro container file in memory, as one block without compression.
#pragma once

#include "base/buffer.h"
#include "lake/iceberg/definition.h"

// An int, a count and a union's branch are written so too.
void avro_write_long(int64_t number, Buffer *out);
void avro_write_bytes(const void *data, size_t bytes, Buffer *out);

static inline void avro_write_text(const char *text, Buffer *out) {
    avro_write_bytes(text, strlen(text), out);
}

// For a union of null and another type, in that order.
static inline void avro_write_presence(bool is_present, Buffer *out) {
    avro_write_long(is_present, out);
}

typedef struct AvroContents {
    const LakeProperty *header; // With "avro.schema".
    uint32_t header_count;
    const Buffer *records;
    uint32_t record_count;
} AvroContents;

MUST_USE bool avro_write_file(AvroContents contents, Buffer *out, Error *err);

// Reads the records of an Avro container file, by the schema that the file carries.
// Ownership: the reader borrows the file's bytes, which have buffer slack. Threads: one at a time.
#pragma once

#include "base/array.h"
#include "lake/avro/schema.h"
#include "parquet/bytes.h"

#define AVRO_MAGIC "Obj\x01"

// Avro has no checksum, so tarn puts one of all the records in the header. Without it, a damaged
// bound or a lost block would give wrong rows instead of an error.
#define AVRO_CHECKSUM_KEY "tarn.records-crc32"

enum { AVRO_SYNC_BYTES = 16, AVRO_CHECKSUM_BYTES = sizeof "01234567" };

void avro_checksum_text(uint32_t checksum, char out[AVRO_CHECKSUM_BYTES]);

// Of a union, the branch that it took.
typedef struct AvroValue {
    AvroKind kind;
    int32_t field_id;
    union {
        int64_t number; // Of a boolean or a long.
        Bytes bytes;    // Of bytes, a fixed, a float or a double.
        // A record's fields, an array's items, or a map's keys and values in turn.
        ARRAY(struct AvroValue) items;
    };
} AvroValue;

typedef struct AvroReader {
    AvroValue header;
    AvroType schema;
    Bytes codec, sync;
    Bytes rest, block;
    int64_t records_left; // In the block.
    uint32_t checksum;    // Of the blocks so far.
    Arena *block_arena, *record_arena;
} AvroReader;

MUST_USE bool avro_open(Bytes file, Arena *arena, AvroReader *out, Error *err);

// False if the header has no such key.
MUST_USE bool avro_header_value(const AvroReader *reader, const char *key, Bytes *out);

// `*out` is NULL at the end. The record lasts until the next call.
MUST_USE bool avro_next(AvroReader *reader, const AvroValue **out, Error *err);

// NULL if `record` is NULL or no record, or if the field is absent or null.
const AvroValue *avro_field(const AvroValue *record, int32_t field_id);

// An Avro schema, as far as decoding and Iceberg's field ids need it.
#pragma once

#include "lake/document.h"

typedef enum AvroKind {
    AVRO_NULL,
    AVRO_BOOLEAN,
    AVRO_LONG, // An int or an enum too.
    AVRO_FLOAT,
    AVRO_DOUBLE,
    AVRO_BYTES, // A string too.
    AVRO_FIXED,
    AVRO_RECORD,
    AVRO_ARRAY,
    AVRO_MAP,
    AVRO_UNION,
} AvroKind;

enum { AVRO_NO_FIELD_ID = -1 };

typedef struct AvroType {
    AvroKind kind;
    int32_t field_id; // If it is a record's field.
    uint32_t fixed_bytes;
    // A record's fields, a union's branches, or the one type of an array's or a map's items.
    uint32_t child_count;
    const struct AvroType *children;
} AvroType;

// A record can be defined only once, so that no schema is recursive or larger than its text.
MUST_USE bool avro_schema_parse(const char *text, size_t length, Arena *arena, AvroType *out,
                                Error *err);

// Writes values in Parquet's binary encoding of variants (VariantEncoding.md) as JSON text.
#pragma once

#include "parquet/bytes.h"
#include "vector/json/value.h"

// Little-endian unsigned numbers of one to four bytes each.
typedef struct VariantNumbers {
    const uint8_t *at;
    unsigned width;
} VariantNumbers;

// What a value's metadata holds: the keys of its objects.
typedef struct VariantKeys {
    uint32_t count;
    VariantNumbers offsets;
    Bytes text;
} VariantKeys;

typedef struct VariantWriter {
    JsonWriter json;
    VariantKeys keys;
} VariantWriter;

MUST_USE bool variant_keys_read(Bytes metadata, VariantKeys *out, Error *err);

MUST_USE bool variant_write(const VariantWriter *writer, Bytes value);

// Writes an object's members without its braces, and a comma after each.
MUST_USE bool variant_write_members(const VariantWriter *writer, Bytes value);

// Ends an object or an array whose every member has a comma after it.
void variant_close(Buffer *out, char bracket);

// Turns JSON values into values of a type, straight from the text.
// Ownership: `Decoding.arena`. Threads: one at a time.
#pragma once

#include "text/json/keys.h"
#include "text/json/options.h"

// What the decoders of one part share.
typedef struct Decoding {
    Scanner scanner; // Values lie in its scratch arena, or borrow from the text.
    const JsonOptions *options;
    const TimeZone *zone;
    Arena *arena;
} Decoding;

typedef struct Decoder Decoder;

// The fields of a struct, or the columns of a record, and their values in the last object.
typedef struct Members {
    uint32_t count;
    KeyTable keys; // Those beyond `count` are not wanted, and are there to be guessed.
    Decoder **decoders;
    Datum *datums;
    const void **values; // Each points to its datum, or is NULL.
} Members;

// A field's name is its key.
MUST_USE bool members_init(Decoding *decoding, const Field *fields, uint32_t count, Members *out);

// These return as the scanner's functions do. Of a repeated key, the last value counts.
// `*value` is `datum`, or NULL for a NULL.
const char *decode_value(Decoding *decoding, Decoder *decoder, const char *at, Datum *datum,
                         const void **value);
const char *decode_members(Decoding *decoding, Members *members, const char *at);

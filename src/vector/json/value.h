// SQL values to and from JSON, as PostgreSQL's to_json and json_to_record have them. A list is an
// array, and a struct or a map is an object.
#pragma once

#include "vector/json/scan.h"
#include "vector/text/text_style.h"
#include "vector/value.h"

typedef struct JsonWriter {
    Buffer *out;
    const TextStyle *style;    // Dates and timestamps are ISO whatever it says.
    const char *comma, *colon; // Of the outermost value. Those within it have no spaces.
    Error *err;
} JsonWriter;

// `datum` is laid out as one element of a vector, or is NULL for a NULL.
MUST_USE bool json_write(const JsonWriter *writer, Type type, const void *datum);

// Writes a value that is not NULL as a string, and then the colon. Fails with 22023 unless it is a
// scalar.
MUST_USE bool json_write_key(const JsonWriter *writer, Type type, const void *datum);

// Reads any value but null. A struct's fields are the members of the same names, or NULL.
MUST_USE bool json_read(Type type, TextCursor value, const TextStyle *style, Arena *arena,
                        Datum *out, Error *err);

// Values to and from PostgreSQL's binary formats: those of its send and receive functions. A type
// that PostgreSQL lacks has the format of the type that pg_type_of announces it as.
#pragma once

#include "base/big_endian.h"
#include "vector/text/text_cursor.h"
#include "vector/value.h"
#include "vector/zone/time_zone.h"

// A field is a value after its length, or this length alone for a NULL.
#define BINARY_NULL_LENGTH UINT32_MAX

// PostgreSQL counts from the year 2000, and tarn from 1970.
#define BINARY_EPOCH_DAYS 10957
#define BINARY_EPOCH_MICROSECONDS (BINARY_EPOCH_DAYS * MICROSECONDS_PER_DAY)

// A jsonb is this byte and then its text.
enum { BINARY_JSONB_VERSION = 1 };

// An inet begins with one of these.
enum { BINARY_FAMILY_IPV4 = 2, BINARY_FAMILY_IPV6 = 3 };

// Whether a list of this is an array of one more dimension. An int2vector is an element instead.
static inline bool binary_is_dimension(Type element) {
    return element.id == TYPE_LIST && !element.system;
}

// The type of an array's elements, and how many dimensions it has.
static inline Type binary_array_element(Type array, uint32_t *dimensions) {
    Type element = type_element(array);
    for (*dimensions = 1; binary_is_dimension(element); ++*dimensions)
        element = type_element(element);
    return element;
}

// Appends the value at `datum`, which is laid out as one element of a vector and is not NULL. It
// fails for what PostgreSQL cannot hold, such as lists of lists that differ in length. `zone` is
// for what goes as text.
MUST_USE bool binary_format(Type type, const void *datum, const TimeZone *zone, Buffer *out,
                            Error *err);

// Reads untrusted bytes, and fails with 22P03 unless they are exactly one value. The result may
// borrow them. A numeric is rounded to the type's scale.
MUST_USE bool binary_parse(Type type, TextCursor bytes, const TimeZone *zone, Arena *arena,
                           Datum *out, Error *err);

// The same for a parameter, whose value completes its type: an array brings its own dimensions, and
// a numeric without a precision its own digits.
MUST_USE bool binary_parse_value(Type type, TextCursor bytes, const TimeZone *zone, Arena *arena,
                                 Value *out, Error *err);

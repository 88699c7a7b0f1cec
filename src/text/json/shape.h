// A shape sums up all the values at one place in a file's records: enough to choose a type that
// holds each of them. Shapes merge, so pieces and files can be looked at apart.
// Ownership: the builder's arena. Threads: one at a time while it changes.
#pragma once

#include "text/json/keys.h"
#include "text/json/options.h"

// Deeper values stay json. A map takes two levels of a type.
enum { SHAPE_MAX_DEPTH = TYPE_MAX_DEPTH / 2 - 2 };

typedef enum Seen {
    SEEN_BOOLEAN = 1 << 0,
    SEEN_INTEGER = 1 << 1,
    SEEN_LONG_INTEGER = 1 << 2, // Beyond what a double is sure to hold.
    SEEN_HUGE_INTEGER = 1 << 3, // Beyond a bigint too.
    SEEN_FRACTION = 1 << 4,
    SEEN_LONG_FRACTION = 1 << 5, // With more digits than any double is written with.
    SEEN_SCIENTIFIC = 1 << 6,
    SEEN_TEXT = 1 << 7,
    SEEN_DATE = 1 << 8,
    SEEN_TIME = 1 << 9,
    SEEN_TIMESTAMP = 1 << 10,
    SEEN_TIMESTAMPTZ = 1 << 11,
    SEEN_NON_FINITE = 1 << 12, // "NaN" and "Infinity", as to_json writes them.
    SEEN_ARRAY = 1 << 13,
    SEEN_OBJECT = 1 << 14,
    SEEN_TOO_DEEP = 1 << 15,

    SEEN_NUMBERS = SEEN_TEXT - SEEN_INTEGER,
    SEEN_STRINGS = SEEN_ARRAY - SEEN_TEXT,
} Seen;

// A zeroed shape has seen only nulls.
typedef struct Shape {
    uint32_t seen;
    size_t whole_digits, fraction_digits; // The most that a number has had.
    struct Shape *element;

    // Objects have a shape for each key, until they have too many; then one for all their values.
    KeyTable keys;
    ARRAY(struct Shape *) members;
    struct Shape *map_value;
    uint64_t object_count, member_count;
} Shape;

typedef struct ShapeBuilder {
    const JsonOptions *options;
    Arena *arena;
    Error *err;
} ShapeBuilder;

// Gives `*shape`, which it makes if that is NULL.
MUST_USE Shape *shape_require(const ShapeBuilder *builder, Shape **shape);

// The shape for the value of a key that the object's table lacks.
MUST_USE Shape *shape_add_member(const ShapeBuilder *builder, Shape *object, TextCursor key,
                                 TextEncoding encoding);

MUST_USE bool shape_merge(const ShapeBuilder *builder, Shape *into, const Shape *other);

// The same for the records of two files, whose keys also match if they differ only in case.
MUST_USE bool shape_merge_files(const ShapeBuilder *builder, Shape *into, const Shape *other);

// The key of `object` that differs from `key` only in case and is not among `taken`, or NO_KEY.
uint32_t shape_find_other_case(const Shape *object, TextCursor key, const KeyTable *taken);

// Adds the record at `at` to the shape. It returns as the scanner's functions do.
const char *shape_observe(const ShapeBuilder *builder, Scanner *scanner, Shape *shape,
                          const char *at);

// For values that lie within `depth` others. It is TYPE_UNKNOWN if they are all null.
MUST_USE bool shape_type(const ShapeBuilder *builder, const Shape *shape, uint32_t depth,
                         Type *out);

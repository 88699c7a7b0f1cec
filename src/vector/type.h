// SQL types. A Type is a small value; a nested one points to its children, which outlive it.
#pragma once

#include "base/arena.h"
#include "kernel/storage.h"

typedef enum TypeId {
    TYPE_UNKNOWN, // A quoted literal or NULL whose context has not given it a type. Held as text.
    TYPE_BOOL,
    TYPE_INT8,
    TYPE_INT16,
    TYPE_INT32,
    TYPE_INT64,
    TYPE_UINT8,
    TYPE_UINT16,
    TYPE_UINT32,
    TYPE_UINT64,
    TYPE_NUMERIC, // The value times 10^scale, in 64 bits up to 18 digits and 128 beyond.
    TYPE_FLOAT32,
    TYPE_FLOAT64,
    TYPE_TEXT,
    TYPE_VARCHAR,
    TYPE_CHAR, // Held with its padding, which comparisons ignore.
    TYPE_BYTEA,
    TYPE_UUID,        // As vector/uuid.h says.
    TYPE_DATE,        // Days since 1970. The lowest and highest values mean infinity.
    TYPE_TIME,        // Microseconds since midnight.
    TYPE_TIMESTAMP,   // Microseconds since 1970. The lowest and highest values mean infinity.
    TYPE_TIMESTAMPTZ, // The same, in UTC.
    TYPE_INTERVAL,
    TYPE_JSON,   // Valid JSON, as it was written.
    TYPE_JSONB,  // As vector/json/json.h says.
    TYPE_OPAQUE, // Bytes that order as the values do. Its `system` tag says what they mean.
    TYPE_LIST,   // These three are held as vector/packed.h says.
    TYPE_STRUCT,
    TYPE_MAP,
    TYPE_COUNT
} TypeId;

enum { NUMERIC_MAX_DIGITS = 38, NUMERIC_MAX_DIGITS_64 = 18 };

typedef struct Type {
    TypeId id : 16;
    uint16_t system;          // A SystemType of vector/system_type.h, or 0.
    uint8_t precision, scale; // Of a numeric.
    uint16_t child_count;     // One for a list, and for a map, whose child is a struct of two.
    union {
        const struct Field *children;
        uint32_t length; // Of a varchar or char, in characters. 0 for no limit.
        // Of a numeric whose values would each have their own scale in PostgreSQL: how many of its
        // last digits are left out of its text when they are zeros. It does not affect equality.
        uint32_t optional_digits;
        bool is_variant; // Of a jsonb: it casts as the value that it holds, not as JSON text.
    };
} Type;

typedef struct Field {
    const char *name;
    Type type;
} Field;

typedef struct TypeName {
    char text[96];
} TypeName;

static inline Type type_of(TypeId id) {
    return (Type){.id = id};
}

static inline Type type_numeric(unsigned precision, unsigned scale) {
    return (Type){.id = TYPE_NUMERIC, .precision = (uint8_t)precision, .scale = (uint8_t)scale};
}

static inline Type type_variant(void) {
    return (Type){.id = TYPE_JSONB, .is_variant = true};
}

static inline bool type_is_json(Type type) {
    return type.id == TYPE_JSON || type.id == TYPE_JSONB;
}

static inline bool type_is_variant(Type type) {
    return type.id == TYPE_JSONB && type.is_variant;
}

// Whether `.name` looks a key up in each value, and so minds the case in which it is written.
static inline bool type_has_keys(Type type) {
    return type.id == TYPE_MAP || type_is_json(type);
}

// The digits after the point that every value of an integer or a numeric is written with.
static inline unsigned type_shown_scale(Type type) {
    return type.id == TYPE_NUMERIC ? type.scale - MIN(type.optional_digits, type.scale) : 0;
}

static inline Type type_with_shown_scale(Type numeric, unsigned shown) {
    numeric.optional_digits = numeric.scale - MIN(shown, numeric.scale);
    return numeric;
}

static inline bool type_is_integer(Type type) {
    return type.id >= TYPE_INT8 && type.id <= TYPE_UINT64;
}

static inline bool type_is_exact(Type type) {
    return type_is_integer(type) || type.id == TYPE_NUMERIC;
}

static inline bool type_is_float(Type type) {
    return type.id == TYPE_FLOAT32 || type.id == TYPE_FLOAT64;
}

static inline bool type_is_number(Type type) {
    return type.id >= TYPE_INT8 && type.id <= TYPE_FLOAT64;
}

static inline bool type_is_nested(Type type) {
    return type.id == TYPE_LIST || type.id == TYPE_STRUCT || type.id == TYPE_MAP;
}

static inline bool type_is_text(Type type) {
    return type.id >= TYPE_TEXT && type.id <= TYPE_CHAR;
}

static inline bool type_is_timestamp(Type type) {
    return type.id == TYPE_TIMESTAMP || type.id == TYPE_TIMESTAMPTZ;
}

static inline bool type_has_seconds(Type type) {
    return type.id >= TYPE_TIME && type.id <= TYPE_INTERVAL;
}

// Of a list or a map.
static inline Type type_element(Type type) {
    return type.children->type;
}

// What the lists within lists hold in the end, and how many they are. Any other type has depth 0.
Type type_leaf(Type type);
uint32_t type_list_depth(Type type);

// Whether it is, or holds at any depth, a `numeric` whose digits are not yet settled.
bool type_has_open_numeric(Type type);

// These fail with 54001 if a type nests deeper than this, so a walk over one may recurse.
enum { TYPE_MAX_DEPTH = 128 };

MUST_USE bool type_lists(Type leaf, uint32_t depth, Arena *arena, Type *out, Error *err);
MUST_USE bool type_list(Type element, Arena *arena, Type *out, Error *err);
MUST_USE bool type_map(Type key, Type value, Arena *arena, Type *out, Error *err);

// Copies the array, but not the names.
MUST_USE bool type_struct(const Field *fields, size_t count, Arena *arena, Type *out, Error *err);

// For a nested type that these did not make: whether it is neither too deep nor too large.
bool type_is_within_limits(Type type);
// Moves a nested type's children and their names into `arena`.
MUST_USE bool type_keep(Type *type, Arena *arena, Error *err);

// PostgreSQL's, which guide its choice among overloads and common types.
typedef enum TypeCategory {
    CATEGORY_ANY,
    CATEGORY_BOOLEAN,
    CATEGORY_NUMBER,
    CATEGORY_STRING,
    CATEGORY_DATETIME,
    CATEGORY_TIMESPAN,
    CATEGORY_ARRAY,
    CATEGORY_RECORD,
    CATEGORY_OTHER,
} TypeCategory;

TypeCategory type_category(TypeId id);

Storage type_storage(Type type);

static inline size_t type_width(Type type) {
    return storage_width(type_storage(type));
}

bool type_equal(Type a, Type b);

// An integer type that PostgreSQL lacks becomes the first of its own types that holds every value.
Type type_for_postgres(Type type);

// As PostgreSQL's messages spell it: "integer", "double precision", "numeric".
const char *type_id_name(TypeId id);

// With modifiers and children: "numeric(15,2)", "text[]".
TypeName type_name(Type type);

// As messages and pg_typeof have it, without modifiers: "numeric", "text[]", "record".
TypeName type_label(Type type);

// 10^exponent, up to 10^38.
Int128 power_of_ten(unsigned exponent);

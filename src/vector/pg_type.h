// tarn's types as PostgreSQL's clients know them: the one table behind the wire, pg_type and
// format_type.
#pragma once

#include "vector/system_type.h"

// A type that is not an array. Its array type has the name `_name`, the category 'A' and the
// functions `array_in` and so on.
typedef struct PgTypeEntry {
    uint32_t oid, array_oid; // The second is 0 if it has no array type.
    const char *name;
    // Its functions are named by this, then "in", "out", "recv" or "send".
    const char *function_prefix;
    int16_t length; // -1 if it varies.
    // As in pg_type. The category of a pseudo-type is 'P' or 'X'.
    char category, alignment, storage;
    TypeId id; // TYPE_UNKNOWN if no value has this type.
    SystemType system;
    bool is_preferred, lacks_binary_form;
    uint32_t collation, element_oid;
} PgTypeEntry;

// In the order of their OIDs. The last has no name.
extern const PgTypeEntry pg_type_entries[];

// The entry with this OID or array OID, or NULL.
const PgTypeEntry *pg_type_entry(uint32_t oid);
const PgTypeEntry *pg_type_named(const char *name); // Likewise, but not for arrays.

typedef struct PgType {
    uint32_t oid;
    int16_t length;   // -1 if it varies.
    int32_t modifier; // -1 for none.
} PgType;

// A type that PostgreSQL lacks becomes the smallest of its types that holds every value, and
// a map becomes text.
PgType pg_type_of(Type type);

// The way back. 0 and `unknown` give TYPE_UNKNOWN, and a numeric without a modifier has precision
// 0. Fails with 42704 for an OID that is not in the table, and with 0A000 for a pseudo-type.
MUST_USE bool pg_type_to_type(uint32_t oid, int32_t modifier, Arena *arena, Type *out, Error *err);

// As format_type gives it. `modifier` is NULL if none is known, and -1 if the type has none.
TypeName pg_type_format(uint32_t oid, const int32_t *modifier);

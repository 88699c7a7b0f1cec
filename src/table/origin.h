// What a file says about a column beyond its SQL type. A column that reaches COPY unchanged takes
// its origin along, so that the copy is stored as the original was.
//
// A column that holds times finer than microseconds also has a twin: a column that SQL does not
// see, with the same values as they are stored. Its type is the column's, with a bigint for each
// time in nanoseconds and a bytea of 12 bytes for each INT96. COPY reads it in the column's place.
// Ownership: whatever holds the file's columns. Threads: any, since it never changes.
#pragma once

#include "vector/type.h"

// A twin's name is this and its column's name.
#define TWIN_PREFIX "\x01"

// All zeros is how tarn itself would store the type.
typedef enum StoredForm {
    STORED_AS_USUAL,
    STORED_AS_NULL,        // The type whose values are all NULL.
    STORED_AS_FLOAT16,     // A real.
    STORED_AS_FIXED_BYTES, // A bytea of `fixed_bytes`.
    STORED_AS_BYTES,       // Text that the file did not call text.
    STORED_AS_ENUM,        // Text.
    STORED_AS_JSON,        // Text or json.
    STORED_AS_BSON,        // A bytea.
    STORED_AS_INT96,       // A timestamp.
    STORED_AS_TIME,        // These two are in units of 10^-`second_digits` seconds.
    STORED_AS_TIMESTAMP,
} StoredForm;

typedef struct Origin {
    const char *name; // Of a list's element. May be NULL.
    bool is_required; // It is never NULL.
    StoredForm form;
    uint32_t fixed_bytes;
    uint8_t second_digits;         // 3, 6 or 9.
    bool is_utc;                   // Of a time or a timestamp.
    const struct Origin *children; // One for each of the type's children, or NULL.

    // Of a whole column: the Arrow schema that its file carries, in base64, or NULL; and which of
    // that schema's fields it is.
    const char *arrow_schema;
    uint32_t arrow_field;
} Origin;

// The origin of one of the type's children. `origin` and the result may be NULL.
static inline const Origin *origin_child(const Origin *origin, uint32_t child) {
    return origin && origin->children ? &origin->children[child] : NULL;
}

static inline bool origin_is_finer_than_sql(const Origin *origin) {
    return origin->form == STORED_AS_INT96 || origin->second_digits > 6;
}

// Whether a column of this type and origin, which may be NULL, has a twin.
bool origin_has_twin(Type type, const Origin *origin);

// What holds for the values of two columns of `type`. Any of the three origins may be NULL.
// Allocates nothing if the two agree.
MUST_USE bool origin_merge(Type type, const Origin *a, const Origin *b, Arena *arena,
                           const Origin **out, Error *err);

// The function reference: one entry for each row of the function, aggregate and window tables, and
// for each form that the binder handles itself.
#pragma once

#include "base/array.h"

typedef enum ReferenceKind {
    REFERENCE_FORM,
    REFERENCE_SCALAR,
    REFERENCE_AGGREGATE,
    REFERENCE_WINDOW,
} ReferenceKind;

typedef struct ReferenceEntry {
    const char *topic, *name;
    const char *aliases; // With spaces between them. May be NULL.
    const char *signature, *doc;
    const char
        *example; // An expression or a query that starts with SELECT. NULL if it needs a file.
    const char *result; // A line for each row.
    ReferenceKind kind;
    unsigned flags; // A scalar function's.
} ReferenceEntry;

typedef ARRAY(ReferenceEntry) Reference;

MUST_USE bool reference_list(Arena *arena, Reference *out, Error *err);

// The forms that have no row in a table. The last has no name.
extern const ReferenceEntry reference_forms[];

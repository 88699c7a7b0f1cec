// Vectors to and from Arrow's columnar format. Data is an ArrowArray of Arrow's C data interface,
// and its type an ArrowField, which is what both an ArrowSchema and an IPC schema spell out.
// Ownership: everything lives in the arena given, so no array has a `release`. Threads: any.
#pragma once

#include "vector/batch.h"

#define ARROW_EXTENSION_NAME_KEY "ARROW:extension:name"
#define ARROW_EXTENSION_METADATA_KEY "ARROW:extension:metadata"

#ifndef ARROW_C_DATA_INTERFACE
// The layout is fixed by Arrow's specification. A file that also needs tarn.h includes that first.
struct ArrowArray {
    int64_t length, null_count, offset, n_buffers, n_children;
    const void **buffers;
    struct ArrowArray **children, *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};
#endif

typedef struct ArrowArray ArrowArray;

// Numbered as in the IPC format.
typedef enum ArrowKind {
    ARROW_NULL = 1,
    ARROW_INT,
    ARROW_FLOAT,
    ARROW_BINARY,
    ARROW_UTF8,
    ARROW_BOOL,
    ARROW_DECIMAL,
    ARROW_DATE,
    ARROW_TIME,
    ARROW_TIMESTAMP,
    ARROW_INTERVAL,
    ARROW_LIST,
    ARROW_STRUCT,
    ARROW_UNION,
    ARROW_FIXED_BINARY,
    ARROW_FIXED_LIST,
    ARROW_MAP,
    ARROW_DURATION,
    ARROW_LARGE_BINARY,
    ARROW_LARGE_UTF8,
    ARROW_LARGE_LIST,
    ARROW_RUN_END,
    ARROW_BINARY_VIEW,
    ARROW_UTF8_VIEW,
    ARROW_LIST_VIEW,
    ARROW_LARGE_LIST_VIEW,
    ARROW_KIND_END,
} ArrowKind;

// What an array's buffers hold, after the validity bitmap that all but three begin with.
typedef enum ArrowLayout {
    LAYOUT_NULL,       // No buffers.
    LAYOUT_BITS,       // Values.
    LAYOUT_FIXED,      // Values, or a dictionary's codes.
    LAYOUT_BYTES,      // Offsets, bytes.
    LAYOUT_VIEWS,      // Views, any number of buffers of bytes, and those buffers' sizes.
    LAYOUT_LIST,       // Offsets.
    LAYOUT_LIST_VIEW,  // Offsets, sizes.
    LAYOUT_FIXED_LIST, // Nothing.
    LAYOUT_STRUCT,     // Nothing.
    LAYOUT_RUN_END,    // No buffers. The children are the runs' ends and values.
    LAYOUT_UNION,      // No bitmap: types, and offsets if it is dense.
} ArrowLayout;

typedef enum ArrowUnit {
    ARROW_SECOND,
    ARROW_MILLISECOND,
    ARROW_MICROSECOND,
    ARROW_NANOSECOND
} ArrowUnit;

enum { ARROW_VIEW_BYTES = 16 };

typedef struct ArrowField {
    const char *name;
    ArrowKind kind;
    uint32_t width; // Bytes of a value or an offset, or elements of a fixed list. It tells apart
                    // the kinds of float, date and interval.
    bool is_nullable, is_signed, is_dense;
    ArrowUnit unit;
    int32_t precision, scale;
    const char *zone, *extension; // Either may be NULL.
    String extension_metadata;
    struct ArrowField *children;
    uint32_t child_count;

    // If `code_width` is not 0, the array holds codes, and the rest describes the dictionary.
    uint32_t code_width;
    bool code_is_signed;
    uint32_t dictionary; // Its place among those given to arrow_import.

    Type type; // In SQL.
} ArrowField;

// ---- type.c

// Of the field's own array: LAYOUT_FIXED if it holds codes.
ArrowLayout arrow_layout(const ArrowField *field);

// The field of a dictionary's values.
static inline ArrowField arrow_dictionary_field(const ArrowField *field) {
    ArrowField values = *field;
    values.code_width = 0;
    return values;
}

// Whether it has the children that its kind calls for.
bool arrow_has_sound_children(const ArrowField *field);

// Fills in `type`, here and below. Fails with 0A000 if SQL has none for it. Its null type is
// TYPE_UNKNOWN.
MUST_USE bool arrow_choose_type(ArrowField *field, Arena *arena, Error *err);

MUST_USE bool arrow_field_of(const Field *column, Arena *arena, ArrowField *out, Error *err);

// ---- import.c

// Converts `count` values from `first` on, which may be more than a batch. The result is flat, or a
// dictionary over one of `dictionaries`, and borrows from the array.
//
// The caller vouches for the array's shape: its buffers and children suit its length, and buffers
// are aligned. Bytes end at the last offset. Nothing beyond a buffer is read here, but numbers stay
// where they are. What the buffers hold is checked here, and fails with XX001.
MUST_USE bool arrow_import(const ArrowField *field, const ArrowArray *array, int64_t first,
                           uint32_t count, const Vector *dictionaries, Arena *arena, Vector *out,
                           Error *err);

// The offset, size or code at `index`.
static inline int64_t arrow_load_integer(const void *buffer, uint32_t width, int64_t index) {
    switch (width) {
    case 1: return ((const int8_t *)buffer)[index];
    case 2: return ((const int16_t *)buffer)[index];
    case 4: return ((const int32_t *)buffer)[index];
    default: return ((const int64_t *)buffer)[index];
    }
}

// ---- scalars.c

// The part of arrow_import for values of a fixed width. `out` has its type, count and validity.
MUST_USE bool arrow_import_fixed(const ArrowField *field, const char *values, Arena *arena,
                                 Vector *out, Error *err);

// The reverse, for a field made by arrow_field_of. The vector is flat, and may be borrowed.
MUST_USE bool arrow_export_fixed(const Vector *vector, Arena *arena, const void **out, Error *err);

// ---- export.c

// One column of all the batches as one array, of a field made by arrow_field_of.
MUST_USE bool arrow_export(const ArrowField *field, const Batch *batches, uint32_t batch_count,
                           uint32_t column, Arena *arena, ArrowArray *out, Error *err);

// How much of one of an exported array's buffers is in use.
size_t arrow_buffer_bytes(const ArrowField *field, const ArrowArray *array, int64_t buffer);

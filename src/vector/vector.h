// A vector is one column of a batch: an array of values, and an encoding that maps rows to them.
// It owns nothing. Its memory is borrowed from its producer until the producer's next call, and is
// read-only to everyone else. Functions here allocate what they need from `scratch`, and their
// `out` may be their input.
#pragma once

#include "base/arena.h"
#include "base/bitmap.h"
#include "vector/value.h"

// A few columns of this many rows stay in L1 or L2 from one operator to the next.
enum { BATCH_MAX_ROWS = 2048 };

typedef enum Encoding {
    ENCODING_FLAT,       // Row r is value r.
    ENCODING_CONSTANT,   // Every row is value 0.
    ENCODING_DICTIONARY, // Row r is value index[r]. A filter's selection is one of these too.
    ENCODING_RUNS,       // Value v covers the rows up to index[v], exclusive. No run is empty.
} Encoding;

typedef struct Vector {
    Type type;
    Encoding encoding;
    uint32_t value_count;
    // Under a NULL lies an arbitrary value of the storage: a readable string, a boolean of 0 or 1.
    void *values;
    uint64_t *validity; // A bit per value, not per row. Absent when no value is NULL.
    const uint32_t *index;
    // Not 0 if the dictionary recurs: vectors with equal ids have the same values at the same
    // codes, so work on an entry can be remembered. The memory is still only borrowed.
    uint64_t dictionary_id;
} Vector;

// Any encoding seen one way: row r is value view_position(view, r).
typedef struct VectorView {
    const void *values;
    const uint64_t *validity;
    const uint32_t *index; // Absent for a flat vector.
} VectorView;

static inline bool validity_get(const uint64_t *validity, size_t position) {
    return !validity || bitmap_get(validity, position);
}

static inline size_t view_position(const VectorView *view, size_t row) {
    return view->index ? view->index[row] : row;
}

// `rows` is at most BATCH_MAX_ROWS.
MUST_USE bool vector_view(const Vector *vector, uint32_t rows, Arena *scratch, VectorView *out,
                          Error *err);

// A flat vector whose values the caller fills in. It has no NULLs until vector_add_validity.
MUST_USE bool vector_alloc(Type type, uint32_t rows, Arena *scratch, Vector *out, Error *err);

// Gives a vector without a bitmap one in which every value is valid.
MUST_USE bool vector_add_validity(Vector *vector, Arena *scratch, Error *err);

// Borrows `value`.
Vector vector_constant(const Value *value);

// Copies nothing if the vector is flat already.
MUST_USE bool vector_flatten(const Vector *vector, uint32_t rows, Arena *scratch, Vector *out,
                             Error *err);

// Row i of `out` is row selection[i] of `vector`. Copies no values, and may borrow `selection`.
MUST_USE bool vector_select(const Vector *vector, const uint32_t *selection, uint32_t count,
                            Arena *scratch, Vector *out, Error *err);

// The rows from `first` on.
MUST_USE bool vector_slice(const Vector *vector, uint32_t first, uint32_t count, Arena *scratch,
                           Vector *out, Error *err);

// A copy that borrows nothing: flat or constant, with its text in `arena`.
MUST_USE bool vector_copy(const Vector *vector, uint32_t rows, Arena *arena, Vector *out,
                          Error *err);

// Too slow for loops over rows; use a view there.
Value vector_get(const Vector *vector, uint32_t row);

// An id that no other dictionary in the process has.
uint64_t vector_new_dictionary_id(void);

// Moves the text of a long string into `arena`.
MUST_USE static inline bool string_keep(String *string, Arena *arena, Error *err) {
    if (string_is_inline(string)) return true;
    char *text = arena_bytes(arena, string->length, err);
    TRY(text);
    string->pointer = long_text_copy(text, string->pointer, string->length);
    return true;
}

// The same for a value of any type.
MUST_USE static inline bool value_keep(Value *value, Arena *arena, Error *err) {
    bool is_string = !value->is_null && type_storage(value->type) == STORAGE_STRING;
    return !is_string || string_keep(&value->as.string, arena, err);
}

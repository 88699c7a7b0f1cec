// Codes text that is mostly empty or NULL with a dictionary of its own: the empty string, an entry
// for each other row that has a value, and NULL. It does not look for equal values, since a writer
// that left the text plain has found few.
#pragma once

#include "vector/vector.h"

// How many rows of a flat vector are neither empty nor NULL.
uint32_t sparse_text_count(const Vector *flat);

// `filled` is that count, and is far below 65,536. Writes a code for each row. The entries borrow
// the vector's text.
MUST_USE bool sparse_text_code(const Vector *flat, uint32_t filled, Arena *scratch, uint16_t *codes,
                               Vector *entries, Error *err);

// The little of FlatBuffers that Arrow's metadata needs. A table's fields are named by number.
// Threads: one at a time.
#pragma once

#include "base/buffer.h"

// ---- Reading. What lies out of bounds reads as absent and sets `is_damaged`, so the caller reads
// freely and looks at that once.

typedef struct FlatBuffer {
    const uint8_t *bytes;
    size_t size;
    bool is_damaged;
} FlatBuffer;

typedef struct FlatTable {
    FlatBuffer *buffer;
    size_t at; // 0 if the table is absent, and then so are all its fields.
} FlatTable;

// All its items lie within the buffer.
typedef struct FlatVector {
    FlatBuffer *buffer;
    size_t at;
    uint32_t count;
} FlatVector;

FlatTable flat_root(FlatBuffer *buffer);

// A signed number of 1, 2, 4 or 8 bytes.
int64_t flat_integer(FlatTable table, unsigned field, size_t bytes, int64_t if_absent);
FlatTable flat_table(FlatTable table, unsigned field);

// A string is a vector of bytes, and a vector of tables has items of FLAT_LINK_BYTES.
enum { FLAT_LINK_BYTES = 4 };
FlatVector flat_vector(FlatTable table, unsigned field, size_t item_bytes);
FlatTable flat_table_at(FlatVector tables, uint32_t index);

// Of a vector whose items are made of 64-bit words.
static inline int64_t flat_word(FlatVector vector, size_t word) {
    return (int64_t)load_u64(vector.buffer->bytes + vector.at + word * sizeof(int64_t));
}

// ---- Writing, from the root down. Each object is given the place of the link that leads to it.

// Starts an empty buffer, and gives the link to its root.
size_t flat_begin(Buffer *out);

// Appends a table with all of the first `count` fields but those whose bit is set in `absent`. A
// link's value is ignored. Gives the table's place.
size_t flat_put_table(Buffer *out, size_t link, const int64_t *values, unsigned count,
                      unsigned absent);

// Each field has a word of its own, after the table's first.
static inline size_t flat_field_link(size_t table, unsigned field) {
    return table + (field + 1) * sizeof(int64_t);
}

// Without `items` they are zeros. Gives the place of the first.
size_t flat_put_vector(Buffer *out, size_t link, const void *items, size_t count,
                       size_t item_bytes);
void flat_put_string(Buffer *out, size_t link, const char *text);

// Pads with zeros to a multiple of 8.
void flat_align(Buffer *out);

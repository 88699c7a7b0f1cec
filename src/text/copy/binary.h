// Reads the binary format of PostgreSQL's COPY: a header, a tuple (text/copy/tuples.h) for each
// row, and an end mark in the place of a tuple's number of fields.
#pragma once

#include "vector/text/text_cursor.h"
#include "vector/vector.h"
#include "vector/zone/time_zone.h"

#define COPY_BINARY_SIGNATURE "PGCOPY\n\377\r\n" // With its NUL.

enum {
    COPY_BINARY_HEADER_BYTES = sizeof COPY_BINARY_SIGNATURE + 2 * sizeof(uint32_t),
    COPY_BINARY_END_MARK = 0xFFFF,
};

// `header` is shorter than COPY_BINARY_HEADER_BYTES only if the data is. `*extension_bytes` more
// come before the first row.
MUST_USE bool copy_binary_check_header(TextCursor header, size_t *extension_bytes, Error *err);

// Moves over whole rows until it reaches `wanted`, and counts them. It stops short at a row that is
// not whole yet, or at the end mark. False if it has come to something that no more data can mend.
bool copy_binary_skip_rows(TextCursor *data, const char *wanted, uint32_t column_count,
                           uint64_t *rows);

// Whether all that is left is the end mark.
bool copy_binary_is_end(TextCursor data);

// Takes the row that `*data` starts with. Field i goes to cells[i * stride], without `at` if NULL.
MUST_USE bool copy_binary_split(TextCursor *data, uint32_t column_count, TextCursor *cells,
                                size_t stride, Error *err);

// Turns one column's cells into a vector, which may borrow from them.
MUST_USE bool copy_binary_convert(Type type, const TimeZone *zone, const TextCursor *cells,
                                  uint32_t count, Arena *scratch, Vector *out, uint32_t *failed_row,
                                  Error *err);

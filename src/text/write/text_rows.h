// Where a writer of text puts a batch's rows.
#pragma once

#include "base/buffer.h"

typedef struct TextRows {
    Buffer *text;
    size_t *ends; // Gets the length of the text after each row. May be NULL.
} TextRows;

static inline void text_rows_end_row(TextRows rows, uint32_t row) {
    if (rows.ends) rows.ends[row] = rows.text->length;
}

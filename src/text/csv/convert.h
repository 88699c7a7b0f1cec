// Turns a column of cells into a vector of a known type. Common spellings have loops of their own,
// and whatever else PostgreSQL accepts for the type is accepted too.
#pragma once

#include "text/input/encoding.h"
#include "text/spelling/moment.h"
#include "vector/text/text_style.h"
#include "vector/vector.h"

typedef struct CsvFormat {
    Type type;
    bool is_strict;        // Only what PostgreSQL accepts, and an empty cell is not NULL.
    char point;            // The decimal separator.
    const char *thousands; // As for spelt_number_read.
    DateOrder order;
    TimeFormats times;
    TextStyle style;
    TextEncoding encoding; // Text in UTF-8 has been checked already.
} CsvFormat;

// `cells` are as csv_splitter_cells gives them, and the vector may borrow their text. If one does
// not convert, this sets its bit in `rejects` and goes on, or with NULL `rejects` fails and sets
// `*failed_row`.
MUST_USE bool csv_convert(const CsvFormat *format, const TextCursor *cells, uint32_t count,
                          Arena *scratch, uint64_t *rejects, Vector *out, uint32_t *failed_row,
                          Error *err);

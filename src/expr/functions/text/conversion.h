// Writes one value as a conversion of printf, or a field of DuckDB's format, asks for it.
#pragma once

#include "expr/function.h"
#include "expr/functions/hooks.h"
#include "vector/text/text_cursor.h"

typedef enum Alignment { ALIGN_RIGHT, ALIGN_LEFT, ALIGN_CENTRE } Alignment;

typedef struct Conversion {
    size_t arg;
    Alignment alignment;
    char fill;
    bool pads_zeros, groups, is_alternate;
    char sign;            // For a number that is not negative, or 0.
    int width, precision; // The latter is -1 if there is none.
    char letter;          // One of C's, or 0 for a float in its shortest form.
} Conversion;

// Reads a width, a precision or the place of an argument. No digits give 0.
int conversion_read_count(TextCursor *cursor);

// Fails with SQLSTATE 22023 if the conversion is not valid or does not suit its argument.
MUST_USE bool conversion_write(const Conversion *conversion, const Call *call, size_t row,
                               Buffer *out);

// Sets the error for a malformed template, and returns false.
bool conversion_fail_invalid(const Call *call);

// The `bind` hook of a function whose arguments after the first go to conversion_write.
bool conversion_bind(BIND_PARAMETERS);

// Pads what `out` holds from the byte `start` on to `width` characters.
void pad_written_text(Buffer *out, size_t start, size_t width, char fill, Alignment alignment);

// The format strings of an ArrowSchema, such as "l", "d:15,2" and "tsu:UTC".
#pragma once

#include "library/schema.h"

typedef struct FormatText {
    char text[64];
} FormatText;

FormatText schema_format_write(const ArrowField *field);

// Sets the field's kind and parameters, or returns false. Its zone is borrowed from `format`.
MUST_USE bool schema_format_read(const char *format, ArrowField *field);

// The words that files use for true and false.
#pragma once

#include "vector/text_cursor.h"

typedef struct CsvBoolean {
    bool value;
    bool is_certain; // "N" and "NO" may mean something else, unless their opposite turns up too.
} CsvBoolean;

bool csv_boolean_read(TextCursor text, CsvBoolean *out);

// Lists, structs and maps to and from text. Lists and structs are written as PostgreSQL writes
// arrays and records, with a list of lists as an array of more dimensions. Maps are written as
// DuckDB writes them.
#pragma once

#include "vector/text/text_cursor.h"
#include "vector/text/text_format.h"

void nested_format(Type type, const String *value, const TextStyle *style, Buffer *out);

MUST_USE bool nested_parse(Type type, TextCursor text, const TextStyle *style, Arena *arena,
                           String *out, Error *err);

// How many braces an array's text opens with.
uint32_t array_text_dimensions(TextCursor text);

// Numbers as SQL writes them, whose digits decide their type.
#pragma once

#include "vector/text/text_cursor.h"
#include "vector/value.h"

// Reads a decimal number as the smallest numeric that keeps its digits. False if there is none.
bool decimal_literal_read(TextCursor text, Value *out);

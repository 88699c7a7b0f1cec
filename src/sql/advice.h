// Hints for the errors that the habits of other SQL dialects cause.
#pragma once

#include "base/arena.h"

// Adds a hint to an error of the parser's in `text`, if it has none and the words around its
// position suggest one.
void sql_advise(const char *text, size_t length, Arena *arena, Error *err);

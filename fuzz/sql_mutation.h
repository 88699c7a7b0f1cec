// Changes SQL a term at a time, since nearly every changed byte is only a syntax error. Both
// functions work in place, within `capacity`, and give the new length.
#pragma once

#include <stdlib.h>

// A random number below `count`.
static inline size_t pick(unsigned *seed, size_t count) {
    return (size_t)rand_r(seed) % count;
}

// Puts an extreme value, a cast or another of the text's terms in a term's place.
size_t sql_mutate(char *sql, size_t length, size_t capacity, unsigned *seed);

// Puts a term of the other text in the place of one of the same kind.
size_t sql_cross(char *sql, size_t length, size_t capacity, const char *other, size_t other_length,
                 unsigned *seed);

// Column names, told apart without regard to ASCII case.
#pragma once

#include "base/arena.h"

// An open hash table. Its user fills the slots, and may keep more about each in a parallel array.
typedef struct NameSet {
    const char **names;
    size_t mask;
} NameSet;

MUST_USE bool name_set_init(NameSet *set, size_t most_names, Arena *arena, Error *err);

// The slot that holds the name, or the empty one where it belongs.
size_t name_set_slot(const NameSet *set, const char *name);

// Renames the repeats of `a` to a_1, a_2 and so on, passing over names that other columns have.
MUST_USE bool names_make_unique(const char **names, uint32_t count, Arena *arena, Error *err);

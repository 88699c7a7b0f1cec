#include "lake/path_set.h"

#include "base/hash.h"

enum { FIRST_CAPACITY = 16 };

// The slot that holds the path, or the empty one where it belongs.
static const char **find_slot(const PathSet *set, const char *path) {
    size_t mask = set->capacity - 1;
    size_t slot = hash_word(hash_bytes(path, strlen(path), hash_process_seed)) >> 32 & mask;
    while (set->slots[slot] && strcmp(set->slots[slot], path) != 0)
        slot = (slot + 1) & mask;
    return &set->slots[slot];
}

bool path_set_has(const PathSet *set, const char *path) {
    return set->count > 0 && *find_slot(set, path);
}

static bool grow(PathSet *set, Arena *arena, Error *err) {
    PathSet larger = {.count = set->count, .capacity = MAX(2 * set->capacity, FIRST_CAPACITY)};
    TRY(larger.slots = (const char **)arena_array(arena, larger.capacity, sizeof(char *), err));
    for (size_t i = 0; i < set->capacity; i++)
        if (set->slots[i]) *find_slot(&larger, set->slots[i]) = set->slots[i];
    *set = larger;
    return true;
}

bool path_set_add(PathSet *set, const char *path, Arena *arena, Error *err) {
    if (2 * set->count >= set->capacity) TRY(grow(set, arena, err));
    const char **slot = find_slot(set, path);
    set->count += !*slot;
    *slot = path;
    return true;
}

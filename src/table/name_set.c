#include "table/name_set.h"

#include <strings.h>

#include "base/hash.h"
#include "vector/text/text_cursor.h"

bool name_set_init(NameSet *set, size_t most_names, Arena *arena, Error *err) {
    set->mask = ((size_t)2 << log2_up(most_names)) - 1;
    return (set->names = arena_array(arena, set->mask + 1, sizeof *set->names, err));
}

size_t name_set_slot(const NameSet *set, const char *name) {
    uint64_t hash = hash_process_seed;
    for (const char *at = name; *at; at++)
        hash = hash_word(hash + (uint8_t)ascii_lower(*at));
    size_t slot = hash >> 32 & set->mask;
    while (set->names[slot] && strcasecmp(set->names[slot], name) != 0)
        slot = (slot + 1) & set->mask;
    return slot;
}

bool names_make_unique(const char **names, uint32_t count, Arena *arena, Error *err) {
    NameSet taken;
    TRY(name_set_init(&taken, count, arena, err));
    uint32_t *uses = arena_array(arena, taken.mask + 1, sizeof *uses, err);
    TRY(uses);
    for (uint32_t i = 0; i < count; i++)
        taken.names[name_set_slot(&taken, names[i])] = names[i];
    for (uint32_t i = 0; i < count; i++) {
        const char *written = names[i];
        size_t first = name_set_slot(&taken, written), slot = first;
        if (uses[first] == 0) {
            uses[first] = 1;
            continue;
        }
        for (; taken.names[slot]; slot = name_set_slot(&taken, names[i]))
            TRY(names[i] = arena_format(arena, err, "%s_%u", written, uses[first]++));
        taken.names[slot] = names[i];
    }
    return true;
}

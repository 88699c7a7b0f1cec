#include "base/array.h"

#include "base/long_bytes.h"

bool array_make_room(Arena *arena, void **items, uint32_t count, uint32_t *capacity,
                     size_t item_bytes, Error *err) {
    if (count < *capacity) return true;
    if (count > UINT32_MAX / 2)
        return FAIL(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED, "a list has too many items");
    uint32_t new_capacity = MAX(4, count * 2);
    void *new_items = arena_array(arena, new_capacity, item_bytes, err);
    TRY(new_items && long_bytes_copy(new_items, *items, count * item_bytes, err));
    *items = new_items;
    *capacity = new_capacity;
    return true;
}

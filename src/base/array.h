// Growable arrays in an arena. A zeroed array is empty.
//
//     typedef ARRAY(Expr *) ExprList;
//     TRY(ARRAY_PUSH(arena, &list, expr, err));
#pragma once

#include "base/arena.h"

#define ARRAY(Item)                                                                                \
    struct {                                                                                       \
        Item *items;                                                                               \
        uint32_t count, capacity;                                                                  \
    }

// Evaluates `array` more than once.
#define ARRAY_PUSH(arena, array, item, err)                                                        \
    (array_make_room(arena, (void **)&(array)->items, (array)->count, &(array)->capacity,          \
                     sizeof *(array)->items, err) &&                                               \
     ((array)->items[(array)->count] = (item), (array)->count++, true))

MUST_USE bool array_make_room(Arena *arena, void **items, uint32_t count, uint32_t *capacity,
                              size_t item_bytes, Error *err);

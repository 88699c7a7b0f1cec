#include "exec/operator.h"

bool column_positions(ColumnList wanted, ColumnList available, Arena *arena, uint32_t **out,
                      Error *err) {
    TRY(*out = arena_array(arena, wanted.count, sizeof **out, err));
    // Lists mostly keep their order, so resuming the search keeps wide tables linear.
    uint32_t position = 0;
    for (uint32_t i = 0; i < wanted.count; i++) {
        for (uint32_t tried = 0; available.items[position] != wanted.items[i]; tried++) {
            if (tried == available.count)
                return FAIL(err, SQLSTATE_INTERNAL_ERROR, "an operator's input lacks a column");
            position = (position + 1) % available.count;
        }
        (*out)[i] = position;
    }
    return true;
}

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

bool appended_positions(const PlanNode *node, ColumnId added, Arena *arena, uint32_t **out,
                        Error *err) {
    ColumnList inputs = node->inputs.items[0]->outputs, available = {0};
    for (uint32_t i = 0; i < inputs.count; i++)
        TRY(ARRAY_PUSH(arena, &available, inputs.items[i], err));
    TRY(ARRAY_PUSH(arena, &available, added, err));
    return column_positions(node->outputs, available, arena, out, err);
}

#include "engine/result_columns.h"

Field *result_columns_of(const Plan *plan, uint32_t count, Arena *arena, Error *err) {
    const ColumnId *outputs = plan->root->outputs.items;
    Field *columns = arena_array(arena, count, sizeof *columns, err);
    if (!columns) return NULL;
    for (uint32_t i = 0; i < count; i++)
        columns[i] = (Field){plan->result_names[i], plan->columns.items[outputs[i]].type};
    return columns;
}

Field *result_columns_keep(const Field *columns, uint32_t count, Arena *arena, Error *err) {
    Field *copies = arena_array(arena, count, sizeof *copies, err);
    if (!copies) return NULL;
    for (uint32_t i = 0; i < count; i++) {
        copies[i] = columns[i];
        if (!arena_keep_text(arena, &copies[i].name, err) ||
            !type_keep(&copies[i].type, arena, err))
            return NULL;
    }
    return copies;
}

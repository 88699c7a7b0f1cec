#include "engine/arrow_column.h"

#include "expr/cast/cast.h"

// A numeric lacks its digits only where a statement is described without its parameters' values.
bool column_for_arrow(Field *column, Arena *arena, Error *err) {
    Type *type = &column->type;
    TRY(arena_keep_text(arena, &column->name, err));
    if (type->id == TYPE_OPAQUE) *type = type_of(TYPE_TEXT);
    if (type->id == TYPE_NUMERIC && type->precision == 0)
        *type = cast_numeric_type(type_of(TYPE_TEXT));
    if (!type_is_nested(*type)) return true;
    Field *children = arena_copy(arena, type->children, type->child_count * sizeof(Field), err);
    TRY(type->children = children);
    for (uint32_t i = 0; i < type->child_count; i++)
        TRY(column_for_arrow(&children[i], arena, err));
    return true;
}

static bool holds_opaque(Type type) {
    for (uint32_t i = 0; type_is_nested(type) && i < type.child_count; i++)
        if (holds_opaque(type.children[i].type)) return true;
    return type.id == TYPE_OPAQUE;
}

bool values_for_arrow(Vector *column, uint32_t rows, Type type, const TimeZone *zone, Arena *arena,
                      Error *err) {
    Vector flat;
    return !holds_opaque(column->type) ||
           (vector_flatten(column, rows, arena, &flat, err) &&
            cast_vector(&flat, type, TEXT_STYLE_IN(zone), arena, column, err));
}

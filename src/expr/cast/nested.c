// Casts between nested types: all the elements or fields of a vector are cast as one column.
#include "expr/cast/cast.h"
#include "expr/cast/value.h"
#include "vector/map_keys.h"
#include "vector/packed.h"

static bool cast_child(const ValueCast *cast, uint32_t child, Vector *values) {
    ValueCast inner = *cast;
    inner.from = values->type;
    inner.to = cast->to.children[child].type;
    return cast_values(&inner, values, values);
}

static bool cast_lists(const ValueCast *cast, const Vector *lists, String *out) {
    uint32_t *offsets;
    Vector elements;
    TRY(packed_lists_unpack(lists, cast->arena, &offsets, &elements, cast->err));
    if (elements.value_count > 0) TRY(cast_child(cast, 0, &elements));
    TRY(packed_lists_pack(&elements, offsets, lists->value_count, cast->arena, out, cast->err));
    bool checks_keys = cast_changes_keys(cast->from, cast->to);
    for (uint32_t i = 0; checks_keys && i < lists->value_count; i++)
        TRY(map_check_keys(cast->to, &out[i], cast->arena, cast->err));
    return true;
}

static bool cast_structs(const ValueCast *cast, const Vector *records, String *out) {
    Vector *fields = arena_array(cast->arena, cast->to.child_count, sizeof *fields, cast->err);
    TRY(fields);
    for (uint32_t i = 0; i < cast->to.child_count; i++) {
        uint32_t source = cast_source_child(cast->from, cast->to, i);
        TRY(packed_structs_unpack(records, source, cast->arena, &fields[i], cast->err));
        TRY(cast_child(cast, i, &fields[i]));
    }
    return packed_structs_pack(cast->to, fields, records->value_count, cast->arena, out, cast->err);
}

bool cast_nested(const ValueCast *cast, const Vector *vector, String *out) {
    return cast->to.id == TYPE_STRUCT ? cast_structs(cast, vector, out)
                                      : cast_lists(cast, vector, out);
}

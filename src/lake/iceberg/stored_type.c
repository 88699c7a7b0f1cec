#include "lake/iceberg/stored_type.h"

#include "expr/cast/cast.h"
#include "vector/packed.h"

Fields lake_members(Type type) {
    if (type.id == TYPE_MAP) type = type_element(type);
    return type_is_nested(type) ? (Fields){type.children, type.child_count} : (Fields){0};
}

Type lake_stored_leaf(Type type) {
    switch (type.id) {
    case TYPE_UINT32:
    case TYPE_UINT64: return type_for_postgres(type_of(type.id));
    case TYPE_UNKNOWN:
    case TYPE_TEXT:
    case TYPE_OPAQUE:
    case TYPE_VARCHAR:
    case TYPE_CHAR:
    case TYPE_INTERVAL:
    case TYPE_JSON:
    case TYPE_JSONB: return type_of(TYPE_TEXT);
    default: return type;
    }
}

bool lake_stored_type(Type type, Arena *arena, Type *out, Error *err) {
    *out = lake_stored_leaf(type);
    if (!type_is_nested(type)) return true;
    Field *children = arena_copy(arena, type.children, type.child_count * sizeof *children, err);
    TRY(out->children = children);
    for (uint32_t i = 0; i < type.child_count; i++)
        TRY(lake_stored_type(children[i].type, arena, &children[i].type, err));
    return true;
}

// Whether the values have the same bytes in both types.
static bool is_held_alike(Type type, Type stored) {
    if (type.id == TYPE_OPAQUE) return false;
    if (!type_is_nested(type)) return type_storage(type) == type_storage(stored);
    for (uint32_t i = 0; i < type.child_count; i++)
        TRY(is_held_alike(type.children[i].type, stored.children[i].type));
    return true;
}

static bool store_fields(const Vector *records, Type stored, Arena *scratch, String *out,
                         Error *err) {
    Vector *fields = arena_array(scratch, stored.child_count, sizeof *fields, err);
    TRY(fields);
    for (uint32_t i = 0; i < stored.child_count; i++) {
        TRY(packed_structs_unpack(records, i, scratch, &fields[i], err));
        TRY(lake_store_vector(&fields[i], stored.children[i].type, scratch, &fields[i], err));
    }
    return packed_structs_pack(stored, fields, records->value_count, scratch, out, err);
}

static bool store_elements(const Vector *lists, Type stored, Arena *scratch, String *out,
                           Error *err) {
    uint32_t *offsets;
    Vector elements;
    TRY(packed_lists_unpack(lists, scratch, &offsets, &elements, err));
    TRY(lake_store_vector(&elements, type_element(stored), scratch, &elements, err));
    return packed_lists_pack(&elements, offsets, lists->value_count, scratch, out, err);
}

static bool store_flat(const Vector *flat, Type stored, Arena *scratch, Vector *out, Error *err) {
    if (!type_is_nested(stored)) return cast_vector(flat, stored, NULL, scratch, out, err);
    TRY(vector_alloc(stored, flat->value_count, scratch, out, err));
    out->validity = flat->validity;
    return stored.id == TYPE_STRUCT ? store_fields(flat, stored, scratch, out->values, err)
                                    : store_elements(flat, stored, scratch, out->values, err);
}

bool lake_store_vector(const Vector *vector, Type stored, Arena *scratch, Vector *out, Error *err) {
    Vector result = *vector;
    if (!is_held_alike(vector->type, stored)) {
        Vector values = {.type = vector->type,
                         .value_count = vector->value_count,
                         .values = vector->values,
                         .validity = vector->validity};
        TRY(store_flat(&values, stored, scratch, &result, err));
        result.encoding = vector->encoding;
        result.index = vector->index;
        result.dictionary_id = 0;
    }
    result.type = stored;
    *out = result;
    return true;
}

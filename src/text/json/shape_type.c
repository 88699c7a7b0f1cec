// Chooses the type that holds every value of a shape.
#include "text/json/shape.h"

static bool has_only(const Shape *shape, uint32_t kinds) {
    return (shape->seen & ~kinds) == 0;
}

static bool is_mixed(const Shape *shape) {
    return !has_only(shape, SEEN_BOOLEAN) && !has_only(shape, SEEN_NUMBERS) &&
           !has_only(shape, SEEN_STRINGS) && !has_only(shape, SEEN_ARRAY) &&
           !has_only(shape, SEEN_OBJECT);
}

static Type number_type(const Shape *shape) {
    if (has_only(shape, SEEN_INTEGER | SEEN_LONG_INTEGER)) return type_of(TYPE_INT64);
    bool has_long_integers = shape->seen & (SEEN_LONG_INTEGER | SEEN_HUGE_INTEGER);
    bool needs_digits = has_long_integers || (shape->seen & SEEN_LONG_FRACTION);
    bool fits_numeric = !(shape->seen & SEEN_SCIENTIFIC) &&
                        shape->whole_digits + shape->fraction_digits <= NUMERIC_MAX_DIGITS;
    if (needs_digits && fits_numeric)
        return type_numeric(NUMERIC_MAX_DIGITS, (unsigned)shape->fraction_digits);
    return type_of(has_long_integers ? TYPE_JSON : TYPE_FLOAT64);
}

static TypeId string_type(const Shape *shape) {
    if (has_only(shape, SEEN_DATE)) return TYPE_DATE;
    if (has_only(shape, SEEN_TIME)) return TYPE_TIME;
    if (has_only(shape, SEEN_DATE | SEEN_TIMESTAMP)) return TYPE_TIMESTAMP;
    return has_only(shape, SEEN_TIMESTAMPTZ) ? TYPE_TIMESTAMPTZ : TYPE_TEXT;
}

static bool child_type(const ShapeBuilder *builder, const Shape *child, uint32_t depth, Type *out) {
    TRY(shape_type(builder, child, depth + 1, out));
    if (out->id == TYPE_UNKNOWN) *out = type_of(TYPE_TEXT);
    return true;
}

// Many keys are data, not names, if each object has few of them or their values are all alike.
// `*value` is NULL if the object is to be a struct.
static bool find_map_value(const ShapeBuilder *builder, const Shape *object, Shape **value) {
    const JsonOptions *options = builder->options;
    uint32_t key_count = object->members.count;
    *value = object->map_value;
    if (*value || (key_count > 0 && key_count <= options->map_threshold)) return true;

    TRY(shape_require(builder, value));
    for (uint32_t i = 0; i < key_count; i++)
        TRY(shape_merge(builder, *value, object->members.items[i]));
    double room = (double)object->object_count * key_count;
    bool is_sparse = (double)object->member_count < options->sparse_threshold * room;
    if (!is_sparse && is_mixed(*value)) *value = NULL;
    return true;
}

static bool object_type(const ShapeBuilder *builder, const Shape *object, uint32_t depth,
                        Type *out) {
    Shape *map_value;
    TRY(find_map_value(builder, object, &map_value));
    if (map_value)
        return child_type(builder, map_value, depth, out) &&
               type_map(type_of(TYPE_TEXT), *out, builder->arena, out, builder->err);

    Field *fields =
        arena_array(builder->arena, object->members.count, sizeof *fields, builder->err);
    TRY(fields);
    for (uint32_t i = 0; i < object->members.count; i++) {
        fields[i].name = object->keys.list.items[i].text;
        TRY(child_type(builder, object->members.items[i], depth, &fields[i].type));
    }
    return type_struct(fields, object->members.count, builder->arena, out, builder->err);
}

bool shape_type(const ShapeBuilder *builder, const Shape *shape, uint32_t depth, Type *out) {
    *out = type_of(TYPE_JSON);
    if (depth >= builder->options->max_depth) return true;
    if (shape->seen == SEEN_OBJECT) return object_type(builder, shape, depth, out);
    if (shape->seen == SEEN_ARRAY)
        return child_type(builder, shape->element, depth, out) &&
               type_list(*out, builder->arena, out, builder->err);

    if (shape->seen == 0)
        *out = type_of(TYPE_UNKNOWN);
    else if (shape->seen == SEEN_BOOLEAN)
        *out = type_of(TYPE_BOOL);
    else if (has_only(shape, SEEN_NUMBERS))
        *out = number_type(shape);
    else if (has_only(shape, SEEN_STRINGS))
        *out = type_of(string_type(shape));
    else if (has_only(shape, SEEN_INTEGER | SEEN_FRACTION | SEEN_SCIENTIFIC | SEEN_NON_FINITE))
        *out = type_of(TYPE_FLOAT64);
    return true;
}

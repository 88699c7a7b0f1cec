// Grows and merges shapes.
#include "text/json/shape.h"

#include <strings.h>

Shape *shape_require(const ShapeBuilder *builder, Shape **shape) {
    if (!*shape) *shape = arena_alloc(builder->arena, sizeof **shape, builder->err);
    return *shape;
}

static bool make_map(const ShapeBuilder *builder, Shape *object) {
    TRY(shape_require(builder, &object->map_value));
    for (uint32_t i = 0; i < object->members.count; i++)
        TRY(shape_merge(builder, object->map_value, object->members.items[i]));
    object->keys = (KeyTable){0};
    object->members.count = 0;
    return true;
}

Shape *shape_add_member(const ShapeBuilder *builder, Shape *object, TextCursor key,
                        TextEncoding encoding) {
    if (object->map_value) return object->map_value;
    bool can_be_name = !memchr(key.at, '\0', cursor_left(&key));
    if (!can_be_name || object->members.count == builder->options->max_keys)
        return make_map(builder, object) ? object->map_value : NULL;

    Shape *member = NULL;
    bool is_added = shape_require(builder, &member) &&
                    keys_add(&object->keys, key, encoding, builder->arena, builder->err) &&
                    ARRAY_PUSH(builder->arena, &object->members, member, builder->err);
    return is_added ? member : NULL;
}

uint32_t shape_find_other_case(const Shape *object, TextCursor key, const KeyTable *taken) {
    for (uint32_t i = 0; i < object->keys.list.count; i++) {
        const Key *own = &object->keys.list.items[i];
        if (own->length == cursor_left(&key) && strncasecmp(own->text, key.at, own->length) == 0 &&
            keys_find(taken, key_text(own)) == NO_KEY)
            return i;
    }
    return NO_KEY;
}

static bool merge_members(const ShapeBuilder *builder, Shape *into, const Shape *other,
                          bool ignores_case) {
    if (other->map_value)
        return make_map(builder, into) && shape_merge(builder, into->map_value, other->map_value);

    for (uint32_t i = 0; i < other->members.count; i++) {
        TextCursor key = key_text(&other->keys.list.items[i]);
        uint32_t number = keys_find(&into->keys, key);
        if (number == NO_KEY && ignores_case) {
            // Of keys that differ only in case, only the first can stand in for another.
            number = shape_find_other_case(into, key, &other->keys);
            if (number != NO_KEY && shape_find_other_case(other, key, &into->keys) != i)
                number = NO_KEY;
        }
        Shape *member = number == NO_KEY ? shape_add_member(builder, into, key, ENCODING_UTF8)
                                         : into->members.items[number];
        TRY(member && shape_merge(builder, member, other->members.items[i]));
    }
    return true;
}

static bool merge(const ShapeBuilder *builder, Shape *into, const Shape *other, bool ignores_case) {
    into->seen |= other->seen;
    into->whole_digits = MAX(into->whole_digits, other->whole_digits);
    into->fraction_digits = MAX(into->fraction_digits, other->fraction_digits);
    into->object_count += other->object_count;
    into->member_count += other->member_count;
    if (other->element)
        TRY(shape_require(builder, &into->element) &&
            shape_merge(builder, into->element, other->element));
    return merge_members(builder, into, other, ignores_case);
}

bool shape_merge(const ShapeBuilder *builder, Shape *into, const Shape *other) {
    return merge(builder, into, other, false);
}

bool shape_merge_files(const ShapeBuilder *builder, Shape *into, const Shape *other) {
    return merge(builder, into, other, into->members.count > 0);
}

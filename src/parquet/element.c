#include "parquet/element.h"

#include "base/utf8.h"

enum { MIN_ELEMENT_BYTES = 3 };

static SchemaElement read_element(Thrift *thrift) {
    SchemaElement element = {.physical = ELEMENT_ABSENT,
                             .fixed_bytes = ELEMENT_ABSENT,
                             .repetition = ELEMENT_ABSENT,
                             .converted = ELEMENT_ABSENT,
                             .field_id = ELEMENT_ABSENT,
                             .precision = ELEMENT_ABSENT,
                             .scale = ELEMENT_ABSENT};
    for (ThriftField field = {0}; thrift_next_field(thrift, &field);) {
        switch (field.id) {
        case 1: element.physical = thrift_i32(thrift, field.type); break;
        case 2: element.fixed_bytes = thrift_i32(thrift, field.type); break;
        case 3: element.repetition = thrift_i32(thrift, field.type); break;
        case 4: element.name = thrift_binary(thrift, field.type); break;
        case 5: element.child_count = (uint32_t)thrift_i32(thrift, field.type); break;
        case 6: element.converted = thrift_i32(thrift, field.type); break;
        case 7: element.scale = thrift_i32(thrift, field.type); break;
        case 8: element.precision = thrift_i32(thrift, field.type); break;
        case 9: element.field_id = thrift_i32(thrift, field.type); break;
        case 10: element.logical = annotation_read_logical(thrift, field.type); break;
        default: thrift_skip(thrift, field.type); break;
        }
    }
    return element;
}

static bool check_name(Bytes name, Error *err) {
    if (utf8_is_valid((const char *)name.at, bytes_left(name)) &&
        !memchr(name.at, '\0', bytes_left(name)))
        return true;
    return DAMAGED(err, "a column's name is not valid text");
}

// Goes backwards, so that a tree of any depth needs no stack.
static bool measure_subtrees(SchemaElement *elements, uint32_t count, Error *err) {
    for (uint32_t i = count; i-- > 0;) {
        SchemaElement *element = &elements[i];
        element->size = 1;
        element->leaf_count = i > 0 && element_is_leaf(element);
        for (uint32_t left = element->child_count; left > 0; left--) {
            if (i + element->size == count) return DAMAGED(err, "the schema ends early");
            const SchemaElement *child = element + element->size;
            element->size += child->size;
            element->leaf_count += child->leaf_count;
        }
    }
    return elements->size == count || DAMAGED(err, "the schema has elements outside its tree");
}

bool elements_read(Thrift *thrift, ThriftType type, Arena *arena, const SchemaElement **root,
                   Error *err) {
    uint32_t count = thrift_struct_list(thrift, type, MIN_ELEMENT_BYTES);
    if (count == 0) return DAMAGED(err, "the schema ends early");
    SchemaElement *elements = arena_buffer(arena, count, sizeof *elements, err);
    TRY(*root = elements);
    for (uint32_t i = 0; i < count; i++) {
        elements[i] = read_element(thrift);
        if (thrift->failed || !elements[i].name.at || elements[i].child_count >= count - i)
            return DAMAGED(err, "the schema is damaged");
        TRY(check_name(elements[i].name, err));
    }
    return measure_subtrees(elements, count, err);
}

Annotation element_annotation(const SchemaElement *element) {
    if (element->logical.kind != ANNOTATION_NONE || element->converted == ELEMENT_ABSENT)
        return element->logical;
    int32_t scale = element->scale == ELEMENT_ABSENT ? 0 : element->scale;
    return annotation_from_converted(element->converted, element->precision, scale);
}

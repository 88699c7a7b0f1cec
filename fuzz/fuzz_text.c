// A value that text_parse accepts must print as text that reads back to the same value. The input's
// first byte picks the type, and the rest is the text.
#include "base/utf8.h"
#include "target.h"
#include "vector/order_key.h"
#include "vector/text_format.h"

enum { SCALAR_TYPES = TYPE_JSONB - TYPE_BOOL + 1 };

typedef enum Shape {
    SHAPE_SCALAR,
    SHAPE_LIST,
    SHAPE_LIST_OF_LISTS,
    SHAPE_STRUCT,
    SHAPE_LIST_OF_STRUCTS,
    SHAPE_MAP,
    SHAPE_COUNT
} Shape;

static Type pick_scalar(uint8_t choice) {
    Type type = type_of(TYPE_BOOL + choice % SCALAR_TYPES);
    if (type.id == TYPE_VARCHAR || type.id == TYPE_CHAR) type.length = choice % 17;
    if (type.id != TYPE_NUMERIC) return type;
    unsigned precision = 1 + choice % NUMERIC_MAX_DIGITS;
    return type_numeric(precision, choice % (precision + 1));
}

static bool pick_type(uint8_t choice, Arena *arena, Type *out, Error *err) {
    Type scalar = pick_scalar(choice);
    Field fields[] = {{"a", scalar}, {"b", type_of(TYPE_TEXT)}};
    switch (choice / SCALAR_TYPES % SHAPE_COUNT) {
    case SHAPE_LIST: return type_list(scalar, arena, out, err);
    case SHAPE_LIST_OF_LISTS: return type_lists(scalar, 2, arena, out, err);
    case SHAPE_STRUCT: return type_struct(fields, 2, arena, out, err);
    case SHAPE_LIST_OF_STRUCTS:
        return type_struct(fields, 2, arena, out, err) && type_list(*out, arena, out, err);
    case SHAPE_MAP: return type_map(type_of(TYPE_TEXT), scalar, arena, out, err);
    default: *out = scalar; return true;
    }
}

static bool are_equal(const Value *a, const Value *b, Arena *arena) {
    Buffer left = buffer_new(arena);
    Buffer right = buffer_new(arena);
    order_key_append(a->type, &a->as, &left);
    order_key_append(b->type, &b->as, &right);
    return left.length == right.length && memcmp(left.data, right.data, left.length) == 0;
}

static void fuzz_one(const uint8_t *data, size_t bytes, Arena *arena) {
    if (bytes == 0) return;
    const char *text = (const char *)data + 1;
    // SQL and files are checked before they get here.
    if (!utf8_is_valid(text, bytes - 1)) return;

    Error err = {0};
    Value value = {0};
    REQUIRE(pick_type(data[0], arena, &value.type, &err));
    if (!text_parse(value.type, text, bytes - 1, NULL, arena, &value.as, &err)) {
        require_clear_error(&err);
        return;
    }
    Buffer printed = buffer_new(arena);
    text_format(value.type, &value.as, NULL, &printed);
    REQUIRE(buffer_text(&printed, &err));
    Value reread = {.type = value.type};
    REQUIRE(text_parse(value.type, printed.data, printed.length, NULL, arena, &reread.as, &err));
    REQUIRE(are_equal(&value, &reread, arena));
}

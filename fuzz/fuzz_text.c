// A value that text_parse or binary_parse accepts must be written, in either format, as something
// that reads back to the same value. The input's first byte picks the type, and the rest is tried
// in both formats.
#include "base/utf8.h"
#include "target.h"
#include "vector/binary/binary_format.h"
#include "vector/order_key.h"
#include "vector/text/text_format.h"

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

static void require_round_trips(const Value *value, Arena *arena) {
    Error err = {0};
    Value reread = {.type = value->type};
    Buffer printed = buffer_new(arena);
    text_format(value->type, &value->as, NULL, &printed);
    REQUIRE(buffer_text(&printed, &err));
    REQUIRE(text_parse(value->type, printed.data, printed.length, NULL, arena, &reread.as, &err));
    REQUIRE(are_equal(value, &reread, arena));

    // The binary format has no room for lists of different lengths, nor for a list of empty ones.
    Buffer sent = buffer_new(arena);
    if (!binary_format(value->type, &value->as, NULL, &sent, &err)) {
        REQUIRE(error_is(&err, SQLSTATE_ARRAY_SUBSCRIPT_ERROR));
        return;
    }
    REQUIRE(buffer_text(&sent, &err));
    TextCursor bytes = {sent.data, sent.data + sent.length};
    bool is_read = binary_parse(value->type, bytes, NULL, arena, &reread.as, &err);
    // A file's text may hold a NUL, but as in PostgreSQL a client's may not.
    if (memchr(printed.data, '\0', printed.length)) {
        REQUIRE(!is_read && error_is(&err, SQLSTATE_CHARACTER_NOT_IN_REPERTOIRE));
        return;
    }
    REQUIRE(is_read);
    bool is_empty_array = type_list_depth(value->type) > 1 && load_be32(sent.data) == 0;
    REQUIRE(is_empty_array || are_equal(value, &reread, arena));
}

FUZZ_TARGET(text) {
    if (bytes == 0) return;
    TextCursor input = {(const char *)data + 1, (const char *)data + bytes};
    Error err = {0};
    Value value = {0};
    REQUIRE(pick_type(data[0], arena, &value.type, &err));
    if (binary_parse(value.type, input, NULL, arena, &value.as, &err))
        require_round_trips(&value, arena);
    else
        require_clear_error(&err);

    // SQL and files are checked before they get here.
    if (!utf8_is_valid(input.at, bytes - 1)) return;
    if (text_parse(value.type, input.at, bytes - 1, NULL, arena, &value.as, &err))
        require_round_trips(&value, arena);
    else
        require_clear_error(&err);
}

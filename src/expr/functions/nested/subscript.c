// Takes parts of nested values: elements and slices of lists, and fields of structs.
#include <strings.h>

#include "base/utf8.h"
#include "expr/functions/hooks.h"
#include "expr/functions/nested/build.h"
#include "expr/functions/nested/list_call.h"
#include "expr/functions/text/characters.h"
#include "expr/hidden_functions.h"
#include "expr/parameters.h"
#include "vector/system_type.h"

// How a position below 1 is read: PostgreSQL finds nothing there, and DuckDB counts from the end.
enum { FROM_START, FROM_EITHER_END };

static int64_t position_arg(const Call *call, size_t arg, size_t row, uint32_t length) {
    int64_t position = CALL_ARG(int64_t, call, arg, row);
    if (call_variant(call) == FROM_START && type_is_zero_based(call->args[0].type))
        return MIN(position, length) + 1;
    bool from_end = position < 0 && call_variant(call) == FROM_EITHER_END;
    return from_end ? position + length + 1 : position;
}

static bool element(const Call *call) {
    uint32_t width = packed_width(call->result->type);
    size_t result_width = type_width(call->result->type);
    for (size_t row = 0; row < call->rows; row++) {
        Datum datum = {.i128 = 0};
        if (!call_is_null(call, row)) {
            PackedList list = packed_list(call_string(call, 0, row), width);
            int64_t position = position_arg(call, 1, row, list.count);
            if (position < 1 || position > list.count ||
                !packed_list_get(&list, (uint32_t)(position - 1), &datum))
                TRY(call_set_null(call, row));
        }
        // The buffer's slack takes what overhangs the last value.
        memcpy((char *)call->result->values + row * result_width, &datum, sizeof datum);
    }
    return true;
}

static bool bind_element(BIND_PARAMETERS) {
    *result = type_element(args[0]->type);
    return true;
}

// Adds the part of `value` that the bounds at `arg` and the next select. Any later bounds slice the
// elements, and those of which nothing is left are dropped.
static bool add_slice(const Call *call, size_t row, size_t arg, Type type, const String *value,
                      ListBuilder *out) {
    Type inner_type = type_element(type);
    PackedList list = packed_list(value, packed_width(inner_type));
    int64_t lower = position_arg(call, arg, row, list.count);
    int64_t upper = position_arg(call, arg + 1, row, list.count);
    lower = MAX(lower, 1);
    upper = MIN(upper, list.count);
    if (lower > upper) return true;
    if (arg + 2 == call->arg_count) {
        list_builder_add_range(out, &list, (uint32_t)lower - 1, (uint32_t)(upper - lower + 1));
        return true;
    }
    ListBuilder inner = list_builder_new(type_element(inner_type), call->scratch);
    for (uint32_t i = (uint32_t)lower - 1; i < upper; i++) {
        String whole = packed_list_string(&list, i);
        String part;
        TRY(add_slice(call, row, arg + 2, inner_type, &whole, &inner));
        if (inner.count == 0) continue;
        TRY(list_builder_finish(&inner, call->scratch, &part, call->err));
        list_builder_add(out, &part);
    }
    return true;
}

static bool slice_list(const Call *call, size_t row, ListBuilder *out) {
    return add_slice(call, row, 1, call->args[0].type, call_string(call, 0, row), out);
}
LIST_KERNEL(slice)

static bool characters_row(const Call *call, size_t row) {
    const String *string = call_string(call, 0, row);
    const char *text = string_text(string);
    const char *end = text + string->length;
    uint32_t length = (uint32_t)utf8_count_characters(text, string->length);
    int64_t lower = position_arg(call, 1, row, length);
    int64_t upper = position_arg(call, call->arg_count - 1, row, length);
    lower = MAX(lower, 1);
    const char *first = skip_characters(text, end, (uint64_t)(lower - 1));
    end = skip_characters(first, end, upper < lower ? 0 : (uint64_t)(upper - lower + 1));
    CALL_RESULT(String, call, row) = string_make(first, (size_t)(end - first));
    return true;
}
ROW_KERNEL(characters)

// The second argument is the field's number, as a constant.
static bool field(const Call *call) {
    Vector records = call_values(call, 0);
    uint32_t index = (uint32_t)CALL_ARG(int64_t, call, 1, 0) - 1;
    return packed_structs_unpack(&records, index, call->scratch, call->result, call->err);
}

// The field with this name, an exact match first and then without regard to case. -1 if none.
static int32_t struct_find_field(Type record, const char *name) {
    for (int32_t i = 0; i < record.child_count; i++)
        if (strcmp(record.children[i].name, name) == 0) return i;
    for (int32_t i = 0; i < record.child_count; i++)
        if (strcasecmp(record.children[i].name, name) == 0) return i;
    return -1;
}

static bool field_named(const ExprBuilder *builder, Type record, const char *name, uint32_t *out) {
    if (record.id != TYPE_STRUCT)
        return FAIL_AT(builder->err, builder->position, SQLSTATE_WRONG_OBJECT_TYPE,
                       "column notation .%s applied to type %s, which is not a composite type",
                       name, type_name(record).text);
    int32_t index = struct_find_field(record, name);
    *out = (uint32_t)index;
    return index >= 0 || FAIL_AT(builder->err, builder->position, SQLSTATE_UNDEFINED_COLUMN,
                                 "could not identify column \"%s\" in record data type", name);
}

// The field that a constant gives the name or the number of.
static bool field_chosen(const ExprBuilder *builder, Type record, const Expr *key, uint32_t *out) {
    bool is_name = type_is_text(key->type) || key->type.id == TYPE_UNKNOWN;
    if (key->kind != EXPR_CONSTANT || key->value.is_null ||
        (!is_name && !type_is_integer(key->type)))
        return FAIL_AT(builder->err, builder->position, SQLSTATE_DATATYPE_MISMATCH,
                       "a field of a struct must be chosen by a constant name or number");
    if (is_name) {
        const String *text = &key->value.as.string;
        char *name = arena_text(builder->arena, string_text(text), text->length, builder->err);
        return name && field_named(builder, record, name, out);
    }
    Int128 number = value_as_integer(&key->value);
    *out = (uint32_t)number - 1;
    return (number >= 1 && number <= record.child_count) ||
           FAIL_AT(builder->err, builder->position, SQLSTATE_UNDEFINED_COLUMN,
                   "the struct has no field %lld", (long long)number);
}

static const Expr *build_bigint(const ExprBuilder *builder, int64_t number) {
    return build_constant(builder, value_integer(type_of(TYPE_INT64), number));
}

static bool bind_field(BIND_PARAMETERS) {
    uint32_t index;
    TRY(field_chosen(builder, args[0]->type, args[1], &index));
    *result = args[0]->type.children[index].type;
    return (args[1] = build_bigint(builder, index + 1)) != NULL;
}

const Function element_function = {.name = "array_element",
                                   .signature = "(list array, position bigint) -> any",
                                   .kernel = element,
                                   .flags = FUNCTION_MAY_BE_NULL};
const Function slice_function = {
    .name = "array_part", .signature = "(list array, bound bigint...) -> array", .kernel = slice};

// clang-format off
const Function subscript_functions[] = {
    {.name = "struct_extract", .signature = "(s record, field any) -> any", .kernel = field,
     .flags = FUNCTION_MAY_BE_NULL, .bind = bind_field,
     .doc = "The field with this name or number, which is a constant.",
     .example = "struct_extract({'a': 1, 'b': 2}, 'b')", .result = "2"},
    {.name = "list_extract", .signature = "(list array, position bigint) -> any", .kernel = element,
     .variant = FROM_EITHER_END, .flags = FUNCTION_MAY_BE_NULL, .bind = bind_element,
     .doc = "The element at `position`, from 1, or NULL. A negative position counts from the end.",
     .example = "list_extract([4, 5, 6], -1)", .result = "6"},
    {.name = "list_extract", .signature = "(s text, position bigint) -> text", .kernel = characters,
     .variant = FROM_EITHER_END, .doc = "The character there, or empty text, as `s[position]` gives.",
     .example = "list_extract('hello', -1)", .result = "o"},
    {.name = "list_slice", .signature = "(list array, first bigint, last bigint) -> array",
     .kernel = slice, .variant = FROM_EITHER_END,
     .doc = "The elements from `first` to `last`. A negative position counts from the end.",
     .example = "list_slice([4, 5, 6], 2, -1)", .result = "{5,6}"},
    {.name = "list_slice", .signature = "(s text, first bigint, last bigint) -> text",
     .kernel = characters, .variant = FROM_EITHER_END,
     .doc = "The same for characters, as `s[first:last]` gives.",
     .example = "list_slice('hello', 2, -2)", .result = "ell"},
    {0},
};
// clang-format on

const Expr *build_field_at(const ExprBuilder *builder, const Expr *record, uint32_t index) {
    const Expr *args[] = {record, build_bigint(builder, index + 1)};
    if (!args[1]) return NULL;
    return build_bound_call(builder, subscript_functions, record->type.children[index].type, args,
                            2);
}

static const Expr *build_member(const ExprBuilder *builder, const Expr *base, const char *name) {
    if (base->type.id == TYPE_JSONB)
        base = build_cast(builder, base, type_variant(), CAST_IMPLICIT);
    const Expr *key =
        build_constant(builder, value_string(type_of(TYPE_UNKNOWN), name, strlen(name)));
    return base && key ? build_subscripts(builder, base, &(Subscript){.upper = key}, 1) : NULL;
}

const Expr *build_field(const ExprBuilder *builder, const Expr *record, const char *name) {
    if (type_has_keys(record->type)) return build_member(builder, record, name);
    uint32_t index;
    if (!field_named(builder, record->type, name, &index)) return NULL;
    return build_field_at(builder, record, index);
}

static const Expr *build_position(const ExprBuilder *builder, const Expr *position,
                                  int64_t if_absent) {
    if (!position) return build_bigint(builder, if_absent);
    if (!placeholder_expect(builder, position, type_of(TYPE_INT32))) return NULL;
    if (position->type.id == TYPE_UNKNOWN || type_is_number(position->type))
        return build_cast(builder, position, type_of(TYPE_INT64), CAST_ASSIGNMENT);
    error_set(builder->err, position->position, SQLSTATE_DATATYPE_MISMATCH,
              "array subscript must have type integer");
    return NULL;
}

// Among slices, a lone subscript is an upper bound.
static const Expr *build_slices(const ExprBuilder *builder, const Expr *list,
                                const Subscript *subscripts, uint32_t count) {
    const Expr **args = arena_array(builder->arena, 1 + 2 * count, sizeof(Expr *), builder->err);
    if (!args) return NULL;
    args[0] = list;
    for (uint32_t i = 0; i < count; i++) {
        if (!(args[1 + 2 * i] = build_position(builder, subscripts[i].lower, 0))) return NULL;
        args[2 + 2 * i] = build_position(builder, subscripts[i].upper, INT64_MAX);
        if (!args[2 + 2 * i]) return NULL;
    }
    Type type = list->type;
    type.system = SYSTEM_NONE;
    return build_bound_call(builder, &slice_function, type, args, 1 + 2 * count);
}

static const Expr *build_element(const ExprBuilder *builder, const Expr *list,
                                 const Expr *position) {
    const Expr *args[] = {list, build_position(builder, position, 0)};
    if (!args[1]) return NULL;
    return build_bound_call(builder, &element_function, type_element(list->type), args, 2);
}

// A jsonb reads its subscript as a key or as an index, whichever suits the value.
static const Expr *build_json_lookup(const ExprBuilder *builder, const Expr *base,
                                     const Expr *key) {
    bool is_step = base->type.id == TYPE_JSONB;
    if (is_step && type_is_integer(key->type))
        key = build_cast(builder, key, type_of(TYPE_TEXT), CAST_EXPLICIT);
    if (!key) return NULL;
    return build_call(builder, is_step ? "jsonb_extract_path" : "->", (const Expr *[]){base, key},
                      2);
}

static const Expr *build_characters(const ExprBuilder *builder, const Expr *text,
                                    const Subscript *subscript) {
    const Expr *last = build_position(builder, subscript->upper, INT64_MAX);
    const Expr *first = subscript->is_slice ? build_position(builder, subscript->lower, 1) : last;
    if (!first || !last) return NULL;
    return build_call(builder, "list_slice", (const Expr *[]){text, first, last}, 3);
}

static const Expr *build_lookup(const ExprBuilder *builder, const Expr *base,
                                const Subscript *subscript) {
    Type type = base->type;
    if (type_is_text(type) || type.id == TYPE_UNKNOWN)
        return build_characters(builder, base, subscript);
    if (subscript->is_slice || !(type_has_keys(type) || type.id == TYPE_STRUCT)) {
        error_set(builder->err, builder->position, SQLSTATE_DATATYPE_MISMATCH,
                  "cannot subscript type %s because it does not support %s", type_id_name(type.id),
                  subscript->is_slice ? "slices" : "subscripting");
        return NULL;
    }
    if (type_is_json(type)) return build_json_lookup(builder, base, subscript->upper);
    return build_call(builder, type.id == TYPE_MAP ? "map_extract_value" : "struct_extract",
                      (const Expr *[]){base, subscript->upper}, 2);
}

// PostgreSQL finds nothing with more subscripts than dimensions. Elements that take subscripts of
// their own get them instead.
static const Expr *build_surplus(const ExprBuilder *builder, Type type, bool is_slice) {
    if (!is_slice) return build_null(builder, type_leaf(type));
    const Expr *empty = build_list(builder, NULL, 0);
    return empty ? build_cast(builder, empty, type, CAST_IMPLICIT) : NULL;
}

static bool has_slice(const Subscript *subscripts, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (subscripts[i].is_slice) return true;
    return false;
}

static bool takes_subscripts(Type type) {
    return type_is_nested(type) || type_is_json(type);
}

const Expr *build_subscripts(const ExprBuilder *builder, const Expr *base,
                             const Subscript *subscripts, uint32_t count) {
    if (base->type.id == TYPE_LIST && count > type_list_depth(base->type) &&
        !takes_subscripts(type_leaf(base->type)))
        return build_surplus(builder, base->type, has_slice(subscripts, count));
    for (uint32_t at = 0, taken; base && at < count; at += taken) {
        uint32_t depth = type_list_depth(base->type);
        uint32_t dimensions = MIN(depth, count - at);
        bool slices = has_slice(&subscripts[at], dimensions);
        taken = slices ? dimensions : 1;
        if (slices)
            base = build_slices(builder, base, &subscripts[at], dimensions);
        else if (dimensions > 0)
            base = build_element(builder, base, subscripts[at].upper);
        else
            base = build_lookup(builder, base, &subscripts[at]);
    }
    return base;
}

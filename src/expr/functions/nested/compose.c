// Makes lists out of other lists, without comparing their elements.
#include "expr/functions/hooks.h"
#include "expr/functions/nested/build.h"
#include "expr/functions/nested/elements.h"

// Which arguments are single elements, and what NULLs alone give.
enum { LISTS, LISTS_NEVER_NULL, ELEMENT_LAST, ELEMENT_FIRST };

static bool concatenate_list(const Call *call, size_t row, ListBuilder *out) {
    uint32_t depth = type_list_depth(call->result->type);
    bool has_list = call_variant(call) != LISTS;
    for (size_t arg = 0; arg < call->arg_count; arg++) {
        if (type_list_depth(call->args[arg].type) < depth) {
            list_builder_add(out, call_datum(call, arg, row));
            has_list = true;
        } else if (!call_arg_is_null(call, arg, row)) {
            PackedList list = packed_list(call_string(call, arg, row), out->width);
            list_builder_add_range(out, &list, 0, list.count);
            has_list = true;
        }
    }
    return has_list || call_set_null(call, row);
}
LIST_KERNEL(concatenate)

// As in PostgreSQL, a list with one dimension less than the other is an element of it.
static bool bind_concatenate(BIND_PARAMETERS) {
    uint32_t lists = function->variant == ELEMENT_LAST    ? 1
                     : function->variant == ELEMENT_FIRST ? 2
                                                          : UINT32_MAX;
    for (uint32_t i = 0; function->variant == LISTS && i < 2; i++)
        if (type_list_depth(args[i]->type) + 1 == type_list_depth(args[1 - i]->type) &&
            type_element(args[i]->type).id != TYPE_UNKNOWN)
            lists = 1U << (1 - i);
    TRY(unify_elements(builder, function, args, count, lists));
    *result = args[lists & 1 ? 0 : 1]->type;
    return true;
}

static bool bind_push_front(BIND_PARAMETERS) {
    const Expr *list = args[0];
    args[0] = args[1];
    args[1] = list;
    return bind_concatenate(builder, function, args, count, result);
}

static void add_element(ListBuilder *out, const PackedList *list, uint32_t index) {
    list_builder_add_range(out, list, index, 1);
}

static bool reverse_list(const Call *call, size_t row, ListBuilder *out) {
    PackedList list = call_list(call, 0, row);
    for (uint32_t i = list.count; i-- > 0;)
        add_element(out, &list, i);
    return true;
}
LIST_KERNEL(reverse)

static bool trim_list(const Call *call, size_t row, ListBuilder *out) {
    PackedList list = call_list(call, 0, row);
    int32_t dropped = CALL_ARG(int32_t, call, 1, row);
    if (dropped < 0 || (uint32_t)dropped > list.count)
        return FAIL(call->err, SQLSTATE_ARRAY_SUBSCRIPT_ERROR,
                    "number of elements to trim must be between 0 and %u", list.count);
    list_builder_add_range(out, &list, 0, list.count - (uint32_t)dropped);
    return true;
}
LIST_KERNEL(trim)

enum { POP_FRONT, POP_BACK };

static bool pop_list(const Call *call, size_t row, ListBuilder *out) {
    PackedList list = call_list(call, 0, row);
    if (list.count > 0)
        list_builder_add_range(out, &list, call_variant(call) == POP_FRONT, list.count - 1);
    return true;
}
LIST_KERNEL(pop)

static bool add_copies(const Call *call, const void *datum, int64_t count, ListBuilder *out) {
    size_t text_bytes = out->width == 0 && datum ? ((const String *)datum)->length : 0;
    TRY(packed_check_size((UInt128)count * (packed_slot_bytes(out->width) + text_bytes),
                          call->err));
    for (int64_t i = 0; i < count && !out->slots.failed; i++)
        list_builder_add(out, datum);
    return true;
}

static bool resize_list(const Call *call, size_t row, ListBuilder *out) {
    if (call_arg_is_null(call, 0, row)) return call_set_null(call, row);
    PackedList list = call_list(call, 0, row);
    int64_t size = call_arg_is_null(call, 1, row) ? 0 : CALL_ARG(int64_t, call, 1, row);
    if (size < 0)
        return FAIL(call->err, SQLSTATE_INVALID_PARAMETER_VALUE, "size cannot be negative");
    uint32_t kept = (uint32_t)MIN(size, list.count);
    list_builder_add_range(out, &list, 0, kept);
    return add_copies(call, call_datum(call, 2, row), size - kept, out);
}
LIST_KERNEL(resize)

static bool bind_resize(BIND_PARAMETERS) {
    const Expr *pair[] = {args[0], args[2]};
    TRY(unify_elements(builder, function, pair, 2, 1));
    args[0] = pair[0];
    args[2] = pair[1];
    *result = args[0]->type;
    return true;
}

// Adds the elements of a list of `type`, whose dimensions are the sizes from `first` on.
static bool fill_dimension(const Call *call, const void *datum, const PackedList *sizes,
                           uint32_t first, Type type, ListBuilder *out) {
    String inner_list;
    if (first + 1 < sizes->count) {
        Type inner_type = type_element(type);
        ListBuilder inner = list_builder_new(type_element(inner_type), call->scratch);
        TRY(fill_dimension(call, datum, sizes, first + 1, inner_type, &inner));
        if (inner.count == 0) return true;
        TRY(list_builder_finish(&inner, call->scratch, &inner_list, call->err));
        datum = &inner_list;
    }
    Datum size;
    if (!packed_list_get(sizes, first, &size))
        return FAIL(call->err, SQLSTATE_NULL_VALUE_NOT_ALLOWED, "dimension values cannot be null");
    return add_copies(call, datum, size.i32, out);
}

static bool fill_list(const Call *call, size_t row, ListBuilder *out) {
    if (call_arg_is_null(call, 1, row))
        return FAIL(call->err, SQLSTATE_NULL_VALUE_NOT_ALLOWED, "dimension array cannot be null");
    PackedList sizes = call_list(call, 1, row);
    if (sizes.count == 0) return true;
    if (sizes.count != type_list_depth(call->result->type) - type_list_depth(call->args[0].type))
        return FAIL(call->err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                    "array_fill with a varying number of dimensions is not supported");
    return fill_dimension(call, call_datum(call, 0, row), &sizes, 0, call->result->type, out);
}
LIST_KERNEL(fill)

// The number of dimensions is part of the type, so the text of the query has to show it.
static bool bind_fill(BIND_PARAMETERS) {
    enum { MAX_DIMENSIONS = 6 }; // As in PostgreSQL.
    const Expr *sizes = args[1];
    uint32_t dimensions = 1;
    if (sizes->kind == EXPR_CONSTANT && !sizes->value.is_null)
        dimensions = MAX(packed_list_count(&sizes->value.as.string), 1);
    else if (sizes->kind == EXPR_CALL && strcmp(sizes->function->name, "list_value") == 0)
        dimensions = MAX(sizes->arg_count, 1);
    if (dimensions > MAX_DIMENSIONS)
        return FAIL_AT(builder->err, builder->position, SQLSTATE_PROGRAM_LIMIT_EXCEEDED,
                       "number of array dimensions (%u) exceeds the maximum allowed (%d)",
                       dimensions, MAX_DIMENSIONS);
    TRY(build_common_type(builder, args, 1, function->name));
    for (*result = args[0]->type; dimensions > 0; dimensions--)
        TRY(type_list(*result, builder->arena, result, builder->err));
    return true;
}

// The second list holds positions, or a flag for each position.
static bool pick_list(const Call *call, size_t row, ListBuilder *out) {
    PackedList list = call_list(call, 0, row);
    PackedList picks = call_list(call, 1, row);
    bool is_mask = picks.width == 1;
    for (uint32_t i = 0; i < picks.count; i++) {
        Datum pick;
        if (!packed_list_get(&picks, i, &pick))
            return FAIL(call->err, SQLSTATE_NULL_VALUE_NOT_ALLOWED,
                        "the second argument of %s cannot hold a NULL", call->expr->function->name);
        if (is_mask && !pick.boolean) continue;
        int64_t position = is_mask ? i + 1 : pick.i64;
        if (position >= 1 && position <= list.count)
            add_element(out, &list, (uint32_t)position - 1);
        else
            list_builder_add(out, NULL);
    }
    return true;
}
LIST_KERNEL(pick)

typedef struct Zipper {
    PackedList *lists;
    Datum *datums;
    const void **fields;
} Zipper;

static bool zip_row(const Call *call, void *context, size_t row, ListBuilder *out) {
    const Zipper *zipper = context;
    uint32_t longest = 0;
    for (size_t arg = 0; arg < call->arg_count; arg++) {
        bool is_null = call_arg_is_null(call, arg, row);
        zipper->lists[arg] = is_null ? (PackedList){0} : call_list(call, arg, row);
        longest = MAX(longest, zipper->lists[arg].count);
    }
    for (uint32_t i = 0; i < longest; i++) {
        for (size_t arg = 0; arg < call->arg_count; arg++) {
            const PackedList *list = &zipper->lists[arg];
            bool has_value = i < list->count && packed_list_get(list, i, &zipper->datums[arg]);
            zipper->fields[arg] = has_value ? &zipper->datums[arg] : NULL;
        }
        String record;
        TRY(packed_struct_make(type_element(call->result->type), zipper->fields, call->scratch,
                               &record, call->err));
        list_builder_add(out, &record);
    }
    return true;
}

bool list_zip(const Call *call) {
    Zipper zipper = {
        .lists = arena_array(call->scratch, call->arg_count, sizeof(PackedList), call->err),
        .datums = arena_array(call->scratch, call->arg_count, sizeof(Datum), call->err),
        .fields = arena_array(call->scratch, call->arg_count, sizeof(void *), call->err)};
    return zipper.lists && zipper.datums && zipper.fields && call_each_list(call, zip_row, &zipper);
}

static bool bind_zip(BIND_PARAMETERS) {
    const Expr **samples = arena_array(builder->arena, count, sizeof(Expr *), builder->err);
    TRY(samples);
    for (uint32_t i = 0; i < count; i++)
        TRY(samples[i] = build_null(builder, type_element(args[i]->type)));
    const Expr *record = build_struct(builder, NULL, samples, count);
    return record && type_list(record->type, builder->arena, result, builder->err);
}

// A NULL among the lists has no elements.
static bool flatten_list(const Call *call, size_t row, ListBuilder *out) {
    PackedList outer = packed_list(call_string(call, 0, row), 0);
    for (uint32_t i = 0; i < outer.count; i++) {
        String value = packed_list_string(&outer, i);
        PackedList inner = packed_list(&value, out->width);
        list_builder_add_range(out, &inner, 0, inner.count);
    }
    return true;
}
LIST_KERNEL(flatten)

static bool bind_flatten(BIND_PARAMETERS) {
    Type element = type_element(args[0]->type);
    if (element.id != TYPE_UNKNOWN) *result = element;
    return element.id == TYPE_LIST || element.id == TYPE_UNKNOWN ||
           FAIL_AT(builder->err, builder->position, SQLSTATE_UNDEFINED_FUNCTION,
                   "function flatten(%s) does not exist", type_name(args[0]->type).text);
}

const Expr *build_innermost_list(const ExprBuilder *builder, const Expr *list) {
    while (list && type_list_depth(list->type) > 1)
        list = build_call(builder, "flatten", &list, 1);
    return list;
}

enum { GROWS = FUNCTION_HANDLES_NULLS | FUNCTION_CAN_FAIL };

// clang-format off
const Function list_compose_functions[] = {
    {.name = "||", .signature = "(a array, b array) -> array", .kernel = concatenate,
     .flags = GROWS, .bind = bind_concatenate,
     .doc = "Joins two lists, or a list and an element. A NULL list counts as empty.",
     .example = "ARRAY[1] || ARRAY[2, 3]", .result = "{1,2,3}"},
    {.name = "||", .signature = "(list array, x any) -> array", .kernel = concatenate,
     .variant = ELEMENT_LAST, .flags = GROWS, .bind = bind_concatenate,
     .example = "ARRAY[1] || 2", .result = "{1,2}"},
    {.name = "||", .signature = "(x any, list array) -> array", .kernel = concatenate,
     .variant = ELEMENT_FIRST, .flags = GROWS, .bind = bind_concatenate,
     .example = "0 || ARRAY[1]", .result = "{0,1}"},
    {.name = "array_cat", .signature = "(a array, b array) -> array", .kernel = concatenate,
     .flags = GROWS, .bind = bind_concatenate, .doc = "The same as `a || b`.",
     .example = "array_cat(ARRAY[1], NULL)", .result = "{1}"},
    {.name = "list_concat", .signature = "(list array...) -> array", .kernel = concatenate,
     .variant = LISTS_NEVER_NULL, .flags = GROWS, .bind = bind_concatenate,
     .doc = "Joins the lists that are not NULL.",
     .example = "list_concat([1], [2], [3])", .result = "{1,2,3}"},
    {.name = "array_append", .signature = "(list array, x any) -> array", .kernel = concatenate,
     .variant = ELEMENT_LAST, .flags = GROWS, .bind = bind_concatenate,
     .doc = "Adds `x` at the end.",
     .example = "array_append(ARRAY[1], NULL)", .result = "{1,NULL}"},
    {.name = "array_prepend", .signature = "(x any, list array) -> array", .kernel = concatenate,
     .variant = ELEMENT_FIRST, .flags = GROWS, .bind = bind_concatenate,
     .doc = "Adds `x` at the start.",
     .example = "array_prepend(0, ARRAY[1])", .result = "{0,1}"},
    {.name = "array_reverse", .signature = "(list array) -> array", .kernel = reverse,
     .doc = "The elements from last to first.",
     .example = "array_reverse(ARRAY[1, 2, 3])", .result = "{3,2,1}"},
    {.name = "trim_array", .signature = "(list array, n integer) -> array", .kernel = trim,
     .flags = FUNCTION_CAN_FAIL, .doc = "Drops the last `n` elements.",
     .example = "trim_array(ARRAY[1, 2, 3], 2)", .result = "{1}"},
    {.name = "array_pop_back", .signature = "(list array) -> array", .kernel = pop,
     .variant = POP_BACK, .doc = "Drops the last element, if there is one.",
     .example = "array_pop_back([1, 2, 3])", .result = "{1,2}"},
    {.name = "array_pop_front", .signature = "(list array) -> array", .kernel = pop,
     .variant = POP_FRONT, .doc = "Drops the first element, if there is one.",
     .example = "array_pop_front([1, 2, 3])", .result = "{2,3}"},
    {.name = "array_push_front", .signature = "(list array, x any) -> array",
     .kernel = concatenate, .variant = ELEMENT_FIRST, .flags = GROWS, .bind = bind_push_front,
     .doc = "Adds `x` at the start.", .example = "array_push_front([1], 0)", .result = "{0,1}"},
    {.name = "array_fill", .signature = "(x any, sizes integer[]) -> array", .kernel = fill,
     .flags = GROWS, .bind = bind_fill, .doc = "Copies of `x`, in dimensions of these sizes.",
     .example = "array_fill(7, ARRAY[2, 1])", .result = "{{7},{7}}"},
    {.name = "list_resize", .signature = "(list array, size bigint, x any = NULL) -> array",
     .kernel = resize, .flags = GROWS, .bind = bind_resize,
     .doc = "Cuts the list to `size` elements, or pads it with `x`.",
     .example = "list_resize([1], 3, 0)", .result = "{1,0,0}"},
    {.name = "list_select", .signature = "(list array, positions bigint[]) -> array",
     .kernel = pick, .flags = FUNCTION_CAN_FAIL, .doc = "The elements at these positions.",
     .example = "list_select([4, 5, 6], [3, 1, 9])", .result = "{6,4,NULL}"},
    {.name = "list_where", .signature = "(list array, mask boolean[]) -> array",
     .kernel = pick, .flags = FUNCTION_CAN_FAIL, .doc = "The elements at which `mask` is true.",
     .example = "list_where([4, 5, 6], [true, false, true])", .result = "{4,6}"},
    {.name = "list_zip", .signature = "(list array...) -> array", .kernel = list_zip,
     .flags = GROWS, .bind = bind_zip,
     .doc = "A struct of the first elements, one of the second, and so on, padded with NULLs.",
     .example = "list_zip([1, 2], ['a'])", .result = "{\"(1,a)\",\"(2,)\"}"},
    {.name = "flatten", .signature = "(lists array) -> array", .kernel = flatten,
     .bind = bind_flatten, .doc = "Joins the lists within a list.",
     .example = "flatten([[1, 2], NULL, [3]])", .result = "{1,2,3}"},
    {.name = "list_append", .alias_of = "array_append"},
    {0},
};
// clang-format on

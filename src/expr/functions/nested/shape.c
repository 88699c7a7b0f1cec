// The sizes of lists. A list of lists counts as PostgreSQL's array of several dimensions, each as
// long as the first list at that depth.
#include "expr/functions/hooks.h"
#include "expr/functions/nested/build.h"
#include "expr/functions/nested/list_call.h"
#include "vector/system_type.h"

// 0 if the list has no such dimension.
static uint32_t dimension_length(const Call *call, size_t row, int64_t dimension) {
    if (dimension < 1 || dimension > type_list_depth(call->args[0].type)) return 0;
    String list = *call_string(call, 0, row);
    for (; dimension > 1 && packed_list_count(&list) > 0; dimension--) {
        PackedList outer = packed_list(&list, 0);
        list = packed_list_string(&outer, 0);
    }
    return packed_list_count(&list);
}

static bool length(const Call *call) {
    bool is_wide = call->result->type.id == TYPE_INT64;
    for (size_t row = 0; row < call->rows; row++) {
        uint32_t count = packed_list_count(call_string(call, 0, row));
        if (is_wide)
            CALL_RESULT(int64_t, call, row) = count;
        else
            CALL_RESULT(uint32_t, call, row) = count;
    }
    return true;
}

static void count_bounds(const Expr *call, const Bounds *args, Bounds *out) {
    UNUSED(call);
    UNUSED(args);
    out->min = 0;
    out->max = INT32_MAX;
}

enum { LENGTH, LOWER_BOUND, UPPER_BOUND };

static bool bound_row(const Call *call, size_t row) {
    int32_t dimension = CALL_ARG(int32_t, call, 1, row);
    int32_t count = (int32_t)dimension_length(call, row, dimension);
    int32_t first = type_first_subscript(call->args[0].type);
    const int32_t answers[] = {
        [LENGTH] = count, [LOWER_BOUND] = first, [UPPER_BOUND] = first + count - 1};
    CALL_RESULT(int32_t, call, row) = answers[call_variant(call)];
    // An oidvector keeps its one dimension when it is empty.
    return count > 0 || (first == 0 && dimension == 1) || call_set_null(call, row);
}
ROW_KERNEL(bound)

static bool dimension_count_row(const Call *call, size_t row) {
    CALL_RESULT(uint32_t, call, row) = type_list_depth(call->args[0].type);
    return dimension_length(call, row, 1) > 0 || call_set_null(call, row);
}
ROW_KERNEL(dimension_count)

static bool dimensions_row(const Call *call, size_t row) {
    Buffer text = buffer_new(call->scratch);
    uint32_t first = (uint32_t)type_first_subscript(call->args[0].type);
    for (uint32_t i = 1; dimension_length(call, row, i) > 0; i++)
        buffer_format(&text, "[%u:%u]", first, first + dimension_length(call, row, i) - 1);
    TRY(buffer_check(&text, call->err));
    CALL_RESULT(String, call, row) = string_make(text.data, text.length);
    return text.length > 0 || call_set_null(call, row);
}
ROW_KERNEL(dimensions)

static bool subscripts_list(const Call *call, size_t row, ListBuilder *out) {
    uint32_t count = dimension_length(call, row, CALL_ARG(int32_t, call, 1, row));
    uint32_t first = (uint32_t)type_first_subscript(call->args[0].type);
    bool is_reversed = CALL_ARG(uint8_t, call, 2, row);
    for (uint32_t i = 0; i < count; i++)
        list_builder_add(out, &(uint32_t){first + (is_reversed ? count - 1 - i : i)});
    return true;
}
LIST_KERNEL(subscripts)

static bool numbered_list(const Call *call, size_t row, ListBuilder *out) {
    PackedList list = call_list(call, 0, row);
    for (uint32_t i = 0; i < list.count; i++) {
        Datum element;
        const void *fields[] = {packed_list_get(&list, i, &element) ? &element : NULL,
                                &(uint32_t){i + 1}};
        String pair;
        TRY(packed_struct_make(type_element(call->result->type), fields, call->scratch, &pair,
                               call->err));
        list_builder_add(out, &pair);
    }
    return true;
}
LIST_KERNEL(numbered)

static bool bind_numbered(BIND_PARAMETERS) {
    const Field fields[] = {{"x", type_element(args[0]->type)}, {"n", type_of(TYPE_INT32)}};
    return type_struct(fields, COUNT_OF(fields), builder->arena, result, builder->err) &&
           type_list(*result, builder->arena, result, builder->err);
}

static bool bind_innermost(BIND_PARAMETERS) {
    TRY(args[0] = build_innermost_list(builder, args[0]));
    if (result->id == TYPE_LIST) *result = args[0]->type;
    return true;
}

// clang-format off
const Function list_shape_functions[] = {
    {.name = "length", .signature = "(list array) -> bigint", .kernel = length,
     .bounds = count_bounds, .doc = "The number of elements.",
     .example = "length([[1, 2]])", .result = "1"},
    {.name = "cardinality", .signature = "(list array) -> integer", .kernel = length,
     .bind = bind_innermost, .bounds = count_bounds,
     .doc = "The number of elements in all dimensions, or of the entries of a map.",
     .example = "cardinality(ARRAY[[1, 2], [3, 4]])", .result = "4"},
    {.name = "cardinality", .signature = "(m map) -> bigint", .kernel = length,
     .bounds = count_bounds, .example = "cardinality(MAP {'a': 1})", .result = "1"},
    {.name = "array_length", .signature = "(list array, dimension integer) -> integer",
     .kernel = bound, .flags = FUNCTION_MAY_BE_NULL,
     .doc = "The length of a dimension, or NULL if the list is empty. Without a dimension it is "
            "`length`.",
     .example = "array_length(ARRAY[[1, 2, 3]], 2)", .result = "3"},
    {.name = "array_length", .signature = "(list array) -> bigint", .kernel = length,
     .bounds = count_bounds, .example = "array_length([])", .result = "0"},
    {.name = "array_lower", .signature = "(list array, dimension integer) -> integer",
     .kernel = bound, .variant = LOWER_BOUND, .flags = FUNCTION_MAY_BE_NULL,
     .doc = "The first subscript of a dimension: 1, or NULL if the list is empty.",
     .example = "array_lower(ARRAY[7, 8], 1)", .result = "1"},
    {.name = "array_upper", .signature = "(list array, dimension integer) -> integer",
     .kernel = bound, .variant = UPPER_BOUND, .flags = FUNCTION_MAY_BE_NULL,
     .doc = "The last subscript of a dimension, or NULL if the list is empty.",
     .example = "array_upper(ARRAY[7, 8], 1)", .result = "2"},
    {.name = "array_ndims", .signature = "(list array) -> integer", .kernel = dimension_count,
     .flags = FUNCTION_MAY_BE_NULL,
     .doc = "The number of dimensions, or NULL if the list is empty.",
     .example = "array_ndims(ARRAY[[1], [2]])", .result = "2"},
    {.name = "array_dims", .signature = "(list array) -> text", .kernel = dimensions,
     .flags = FUNCTION_MAY_BE_NULL,
     .doc = "The bounds of each dimension, or NULL if the list is empty.",
     .example = "array_dims(ARRAY[[1], [2]])", .result = "[1:2][1:1]"},
    {.name = "generate_subscripts",
     .signature = "(list array, dimension integer, reverse boolean = false) -> integer[]",
     .kernel = subscripts, .flags = FUNCTION_RETURNS_SET,
     .doc = "A row for each subscript of a dimension.",
     .example = "generate_subscripts(ARRAY['a'], 1)", .result = "1"},
    {.name = "_pg_expandarray", .signature = "(list array) -> array", .kernel = numbered,
     .flags = FUNCTION_RETURNS_SET, .bind = bind_numbered,
     .doc = "A row for each element `x`, with its number `n` from 1.",
     .example = "(information_schema._pg_expandarray(ARRAY[7])).n", .result = "1"},
    {.name = "unnest", .signature = "(list array) -> array", .kernel = call_same_bytes,
     .flags = FUNCTION_RETURNS_SET, .bind = bind_innermost,
     .doc = "A row for each element, in all dimensions. In `FROM` it takes several lists, and "
            "pads the shorter with NULLs.",
     .example = "unnest(ARRAY[7])", .result = "7"},
    {0},
};
// clang-format on

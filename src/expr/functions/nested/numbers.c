// Lists of numbers: series, and the geometry of vectors.
#include <math.h>

#include "expr/functions/nested/list_call.h"
#include "expr/set_function.h"

typedef struct Series {
    Vector args[3];
    Vector values;
} Series;

static bool range_row(const Call *call, void *context, size_t row, ListBuilder *out) {
    Series *series = context;
    SetCall set = {series->args, (uint32_t)row, call->expr->session, call->scratch, call->err};
    SetCursor cursor = {0};
    for (uint32_t count = BATCH_MAX_ROWS; count == BATCH_MAX_ROWS; cursor.given += count) {
        TRY(range_function.fill(&set, &cursor, BATCH_MAX_ROWS, &series->values, 0, &count));
        list_builder_add_values(out, &series->values, 0, count);
        TRY(buffer_check(&out->slots, call->err) &&
            packed_check_size(out->slots.length, call->err));
    }
    return true;
}

static bool range(const Call *call) {
    Type type = type_element(call->result->type);
    Value zero = value_integer(type, 0);
    Value one = value_integer(type, 1);
    Series series = {.args = {vector_constant(&zero), call->args[0], vector_constant(&one)}};
    if (call->arg_count > 1) memcpy(series.args, call->args, sizeof series.args);
    for (size_t i = 0; i < COUNT_OF(series.args); i++)
        TRY(vector_flatten(&series.args[i], call->rows, call->scratch, &series.args[i], call->err));
    TRY(vector_alloc(type, BATCH_MAX_ROWS, call->scratch, &series.values, call->err));
    return call_each_list(call, range_row, &series);
}

enum { DOT_PRODUCT, DISTANCE, COSINE_SIMILARITY, COSINE_DISTANCE };

static double double_at(const PackedList *list, uint32_t index) {
    double number;
    memcpy(&number, list->slots + index * sizeof number, sizeof number);
    return number;
}

static double dot_product(const PackedList *a, const PackedList *b) {
    double sum = 0;
    for (uint32_t i = 0; i < a->count; i++)
        sum += double_at(a, i) * double_at(b, i);
    return sum;
}

static double distance(const PackedList *a, const PackedList *b) {
    double sum = 0;
    for (uint32_t i = 0; i < a->count; i++) {
        double difference = double_at(a, i) - double_at(b, i);
        sum += difference * difference;
    }
    return sqrt(sum);
}

static double cosine(const PackedList *a, const PackedList *b) {
    return fmin(fmax(dot_product(a, b) / sqrt(dot_product(a, a) * dot_product(b, b)), -1), 1);
}

static bool measure_row(const Call *call, size_t row) {
    PackedList a = packed_list(call_string(call, 0, row), sizeof(double));
    PackedList b = packed_list(call_string(call, 1, row), sizeof(double));
    const char *name = call->expr->function->name;
    if (a.count != b.count)
        return FAIL(call->err, SQLSTATE_INVALID_PARAMETER_VALUE,
                    "the lists of %s must be equally long, but have %u and %u elements", name,
                    a.count, b.count);
    if (a.validity || b.validity)
        return FAIL(call->err, SQLSTATE_NULL_VALUE_NOT_ALLOWED,
                    "the lists of %s cannot hold a NULL", name);
    assert(a.slots && b.slots);
    double *result = &CALL_RESULT(double, call, row);
    switch (call_variant(call)) {
    case DOT_PRODUCT: *result = dot_product(&a, &b); return true;
    case DISTANCE: *result = distance(&a, &b); return true;
    case COSINE_SIMILARITY: *result = cosine(&a, &b); break;
    default: *result = 1 - cosine(&a, &b); break;
    }
    return a.count > 0 || call_set_null(call, row);
}
ROW_KERNEL(measure)

// clang-format off
const Function list_number_functions[] = {
    {.name = "range", .signature = "(stop bigint) -> bigint[]", .kernel = range,
     .flags = FUNCTION_CAN_FAIL,
     .doc = "The list from `start`, or 0, up to but not including `stop`. In `FROM` it is a table.",
     .example = "range(3)", .result = "{0,1,2}"},
    {.name = "range", .signature = "(start bigint, stop bigint, step bigint = 1) -> bigint[]",
     .kernel = range, .flags = FUNCTION_CAN_FAIL, .example = "range(5, 1, -2)", .result = "{5,3}"},
    {.name = "range",
     .signature = "(start timestamp, stop timestamp, step interval) -> timestamp[]",
     .kernel = range, .flags = FUNCTION_CAN_FAIL,
     .example = "range(timestamp '2024-01-01', '2024-01-02', '1 day')",
     .result = "{\"2024-01-01 00:00:00\"}"},
    {.name = "list_dot_product", .signature = "(a double[], b double[]) -> double",
     .kernel = measure, .variant = DOT_PRODUCT, .flags = FUNCTION_CAN_FAIL,
     .doc = "The sum of the elements' products.",
     .example = "list_dot_product([1, 2], [3, 4])", .result = "11"},
    {.name = "list_distance", .signature = "(a double[], b double[]) -> double",
     .kernel = measure, .variant = DISTANCE, .flags = FUNCTION_CAN_FAIL,
     .doc = "The Euclidean distance.", .example = "list_distance([0, 0], [3, 4])", .result = "5"},
    {.name = "list_cosine_similarity", .signature = "(a double[], b double[]) -> double",
     .kernel = measure, .variant = COSINE_SIMILARITY,
     .flags = FUNCTION_CAN_FAIL | FUNCTION_MAY_BE_NULL,
     .doc = "The cosine of the angle between two vectors.",
     .example = "list_cosine_similarity([1, 0], [3, 4])", .result = "0.6"},
    {.name = "list_cosine_distance", .signature = "(a double[], b double[]) -> double",
     .kernel = measure, .variant = COSINE_DISTANCE,
     .flags = FUNCTION_CAN_FAIL | FUNCTION_MAY_BE_NULL, .doc = "1 less that cosine.",
     .example = "list_cosine_distance([1, 0], [0, 2])", .result = "1"},
    {0},
};
// clang-format on

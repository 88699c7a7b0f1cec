// Runs an aggregate function over the elements of each list: every row of the batch is one group.
#include <ctype.h>

#include "expr/aggregates/ops.h"
#include "expr/evaluator/evaluator.h"
#include "expr/functions/arguments.h"
#include "expr/functions/hooks.h"
#include "vector/packed.h"

enum { ARG_LIST, ARG_NAME };

typedef struct ListAggregate {
    AggregateCall call;
    Evaluator *evaluator; // Of its arguments, from the element as column 0.
    Arena *heap, *scratch;
} ListAggregate;

static bool resolve(const ExprBuilder *builder, const Expr *const *args, uint32_t count,
                    AggregateCall *out) {
    const String *text = &args[ARG_NAME]->value.as.string;
    char *name = arena_text(builder->arena, string_text(text), text->length, builder->err);
    const Expr **own =
        arena_copy(builder->arena, &args[ARG_NAME], (count - 1) * sizeof(Expr *), builder->err);
    TRY(name && own);
    for (char *at = name; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    if (!aggregate_exists(name))
        return FAIL_AT(builder->err, builder->position, SQLSTATE_UNDEFINED_FUNCTION,
                       "aggregate function %s does not exist", name);
    TRY(own[0] = build_column(builder, 0, type_element(args[ARG_LIST]->type)));
    return build_aggregate(builder, name, own, count - 1, out);
}

static bool bind_aggregate(BIND_PARAMETERS) {
    for (uint32_t i = ARG_NAME; i < count; i++)
        if (args[i]->kind != EXPR_CONSTANT || args[ARG_NAME]->value.is_null)
            return FAIL_AT(builder->err, args[i]->position, SQLSTATE_FEATURE_NOT_SUPPORTED,
                           "the arguments of list_aggregate after the list must be constants");
    if (type_element(args[ARG_LIST]->type).id == TYPE_UNKNOWN) { // It holds only NULLs.
        Type integers;
        TRY(type_list(type_of(TYPE_INT32), builder->arena, &integers, builder->err));
        TRY(args[ARG_LIST] = build_cast(builder, args[ARG_LIST], integers, CAST_IMPLICIT));
    }
    AggregateCall call;
    TRY(resolve(builder, args, count, &call));
    *result = call.type;
    return true;
}

static bool prepare(const Expr *call, Arena *arena, void **prepared, Error *err) {
    ExprBuilder builder = {arena, call->position, call->session, err};
    ListAggregate *aggregate = arena_alloc(arena, sizeof *aggregate, err);
    TRY(*prepared = aggregate);
    TRY(aggregate->heap = arena_child(arena, NULL, err));
    TRY(aggregate->scratch = arena_child(arena, NULL, err));
    TRY(resolve(&builder, call->args, call->arg_count, &aggregate->call));
    ColumnList inputs = {0};
    TRY(ARRAY_PUSH(arena, &inputs, 0, err));
    return evaluator_new(aggregate->call.args, aggregate->call.arg_count, inputs, arena,
                         &aggregate->evaluator, err);
}

static bool is_skipped(const AggregateCall *call, const Vector *args, uint32_t row) {
    for (uint32_t i = 0; i < call->strict_count; i++)
        if (!validity_get(args[i].validity, row)) return true;
    return false;
}

// Takes in a batch of elements, of which element i belongs to groups[i].
static bool update(const ListAggregate *aggregate, States states, const Batch *elements,
                   uint32_t *groups, Error *err) {
    const AggregateCall *call = &aggregate->call;
    Arena *scratch = aggregate->scratch;
    uint32_t rows = elements->row_count;
    Vector *args = arena_array(scratch, call->arg_count, sizeof *args, err);
    uint32_t *kept = arena_buffer(scratch, rows, sizeof *kept, err);
    TRY(args && kept && evaluator_run(aggregate->evaluator, elements, scratch, args, err));
    for (uint32_t i = 0; i < call->arg_count; i++)
        TRY(vector_flatten(&args[i], rows, scratch, &args[i], err));

    AggregateInput input = {
        .states = states, .groups = groups, .heap = aggregate->heap, .scratch = scratch};
    for (uint32_t row = 0; row < rows; row++) {
        kept[input.count] = row;
        groups[input.count] = groups[row];
        input.count += !is_skipped(call, args, row);
    }
    if (input.count == 0) return true;
    for (uint32_t i = 0; input.count < rows && i < call->arg_count; i++)
        TRY(vector_select(&args[i], kept, input.count, scratch, &args[i], err) &&
            vector_flatten(&args[i], input.count, scratch, &args[i], err));
    return call->ops->update(call, &input, args, err);
}

static bool update_all(const Call *call, States states) {
    const ListAggregate *aggregate = call->prepared;
    Vector lists = call_values(call, ARG_LIST);
    Vector elements;
    uint32_t *offsets;
    TRY(packed_lists_unpack(&lists, call->scratch, &offsets, &elements, call->err));
    uint32_t *groups = arena_buffer(call->scratch, BATCH_MAX_ROWS, sizeof *groups, call->err);
    TRY(groups);
    for (uint32_t first = 0, row = 0; first < elements.value_count; first += BATCH_MAX_ROWS) {
        Vector part;
        Batch batch = {&part, 1, MIN(elements.value_count - first, BATCH_MAX_ROWS)};
        for (uint32_t i = 0; i < batch.row_count; i++) {
            while (offsets[row + 1] <= first + i)
                row++;
            groups[i] = row;
        }
        TRY(call_check_cancelled(call));
        arena_reset(aggregate->scratch);
        TRY(vector_slice(&elements, first, batch.row_count, aggregate->scratch, &part, call->err));
        TRY(update(aggregate, states, &batch, groups, call->err));
    }
    return true;
}

static bool aggregate_lists(const Call *call) {
    const ListAggregate *aggregate = call->prepared;
    arena_reset(aggregate->heap);
    States states = {.stride = divide_up(aggregate->call.state_bytes, sizeof(uint64_t))};
    TRY(states.first =
            arena_array(aggregate->heap, call->rows, states.stride * sizeof(uint64_t), call->err));
    TRY(update_all(call, states) && vector_add_validity(call->result, call->scratch, call->err));
    TRY(aggregate->call.ops->finish(&aggregate->call, states, call->result, call->scratch,
                                    call->err));
    TRY(call_null_where_arg_is(call, ARG_LIST));
    // The results may borrow from the heap, and must outlive the next run in this batch.
    return vector_copy(call->result, call->rows, call->scratch, call->result, call->err);
}

enum { FLAGS = FUNCTION_HANDLES_NULLS | FUNCTION_MAY_BE_NULL | FUNCTION_CAN_FAIL };

// clang-format off
const Function list_aggregate_functions[] = {
    {.name = "list_aggregate", .signature = "(list array, name text) -> any",
     .kernel = aggregate_lists, .flags = FLAGS, .bind = bind_aggregate, .prepare = prepare,
     .doc = "The named aggregate function of the elements, with any further constant arguments. "
            "`list_sum(list)`, `list_max(list)` and so on are short for it.",
     .example = "list_aggregate([1, NULL, 3], 'sum')", .result = "4"},
    {.name = "list_aggregate", .signature = "(list array, name text, extra any...) -> any",
     .kernel = aggregate_lists, .flags = FLAGS, .bind = bind_aggregate, .prepare = prepare,
     .example = "list_aggregate(['a', 'b'], 'string_agg', '|')", .result = "a|b"},
    {0},
};
// clang-format on

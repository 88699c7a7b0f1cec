// Each call has a function of its own. Its body reads the parameters as the first columns, and then
// the call's arguments after the list.
#include "expr/functions/nested/lambda.h"

#include "expr/evaluator/evaluator.h"
#include "expr/functions/general/attempt.h"
#include "expr/functions/nested/list_call.h"
#include "expr/simplify/simplify.h"

// A batch of elements, from as many rows as it takes to fill it.
typedef struct Chunk {
    Batch batch;
    uint32_t *rows; // Where each element came from.
    Vector results; // Flat.
} Chunk;

typedef struct Cursor {
    uint32_t row, element;
} Cursor;

bool lambda_task_new(const Expr *call, uint32_t input_count, Arena *arena, void **prepared,
                     Error *err) {
    LambdaTask *task = arena_alloc(arena, sizeof *task, err);
    TRY(*prepared = task);
    TRY(task->scratch = arena_child(arena, NULL, err));
    ColumnList inputs = {0};
    for (ColumnId column = 0; column < input_count; column++)
        TRY(ARRAY_PUSH(arena, &inputs, column, err));
    return evaluator_new(&call->function->body, 1, inputs, arena, &task->evaluator, err);
}

static bool prepare(const Expr *call, Arena *arena, void **prepared, Error *err) {
    uint32_t input_count = LAMBDA_PARAMETER_COUNT + call->arg_count - 1;
    return lambda_task_new(call, input_count, arena, prepared, err);
}

static uint32_t row_length(const Call *call, size_t row) {
    return call_arg_is_null(call, 0, row) ? 0 : packed_list_count(call_string(call, 0, row));
}

static bool chunk_begin(const Call *call, Chunk *chunk) {
    Arena *scratch = ((LambdaTask *)call->prepared)->scratch;
    Type element = type_element(call->args[0].type);
    arena_reset(scratch);
    TRY(batch_alloc(LAMBDA_PARAMETER_COUNT + call->arg_count - 1, 0, scratch, &chunk->batch,
                    call->err));
    TRY(chunk->rows = arena_buffer(scratch, BATCH_MAX_ROWS, sizeof *chunk->rows, call->err));
    Vector *columns = chunk->batch.columns;
    return vector_alloc(element, BATCH_MAX_ROWS, scratch, &columns[LAMBDA_ELEMENT], call->err) &&
           vector_alloc(type_of(TYPE_INT64), BATCH_MAX_ROWS, scratch, &columns[LAMBDA_POSITION],
                        call->err);
}

static bool chunk_add(const Call *call, uint32_t row, uint32_t first, uint32_t count,
                      Chunk *chunk) {
    Arena *scratch = ((LambdaTask *)call->prepared)->scratch;
    Batch *batch = &chunk->batch;
    PackedList list = call_list(call, 0, row);
    TRY(packed_list_read(&list, first, count, scratch, &batch->columns[LAMBDA_ELEMENT],
                         batch->row_count, call->err));
    int64_t *positions = batch->columns[LAMBDA_POSITION].values;
    for (uint32_t i = 0; i < count; i++) {
        chunk->rows[batch->row_count + i] = row;
        positions[batch->row_count + i] = first + i + 1;
    }
    batch->row_count += count;
    return true;
}

static bool chunk_evaluate(const Call *call, Chunk *chunk) {
    LambdaTask *task = call->prepared;
    Vector *columns = chunk->batch.columns;
    uint32_t count = chunk->batch.row_count;
    if (count == 0) return true;
    TRY(call_check_cancelled(call));
    columns[LAMBDA_ELEMENT].value_count = columns[LAMBDA_POSITION].value_count = count;
    for (uint32_t arg = 1; arg < call->arg_count; arg++)
        TRY(vector_select(&call->args[arg], chunk->rows, count, task->scratch,
                          &columns[LAMBDA_PARAMETER_COUNT + arg - 1], call->err));
    TRY(evaluator_run(task->evaluator, &chunk->batch, task->scratch, &chunk->results, call->err));
    return vector_flatten(&chunk->results, count, task->scratch, &chunk->results, call->err);
}

// Runs the body on the elements from `cursor` on, as far as a batch reaches.
static bool next_chunk(const Call *call, Cursor *cursor, Chunk *chunk) {
    TRY(chunk_begin(call, chunk));
    while (cursor->row < call->rows && chunk->batch.row_count < BATCH_MAX_ROWS) {
        uint32_t left = row_length(call, cursor->row) - cursor->element;
        uint32_t count = MIN(left, BATCH_MAX_ROWS - chunk->batch.row_count);
        if (count > 0) TRY(chunk_add(call, cursor->row, cursor->element, count, chunk));
        cursor->element += count;
        if (count == left) *cursor = (Cursor){.row = cursor->row + 1};
    }
    return chunk_evaluate(call, chunk);
}

// Ends the lists of the rows from `*row` up to `end`.
static bool finish_lists(const Call *call, ListBuilder *builder, uint32_t *row, uint32_t end) {
    for (; *row < end; ++*row)
        TRY(list_builder_finish(builder, call->scratch, &CALL_RESULT(String, call, *row),
                                call->err));
    return true;
}

static bool is_true(const Vector *booleans, size_t at) {
    return ((const uint8_t *)booleans->values)[at] && validity_get(booleans->validity, at);
}

static bool transform_or_filter(const Call *call) {
    ListBuilder builder = list_builder_new(type_element(call->result->type), call->scratch);
    bool is_filter = call_variant(call) == LAMBDA_FILTER;
    uint32_t row = 0;
    for (Cursor cursor = {0}; cursor.row < call->rows;) {
        Chunk chunk;
        TRY(next_chunk(call, &cursor, &chunk));
        const Vector *elements = &chunk.batch.columns[LAMBDA_ELEMENT];
        for (uint32_t first = 0, end = 0; first < chunk.batch.row_count; first = end) {
            TRY(finish_lists(call, &builder, &row, chunk.rows[first]));
            for (; end < chunk.batch.row_count && chunk.rows[end] == row; end++)
                if (is_filter && is_true(&chunk.results, end))
                    list_builder_add_values(&builder, elements, end, 1);
            if (!is_filter) list_builder_add_values(&builder, &chunk.results, first, end - first);
        }
    }
    return finish_lists(call, &builder, &row, call->rows) && call_null_where_arg_is(call, 0);
}

static bool quantify(const Call *call) {
    bool is_all = call_variant(call) == LAMBDA_ALL;
    uint8_t *decided = call->result->values;
    bool *has_null = arena_array(call->scratch, call->rows, sizeof *has_null, call->err);
    TRY(has_null);
    memset(decided, 0, call->rows);
    for (Cursor cursor = {0}; cursor.row < call->rows;) {
        Chunk chunk;
        TRY(next_chunk(call, &cursor, &chunk));
        for (uint32_t i = 0; i < chunk.batch.row_count; i++) {
            if (validity_get(chunk.results.validity, i))
                decided[chunk.rows[i]] |= ((const uint8_t *)chunk.results.values)[i] != is_all;
            else
                has_null[chunk.rows[i]] = true;
        }
    }
    for (size_t row = 0; row < call->rows; row++) {
        if (!decided[row] && has_null[row]) TRY(call_set_null(call, row));
        decided[row] ^= is_all;
    }
    return call_null_where_arg_is(call, 0);
}

// Takes the element at `index` of each list that has one into its row's result. Those results are
// kept in `arena`. Sets `*count` to how many lists there were.
static bool reduce_step(const Call *call, uint32_t index, Arena *arena, uint32_t *count) {
    Arena *scratch = ((LambdaTask *)call->prepared)->scratch;
    Chunk chunk;
    TRY(chunk_begin(call, &chunk));
    for (uint32_t row = 0; row < call->rows; row++)
        if (index < row_length(call, row)) TRY(chunk_add(call, row, index, 1, &chunk));
    *count = chunk.batch.row_count;
    TRY(vector_select(call->result, chunk.rows, *count, scratch,
                      &chunk.batch.columns[LAMBDA_ACCUMULATOR], call->err));
    chunk.results = chunk.batch.columns[LAMBDA_ELEMENT];
    if (index > 0) TRY(chunk_evaluate(call, &chunk));
    bool is_string = type_storage(call->result->type) == STORAGE_STRING;
    for (uint32_t i = 0; i < *count; i++) {
        uint32_t row = chunk.rows[i];
        bitmap_set(call->result->validity, row);
        TRY(call_put(call, row, datum_at(&chunk.results, i)));
        Arena *home = index + 1 == row_length(call, row) ? call->scratch : arena;
        if (is_string) TRY(string_keep(&CALL_RESULT(String, call, row), home, call->err));
    }
    return true;
}

// All the rows advance together. Text that the next step replaces lives in one of two arenas.
static bool reduce(const Call *call) {
    Arena *arenas[] = {arena_child(call->scratch, NULL, call->err),
                       arena_child(call->scratch, NULL, call->err)};
    TRY(arenas[0] && arenas[1]);
    for (size_t row = 0; row < call->rows; row++)
        TRY(call_put(call, row, NULL));
    for (uint32_t index = 0, count = 1; count > 0; index++) {
        arena_reset(arenas[index % 2]);
        TRY(reduce_step(call, index, arenas[index % 2], &count));
    }
    return true;
}

// ---- Building

typedef struct Capture {
    const ExprBuilder *builder;
    const Lambda *lambda;
    ExprList args;
} Capture;

static int32_t parameter_of(const Lambda *lambda, const Expr *expr) {
    for (int32_t i = 0; expr->kind == EXPR_COLUMN && i < LAMBDA_PARAMETER_COUNT; i++)
        if (lambda->parameters[i] && lambda->parameters[i]->column == expr->column) return i;
    return -1;
}

static bool reads_parameter(const Lambda *lambda, const Expr *expr) {
    for (uint32_t i = 0; i < expr->arg_count; i++)
        if (reads_parameter(lambda, expr->args[i])) return true;
    return parameter_of(lambda, expr) >= 0;
}

// Whether a part of the body is computed once for the row, even if its list is empty.
static bool belongs_to_row(const Lambda *lambda, const Expr *expr) {
    if (expr == lambda->row_value) return expr->kind != EXPR_CONSTANT;
    if (expr_is_planned_call(expr)) return true;
    return !expr_is_self_contained(expr) && !reads_parameter(lambda, expr) &&
           !expr_can_fail(expr) && !expr_is_volatile(expr);
}

static bool capture(void *context, const Expr *node, const Expr **out, Error *err) {
    Capture *captured = context;
    int32_t column = parameter_of(captured->lambda, node);
    if (column < 0) {
        if (!belongs_to_row(captured->lambda, node)) return true;
        if (reads_parameter(captured->lambda, node))
            return FAIL_AT(err, node->position, SQLSTATE_FEATURE_NOT_SUPPORTED,
                           "a subquery that reads the parameter of a lambda is not supported");
        column = (int32_t)(LAMBDA_PARAMETER_COUNT + captured->args.count - 1);
        TRY(ARRAY_PUSH(captured->builder->arena, &captured->args, node, err));
    }
    return (*out = build_column(captured->builder, (ColumnId)column, node->type)) != NULL;
}

static bool settle_types(const ExprBuilder *builder, LambdaKind kind, Type list, const Expr **body,
                         Type *result) {
    if (kind == LAMBDA_TRANSFORM)
        return build_common_type(builder, body, 1, "list_transform") &&
               type_list((*body)->type, builder->arena, result, builder->err);
    if (kind == LAMBDA_REDUCE) {
        *result = type_element(list);
        return (*body = build_cast(builder, *body, *result, CAST_ASSIGNMENT)) != NULL;
    }
    *result = kind == LAMBDA_FILTER ? list : type_of(TYPE_BOOL);
    *body = build_condition(builder, *body, kind == LAMBDA_FILTER ? "list_filter" : "ANY/ALL");
    return *body != NULL;
}

Function lambda_function(LambdaKind kind) {
    if (kind == LAMBDA_TRY) return attempt_function;
    static const Function kinds[] = {
        [LAMBDA_TRANSFORM] = {.name = "list_transform", .kernel = transform_or_filter},
        [LAMBDA_FILTER] = {.name = "list_filter", .kernel = transform_or_filter},
        [LAMBDA_REDUCE] = {.name = "list_reduce", .kernel = reduce},
        [LAMBDA_ANY] = {.name = "holds_for_any", .kernel = quantify},
        [LAMBDA_ALL] = {.name = "holds_for_all", .kernel = quantify},
    };
    Function function = kinds[kind];
    function.signature = "(list array, captured any...) -> any";
    function.variant = (int)kind;
    function.prepare = prepare;
    return function;
}

static bool bind_lambda(const ExprBuilder *builder, const Expr *list, const Lambda *lambda,
                        const Expr **out) {
    const Expr *body = lambda->body;
    Type type;
    TRY(settle_types(builder, lambda->kind, list->type, &body, &type));
    Capture captured = {.builder = builder, .lambda = lambda};
    TRY(ARRAY_PUSH(builder->arena, &captured.args, list, builder->err));
    TRY(expr_rewrite(body, capture, &captured, builder->arena, &body, builder->err));

    Function model = lambda_function(lambda->kind);
    Function *own = arena_copy(builder->arena, &model, sizeof model, builder->err);
    TRY(own && expr_simplify(body, builder->arena, &own->body, builder->err));
    own->flags = FUNCTION_HANDLES_NULLS | FUNCTION_MAY_BE_NULL |
                 (expr_can_fail(own->body) ? FUNCTION_CAN_FAIL : 0) |
                 (expr_is_volatile(own->body) ? FUNCTION_VOLATILE : 0);
    *out = build_bound_call(builder, own, type, captured.args.items, captured.args.count);
    return *out != NULL;
}

const Expr *build_lambda_call(const ExprBuilder *builder, const Expr *list, const Lambda *lambda) {
    const Expr *call;
    return bind_lambda(builder, list, lambda, &call) ? call : NULL;
}

// The body runs on a whole batch. If that fails it runs on each half, and so on down to single
// rows.
#include "expr/functions/general/attempt.h"

#include "base/transient.h"
#include "expr/evaluator/evaluator.h"
#include "expr/functions/arguments.h"
#include "expr/functions/nested/lambda.h"
#include "expr/simplify/simplify.h"

static bool prepare(const Expr *call, Arena *arena, void **prepared, Error *err) {
    return lambda_task_new(call, call->arg_count, arena, prepared, err);
}

static bool run_body(const Call *call, uint32_t first, uint32_t count, Vector *out) {
    LambdaTask *task = call->prepared;
    arena_reset(task->scratch);
    uint32_t *rows = arena_buffer(task->scratch, count, sizeof *rows, call->err);
    Batch batch;
    TRY(rows && batch_alloc(call->arg_count, count, task->scratch, &batch, call->err));
    for (uint32_t i = 0; i < count; i++)
        rows[i] = first + i;
    for (uint32_t arg = 0; arg < call->arg_count; arg++)
        TRY(vector_select(&call->args[arg], rows, count, task->scratch, &batch.columns[arg],
                          call->err));
    return evaluator_run(task->evaluator, &batch, task->scratch, out, call->err) &&
           vector_flatten(out, count, task->scratch, out, call->err);
}

static bool attempt_rows(const Call *call, uint32_t first, uint32_t count) {
    Vector values;
    if (!run_body(call, first, count, &values)) {
        TRY(error_is_about_data(call->err) && call_check_cancelled(call));
        *call->err = (Error){0};
        if (count == 1) return call_put(call, first, NULL);
        return attempt_rows(call, first, count / 2) &&
               attempt_rows(call, first + count / 2, count - count / 2);
    }
    bool is_string = type_storage(values.type) == STORAGE_STRING;
    for (uint32_t i = 0; i < count; i++) {
        TRY(call_put(call, first + i, datum_at(&values, i)));
        if (is_string)
            TRY(string_keep(&CALL_RESULT(String, call, first + i), call->scratch, call->err));
    }
    return true;
}

static bool attempt(const Call *call) {
    return attempt_rows(call, 0, call->rows);
}

// It can still fail, as when a value outgrows a limit.
const Function attempt_function = {
    .name = "try",
    .signature = "(captured any...) -> any",
    .kernel = attempt,
    .flags = FUNCTION_HANDLES_NULLS | FUNCTION_MAY_BE_NULL | FUNCTION_CAN_FAIL,
    .variant = LAMBDA_TRY,
    .prepare = prepare,
};

typedef struct Capture {
    const ExprBuilder *builder;
    ExprList args;
} Capture;

// A volatile call is an argument too, since the body may run many times for one row.
static bool capture(void *context, const Expr *node, const Expr **out, Error *err) {
    Capture *captured = context;
    bool is_of_row = node->kind == EXPR_COLUMN || node->placeholder || expr_is_planned_call(node) ||
                     expr_node_is_volatile(node);
    if (!is_of_row) return true;
    ColumnId column = 0;
    while (column < captured->args.count &&
           (node->kind != EXPR_COLUMN || !expr_equal(node, captured->args.items[column])))
        column++;
    if (column == captured->args.count)
        TRY(ARRAY_PUSH(captured->builder->arena, &captured->args, node, err));
    return (*out = build_column(captured->builder, column, node->type)) != NULL;
}

const Expr *build_attempt(const ExprBuilder *builder, const Expr *body) {
    if (!expr_can_fail(body)) return body;
    Capture captured = {.builder = builder};
    Function *own = arena_copy(builder->arena, &attempt_function, sizeof *own, builder->err);
    if (!own || !expr_rewrite(body, capture, &captured, builder->arena, &own->body, builder->err) ||
        !expr_simplify(own->body, builder->arena, &own->body, builder->err))
        return NULL;
    return build_bound_call(builder, own, body->type, captured.args.items, captured.args.count);
}

// Each row draws a number from 0 to 1. A share keeps the rows whose draw is below it, and a count
// keeps those with the lowest draws. With a seed the draw follows from the row's place in the
// input, which does not depend on the workers or the batches.
#include "plan/bind/sample.h"

#include "base/hash.h"
#include "expr/simplify.h"
#include "plan/subquery.h"

// One round leaves a pattern in the draws of neighbouring rows.
static bool seeded_draw_row(const Call *call, size_t row) {
    uint64_t place = CALL_ARG(uint64_t, call, 0, row), seed = CALL_ARG(uint64_t, call, 1, row);
    uint64_t bits = hash_word(hash_word(hash_word(place) ^ seed));
    CALL_RESULT(double, call, row) = (double)(bits >> 11) * 0x1p-53;
    return true;
}
ROW_KERNEL(seeded_draw)

static const Function seeded_draw_function = {
    .name = "draw", .signature = "(place bigint, seed bigint) -> double", .kernel = seeded_draw};

static bool bind_constant(const Clause *clause, const AstExpr *ast, TypeId type, Value *out) {
    ExprBuilder builder = builder_at(clause->binder, ast_start(ast));
    const Expr *expr = NULL;
    TRY(bind_expr(clause, ast, &expr));
    if (expr->type.id != TYPE_UNKNOWN && cast_context(expr->type, type_of(type)) > CAST_ASSIGNMENT)
        return FAIL_AT(builder.err, builder.position, SQLSTATE_DATATYPE_MISMATCH,
                       "argument of %s must be type %s, not type %s", clause->name,
                       type_id_name(type), type_id_name(expr->type.id));
    TRY(expr = build_cast(&builder, expr, type_of(type), CAST_ASSIGNMENT));
    if (expr_find_column(expr, 0) || expr_has_subquery(expr))
        return fail_unsupported(clause->binder, builder.position,
                                "a sample whose size or seed is not a constant");
    return expr_evaluate_constant(expr, builder.arena, out, builder.err);
}

static bool bind_draw(const Clause *clause, const AstSample *ast, PlanNode **node,
                      const Expr **out) {
    const Planner *planner = clause->binder->planner;
    ExprBuilder builder = planner_builder(planner, 0);
    if (!ast->seed) return (*out = build_call(&builder, "random", NULL, 0)) != NULL;

    Value seed;
    TRY(bind_constant(clause, ast->seed, TYPE_FLOAT64, &seed));
    if (seed.is_null)
        return FAIL(planner->err, SQLSTATE_INVALID_TABLESAMPLE_REPEAT,
                    "TABLESAMPLE REPEATABLE parameter cannot be null");
    double number = value_as_float(&seed) + 0.0; // Without the sign of a zero.
    int64_t bits = (int64_t)hash_bytes(&number, sizeof number, 0);
    ColumnId place;
    TRY(node_number_rows(planner, node, &place));
    const Expr *args[] = {column_expr(planner, place, 0),
                          build_constant(&builder, value_integer(type_of(TYPE_INT64), bits))};
    Expr draw = {
        .kind = EXPR_CALL, .type = type_of(TYPE_FLOAT64), .function = &seeded_draw_function};
    return args[0] && args[1] && (*out = build_node(&builder, draw, args, 2));
}

static bool keep_share(const Planner *planner, const Expr *draw, double percent, PlanNode **node) {
    if (!(percent >= 0 && percent <= 100))
        return FAIL(planner->err, SQLSTATE_INVALID_TABLESAMPLE_ARGUMENT,
                    "sample percentage must be between 0 and 100");
    ExprBuilder builder = planner_builder(planner, 0);
    const Expr *share = build_constant(&builder, value_float(draw->type, percent / 100));
    const Expr *is_kept = share ? build_compare(&builder, COMPARE_LESS, draw, share) : NULL;
    TRY(is_kept && node_wrap(planner, PLAN_FILTER, node));
    return PLAN_PUSH(planner, &(*node)->filter.conditions, is_kept);
}

static bool keep_count(const Planner *planner, const Expr *draw, Int128 count, PlanNode **node) {
    if (count < 0)
        return FAIL(planner->err, SQLSTATE_INVALID_TABLESAMPLE_ARGUMENT,
                    "sample size must not be negative");
    TRY(add_pass_through(planner, node) && add_computed(planner, *node, "draw", &draw));
    TRY(node_wrap(planner, PLAN_SORT, node));
    (*node)->sort.limit = NO_LIMIT;
    TRY(PLAN_PUSH(planner, &(*node)->sort.keys, (SortKey){.column = draw->column}));
    TRY(node_wrap(planner, PLAN_LIMIT, node));
    (*node)->limit.limit = (uint64_t)count;
    return true;
}

bool bind_sample(Binder *binder, const AstSample *ast, const Scope *scope, PlanNode **node) {
    Clause clause = {.binder = binder, .scope = scope, .name = "TABLESAMPLE"};
    Value size;
    const Expr *draw = NULL;
    TRY(bind_constant(&clause, ast->size, ast->counts_rows ? TYPE_INT64 : TYPE_FLOAT64, &size));
    if (size.is_null)
        return FAIL(binder->err, SQLSTATE_INVALID_TABLESAMPLE_ARGUMENT,
                    "TABLESAMPLE parameter cannot be null");
    TRY(bind_draw(&clause, ast, node, &draw));
    return ast->counts_rows ? keep_count(binder->planner, draw, value_as_integer(&size), node)
                            : keep_share(binder->planner, draw, value_as_float(&size), node);
}

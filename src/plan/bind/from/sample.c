// Each row draws a number from 0 to 1. A share keeps the rows whose draw is below it, and a count
// keeps those with the lowest draws. With a seed the draw follows from the row's place in the
// input, which does not depend on the workers or the batches. SYSTEM has a large scan draw for
// whole blocks instead, and skip them.
#include "plan/bind/from/sample.h"

#include "base/hash.h"
#include "expr/functions/general/clauses.h"
#include "expr/simplify/simplify.h"
#include "plan/bind/expression/constant.h"
#include "plan/subquery.h"
#include "table/columnar/columnar.h"

// Without REPEATABLE it is a random one.
static bool bind_seed(const Clause *clause, const AstExpr *ast, uint64_t *out) {
    ExprBuilder builder = builder_at(clause->binder, 0);
    Value seed;
    if (ast) {
        TRY(bind_constant(clause, ast, TYPE_FLOAT64, &seed));
    } else {
        const Expr *random = build_call(&builder, "random", NULL, 0);
        TRY(random && expr_evaluate_constant(random, builder.arena, &seed, builder.err));
    }
    if (seed.is_null)
        return FAIL(builder.err, SQLSTATE_INVALID_TABLESAMPLE_REPEAT,
                    "TABLESAMPLE REPEATABLE parameter cannot be null");
    double number = value_as_float(&seed) + 0.0; // Without the sign of a zero.
    *out = hash_bytes(&number, sizeof number, 0);
    return true;
}

// Numbering the rows makes the workers take turns, so only a repeatable sample does it.
static bool make_draw(const Planner *planner, const AstSample *ast, uint64_t seed, PlanNode **node,
                      const Expr **out) {
    ExprBuilder builder = planner_builder(planner, 0);
    if (!ast->seed) return (*out = build_call(&builder, "random", NULL, 0)) != NULL;
    ColumnId place;
    TRY(stack_numbering(planner, node, &place));
    const Expr *args[] = {
        column_expr(planner, place, 0),
        build_constant(&builder, value_integer(type_of(TYPE_INT64), (int64_t)seed))};
    TRY(args[0] && args[1]);
    *out = build_bound_call(&builder, &seeded_draw_function, type_of(TYPE_FLOAT64), args, 2);
    return *out != NULL;
}

static bool keep_share(const Planner *planner, const Expr *draw, double percent, PlanNode **node) {
    ExprBuilder builder = planner_builder(planner, 0);
    const Expr *share = build_constant(&builder, value_float(draw->type, percent / 100));
    TRY(share);
    return stack_condition(planner, build_compare(&builder, COMPARE_LESS, draw, share), node);
}

static bool keep_count(const Planner *planner, const Expr *draw, Int128 count, PlanNode **node) {
    TRY(add_pass_through(planner, node) && add_computed(planner, *node, "draw", &draw));
    TRY(stack_sort(planner, node));
    TRY(PLAN_PUSH(planner, &(*node)->sort.keys, (SortKey){.column = draw->column}));
    return stack_limit(planner, (LimitPlan){.limit = (uint64_t)count}, node);
}

// Sets `*done` if the node is a scan that can skip blocks, and has enough for a fair sample.
static bool skip_blocks(const Planner *planner, double percent, uint64_t seed, PlanNode *node,
                        bool *done) {
    enum { MIN_BLOCKS = 100 };
    double skipped = 1 - percent / 100;
    if (node->kind != PLAN_SCAN || skipped >= 1) return true;
    const Table *whole = node->scan.table;
    if (whole->row_count / SAMPLE_BLOCK_ROWS < MIN_BLOCKS) return true;
    if (whole->ops->open)
        TRY(whole->ops->open(whole, &(ScanRequest){.skip_pruning = true}, planner->arena, &whole,
                             planner->err));
    node->scan.table = whole;
    BlockSample blocks = {.threshold = (uint64_t)(skipped * 0x1p64), .seed = seed};
    TRY(columnar_sample_blocks(blocks, planner->arena, &node->scan.table, planner->err));
    *done = node->scan.table != whole;
    return true;
}

static bool check_size(const AstSample *ast, const Value *size, Error *err) {
    const char *fault = NULL;
    if (size->is_null)
        fault = "TABLESAMPLE parameter cannot be null";
    else if (ast->counts_rows && value_as_integer(size) < 0)
        fault = "sample size must not be negative";
    else if (!ast->counts_rows && !(value_as_float(size) >= 0 && value_as_float(size) <= 100))
        fault = "sample percentage must be between 0 and 100";
    return !fault || FAIL(err, SQLSTATE_INVALID_TABLESAMPLE_ARGUMENT, "%s", fault);
}

bool bind_sample(Binder *binder, const AstSample *ast, const Scope *scope, PlanNode **node) {
    const Planner *planner = binder->planner;
    Clause clause = {.binder = binder, .scope = scope, .name = "TABLESAMPLE"};
    Value size;
    uint64_t seed = 0;
    TRY(bind_constant(&clause, ast->size, ast->counts_rows ? TYPE_INT64 : TYPE_FLOAT64, &size));
    if (has_placeholders(binder)) // A sample changes no column.
        return !ast->seed || bind_constant(&clause, ast->seed, TYPE_FLOAT64, &size);
    TRY(check_size(ast, &size, binder->err) && bind_seed(&clause, ast->seed, &seed));

    bool done = false;
    if (ast->by_blocks) TRY(skip_blocks(planner, value_as_float(&size), seed, *node, &done));
    if (done) return true;
    const Expr *draw = NULL;
    TRY(make_draw(planner, ast, seed, node, &draw));
    return ast->counts_rows ? keep_count(planner, draw, value_as_integer(&size), node)
                            : keep_share(planner, draw, value_as_float(&size), node);
}

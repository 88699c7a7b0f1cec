// Binds calls over windows, as deferred calls whose arguments are all the expressions that the call
// and its window have.
#include "base/hash.h"
#include "plan/bind/group/aggregate.h"
#include "plan/bind/window/window.h"

static void *copy_items(const Planner *planner, const void *items, size_t count, size_t bytes) {
    if (count == 0) return arena_alloc(planner->arena, bytes, planner->err);
    return arena_copy(planner->arena, items, count * bytes, planner->err);
}

// Makes a use with lists of its own, and finds the places of its expressions.
static bool copy_use(const Planner *planner, const WindowUse *original, WindowUse **out,
                     ExprSlots *slots) {
    WindowUse *use = *out = arena_copy(planner->arena, original, sizeof *use, planner->err);
    TRY(use);
    ExprList *partition = &use->window.partition, *args = &use->call.function.args;
    OrderKeys *order = &use->window.order;
    TRY(partition->items = copy_items(planner, partition->items, partition->count, sizeof(Expr *)));
    TRY(order->items = copy_items(planner, order->items, order->count, sizeof(OrderKey)));
    TRY(args->items = copy_items(planner, args->items, args->count, sizeof(Expr *)));
    for (uint32_t i = 0; i < partition->count; i++)
        TRY(PLAN_PUSH(planner, slots, &partition->items[i]));
    for (uint32_t i = 0; i < order->count; i++)
        TRY(PLAN_PUSH(planner, slots, &order->items[i].expr));
    PlanNode node = {.kind = PLAN_WINDOW, .window.calls = {.items = &use->call, .count = 1}};
    return slots_add_node(planner, &node, slots);
}

bool unpack_window_call(const Planner *planner, const Expr *call, WindowUse **out,
                        ExprSlots *slots) {
    uint32_t first = slots->count;
    TRY(copy_use(planner, deferred_of(call)->window, out, slots));
    assert(slots->count - first == call->arg_count);
    for (uint32_t i = 0; i < call->arg_count; i++)
        *slots->items[first + i] = call->args[i];
    return true;
}

static bool same_keys_but_for_exprs(const BoundWindow *a, const BoundWindow *b) {
    if (a->partition.count != b->partition.count || a->order.count != b->order.count) return false;
    for (uint32_t i = 0; i < a->order.count; i++)
        if (!order_keys_agree(a->order.items[i], b->order.items[i])) return false;
    return true;
}

static bool same_call_but_for_exprs(const WindowCall *a, const WindowCall *b) {
    if (a->function.kind != b->function.kind || a->distinct != b->distinct ||
        a->ignore_nulls != b->ignore_nulls)
        return false;
    if (a->frame.unit != b->frame.unit || a->frame.exclusion != b->frame.exclusion ||
        a->frame.start.kind != b->frame.start.kind || a->frame.end.kind != b->frame.end.kind)
        return false;
    return a->function.kind != WINDOW_AGGREGATE || same_aggregate(&a->aggregate, &b->aggregate);
}

// An earlier call's, if that differs at most in its expressions. Equal calls need the same one.
static const Deferred *find_twin(const Windows *windows, const WindowUse *use, uint64_t hash) {
    const HashIndex *index = &windows->calls_by_args;
    for (uint32_t i = hash_index_first(index, hash); i != NO_ITEM; i = hash_index_next(index, i)) {
        const Deferred *other = windows->calls.items[i];
        if (same_keys_but_for_exprs(&use->window, &other->window->window) &&
            same_call_but_for_exprs(&use->call, &other->window->call))
            return other;
    }
    return NULL;
}

static bool defer_use(const ExprBuilder *builder, const Planner *planner, Windows *windows,
                      const WindowUse *original, const Expr **out) {
    WindowUse *use = NULL;
    ExprSlots slots = {0};
    TRY(copy_use(planner, original, &use, &slots));
    ExprList args = {0};
    uint64_t hash = 0;
    for (uint32_t i = 0; i < slots.count; i++) {
        TRY(PLAN_PUSH(planner, &args, *slots.items[i]));
        hash = hash_word(hash + expr_hash(args.items[i]));
    }
    const Deferred *deferred = find_twin(windows, use, hash);
    if (!deferred) {
        Deferred *fresh = deferred_new(planner, DEFERRED_WINDOW, use->call.function.name);
        TRY(deferred = fresh);
        fresh->window = use;
        TRY(PLAN_PUSH(planner, &windows->calls, deferred));
        TRY(hash_index_add(&windows->calls_by_args, hash, planner->arena, planner->err));
    }
    *out = deferred_call(builder, deferred, use->call.function.type, args);
    return *out != NULL;
}

bool build_ranking(const Binder *binder, Windows *windows, const char *name, BoundWindow window,
                   const Expr **out) {
    ExprBuilder builder = builder_at(binder, 0);
    WindowUse use = {.window = window, .call.frame.end.kind = FRAME_CURRENT_ROW};
    TRY(build_window_function(&builder, name, NULL, 0, &use.call.function));
    return defer_use(&builder, binder->planner, windows, &use, out);
}

bool fail_misplaced_window(const Clause *clause, int32_t position) {
    if (!clause->name)
        return FAIL_AT(clause->binder->err, position, SQLSTATE_GROUPING_ERROR,
                       "aggregate function calls cannot contain window function calls");
    return FAIL_AT(clause->binder->err, position, SQLSTATE_WINDOWING_ERROR,
                   "window functions are not allowed in %s", clause->name);
}

static bool check_function_form(const Binder *binder, const AstExpr *ast) {
    const AstCall *call = ast->call;
    const char *extra = NULL;
    if (call->filter) extra = "FILTER";
    if (call->order_by.count > 0) extra = call->within_group ? "WITHIN GROUP" : "ORDER BY";
    if (call->distinct) extra = "DISTINCT";
    if (!extra) return true;
    return FAIL_AT(binder->err, ast->position, SQLSTATE_FEATURE_NOT_SUPPORTED,
                   "%s is not implemented for non-aggregate window functions", extra);
}

// The window function that is called, or NULL. Over a window, the aggregates first and last are
// first_value and last_value, and rank with arguments is the aggregate of that name.
static const char *function_name(const AstExpr *ast) {
    const AstCall *call = ast->call;
    const char *name = call->name.text;
    bool is_plain = !call->distinct && !call->filter && call->order_by.count == 0;
    if (is_plain && strcmp(name, "first") == 0) return "first_value";
    if (is_plain && strcmp(name, "last") == 0) return "last_value";
    if (ast->args.count > 0 && aggregate_exists(name)) return NULL;
    return window_function_exists(name) ? name : NULL;
}

static bool bind_function(const Clause *inner, const AstExpr *ast, WindowCall *out) {
    ExprBuilder builder = builder_at(inner->binder, ast->position);
    ExprList args = {0};
    TRY(bind_exprs(inner, &ast->args, &args));
    TRY(build_window_function(&builder, function_name(ast), args.items, args.count,
                              &out->function));
    return check_function_form(inner->binder, ast);
}

static bool bind_windowed_aggregate(const Clause *inner, const AstExpr *ast, WindowCall *out) {
    TRY(bind_aggregate_call(inner, ast, &out->aggregate, &out->distinct));
    out->function = (WindowFunctionCall){.name = out->aggregate.call.name,
                                         .kind = WINDOW_AGGREGATE,
                                         .type = out->aggregate.call.type};
    return true;
}

// Whether the function exists at all decides the error.
static bool fail_not_windowed(const Clause *clause, const AstExpr *ast) {
    AstCall call = {.name = ast->call->name};
    AstExpr plain = *ast;
    plain.call = &call;
    const Expr *unused = NULL;
    TRY(bind_call(clause, &plain, &unused));
    return FAIL_AT(clause->binder->err, ast->position, SQLSTATE_WRONG_OBJECT_TYPE,
                   "OVER specified, but %s is not a window function nor an aggregate function",
                   call.name.text);
}

static bool takes_null_treatment(WindowKind kind) {
    return kind == WINDOW_LAG || kind == WINDOW_LEAD || kind == WINDOW_FIRST_VALUE ||
           kind == WINDOW_LAST_VALUE || kind == WINDOW_NTH_VALUE;
}

static bool bind_callee(const Clause *clause, const AstExpr *ast, WindowCall *out) {
    const AstCall *call = ast->call;
    Clause inner = {.binder = clause->binder,
                    .scope = clause->scope,
                    .grouping = clause->grouping,
                    .name = clause->windows ? "the arguments of a window function" : clause->name};
    if (function_name(ast))
        TRY(bind_function(&inner, ast, out));
    else if (aggregate_exists(call->name.text))
        TRY(bind_windowed_aggregate(&inner, ast, out));
    else
        return fail_not_windowed(clause, ast);
    out->ignore_nulls = call->ignore_nulls;
    if ((call->ignore_nulls || call->respect_nulls) && !takes_null_treatment(out->function.kind))
        return FAIL_AT(clause->binder->err, ast->position, SQLSTATE_FEATURE_NOT_SUPPORTED,
                       "function %s does not allow RESPECT NULLS or IGNORE NULLS", call->name.text);
    return true;
}

bool bind_window_call(const Clause *clause, const AstExpr *ast, const Expr **out) {
    WindowUse use = {0};
    TRY(bind_callee(clause, ast, &use.call));
    if (!ast->call->over)
        return FAIL_AT(clause->binder->err, ast->position, SQLSTATE_WRONG_OBJECT_TYPE,
                       "window function %s requires an OVER clause", ast->call->name.text);
    if (!clause->windows) return fail_misplaced_window(clause, ast->position);
    TRY(bind_window(clause, ast->call->over, &use.window));
    use.call.frame = use.window.frame;
    ExprBuilder builder = builder_at(clause->binder, ast->position);
    return defer_use(&builder, clause->binder->planner, clause->windows, &use, out);
}

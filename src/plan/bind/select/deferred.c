// Makes deferred calls, and computes those that are not window calls.
#include "plan/bind/select/deferred.h"

#include "plan/stack.h"
#include "plan/visit.h"

// Each round adds a node, and the passes over a plan recurse.
enum { MAX_ROUNDS = 100 };

static bool refuse_to_run(const Call *call) {
    return FAIL_AT(call->err, call->expr->position, SQLSTATE_FEATURE_NOT_SUPPORTED,
                   "%s in place of a constant is not supported yet", call->expr->function->name);
}

Deferred *deferred_new(const Planner *planner, DeferredKind kind, const char *name) {
    Deferred *deferred = arena_alloc(planner->arena, sizeof *deferred, planner->err);
    if (!deferred) return NULL;
    deferred->kind = kind;
    deferred->function = (Function){
        .name = name, .kernel = refuse_to_run, .flags = FUNCTION_CAN_FAIL | FUNCTION_HANDLES_NULLS};
    return deferred;
}

const Expr *deferred_call(const ExprBuilder *builder, const Deferred *deferred, Type type,
                          ExprList args) {
    return build_bound_call(builder, &deferred->function, type, args.items, args.count);
}

const Deferred *deferred_of(const Expr *expr) {
    if (expr->kind != EXPR_CALL || expr->function->kernel != refuse_to_run) return NULL;
    return (const Deferred *)expr->function;
}

static bool is_deferred(const Expr *expr, DeferredKind kind) {
    const Deferred *deferred = deferred_of(expr);
    return deferred && deferred->kind == kind;
}

const Expr *find_deferred(const Expr *expr, DeferredKind kind) {
    const Expr *found = is_deferred(expr, kind) ? expr : NULL;
    for (uint32_t i = 0; i < expr->arg_count && !found; i++)
        found = find_deferred(expr->args[i], kind);
    return found;
}

bool defer_once(const Planner *planner, const char *name, const Expr **expr) {
    if (is_deferred(*expr, DEFERRED_ONCE)) return true;
    const Deferred *once = deferred_new(planner, DEFERRED_ONCE, name);
    TRY(once);
    ExprBuilder builder = planner_builder(planner, (*expr)->position);
    *expr = deferred_call(&builder, once, (*expr)->type, (ExprList){.items = expr, .count = 1});
    return *expr != NULL;
}

typedef struct SlotCollector {
    const Planner *planner;
    ExprSlots *slots;
} SlotCollector;

static bool collect_slot(void *context, const Expr **expr) {
    const SlotCollector *collector = context;
    return PLAN_PUSH(collector->planner, collector->slots, expr);
}

bool slots_add_node(const Planner *planner, PlanNode *node, ExprSlots *slots) {
    SlotCollector collector = {.planner = planner, .slots = slots};
    return node_visit_exprs(planner, node, collect_slot, &collector);
}

bool computed_add(const Planner *planner, Computed *computed, const Expr *expr, ColumnId *out) {
    TRY(column_new(planner, deferred_of(expr) ? expr->function->name : UNNAMED_COLUMN, expr->type,
                   out));
    TRY(PLAN_PUSH(planner, &computed->columns, *out));
    return expr_set_append(planner, &computed->exprs, expr);
}

typedef struct Replacer {
    const Planner *planner;
    const Computed *computed;
} Replacer;

static bool replace_node(void *context, const Expr *node, const Expr **out, Error *err) {
    UNUSED(err);
    const Replacer *replacer = context;
    // A constant stays one, as the list of an IN needs.
    if (node->kind == EXPR_CONSTANT) return true;
    uint32_t at = expr_set_find(&replacer->computed->exprs, node);
    if (at == NO_ITEM) return true;
    *out = column_expr(replacer->planner, replacer->computed->columns.items[at], node->position);
    return *out != NULL;
}

// Puts columns in the places of the parts that are computed.
static bool computed_replace(const Planner *planner, const Computed *computed, const Expr **expr) {
    if (computed->columns.count == 0) return true;
    Replacer replacer = {.planner = planner, .computed = computed};
    return expr_rewrite(*expr, replace_node, &replacer, planner->arena, expr, planner->err);
}

// The calls whose arguments wait for no others.
typedef struct Round {
    const Planner *planner;
    Computed *computed;
    ExprSet once, sets;
} Round;

// Sets `*waits` if the expression has a call that is not computed yet.
static bool find_ready(Round *round, const Expr *expr, bool *waits) {
    const Deferred *deferred = deferred_of(expr);
    if (deferred && expr_set_find(&round->computed->exprs, expr) != NO_ITEM) return true;
    bool args_wait = false;
    for (uint32_t i = 0; i < expr->arg_count; i++)
        TRY(find_ready(round, expr->args[i], &args_wait));
    *waits |= args_wait || deferred;
    if (!deferred || args_wait) return true;
    assert(deferred->kind != DEFERRED_WINDOW);
    uint32_t number = 0;
    return expr_set_add(deferred->kind == DEFERRED_SET ? &round->sets : &round->once, expr,
                        round->planner->arena, &number, round->planner->err);
}

static bool take_call(const Round *round, const Expr *call, ExprList *args, ColumnId *output) {
    for (uint32_t i = 0; i < call->arg_count; i++) {
        const Expr *arg = call->args[i];
        TRY(computed_replace(round->planner, round->computed, &arg));
        TRY(PLAN_PUSH(round->planner, args, arg));
    }
    return computed_add(round->planner, round->computed, call, output);
}

static bool add_once_projection(const Round *round, PlanNode **node) {
    TRY(add_pass_through(round->planner, node));
    for (uint32_t i = 0; i < round->once.exprs.count; i++) {
        ColumnId output = 0;
        TRY(take_call(round, round->once.exprs.items[i], &(*node)->project.exprs, &output));
        TRY(PLAN_PUSH(round->planner, &(*node)->outputs, output));
    }
    return true;
}

// The calls of one round are nested equally deep, and so run side by side.
static bool add_expansion(const Round *round, PlanNode **node) {
    TRY(node_wrap(round->planner, PLAN_EXPAND, node));
    for (uint32_t i = 0; i < round->sets.exprs.count; i++) {
        const Expr *call = round->sets.exprs.items[i];
        Generator generator = {.function = deferred_of(call)->set};
        TRY(take_call(round, call, &generator.args, &generator.output));
        TRY(PLAN_PUSH(round->planner, &(*node)->expand.generators, generator));
        TRY(PLAN_PUSH(round->planner, &(*node)->outputs, generator.output));
    }
    return true;
}

bool compute_deferred(const Planner *planner, Computed *computed, ExprSlots slots,
                      PlanNode **node) {
    for (uint32_t rounds = 0;; rounds++) {
        Round round = {.planner = planner, .computed = computed};
        bool waits = false;
        for (uint32_t i = 0; i < slots.count; i++)
            TRY(find_ready(&round, *slots.items[i], &waits));
        if (!waits) break;
        if (rounds == MAX_ROUNDS)
            return FAIL(planner->err, SQLSTATE_STATEMENT_TOO_COMPLEX,
                        "set-returning calls and reused aliases can nest at most %d deep",
                        MAX_ROUNDS);
        TRY(round.once.exprs.count > 0 ? add_once_projection(&round, node)
                                       : add_expansion(&round, node));
    }
    for (uint32_t i = 0; i < slots.count; i++)
        TRY(computed_replace(planner, computed, slots.items[i]));
    return true;
}

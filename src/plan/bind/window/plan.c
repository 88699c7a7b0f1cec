// Computes window calls, in as few PLAN_WINDOW nodes as their partitions and orders allow.
#include "plan/bind/window/window.h"

// The passes over a plan recurse.
enum { MAX_WINDOW_NODES = 200 };

typedef struct Stage {
    WindowPlan plan;
    bool reads_peers; // Then more sort keys would change a result.
} Stage;

typedef struct Staging {
    const Planner *planner;
    Computed *computed;
    ExprSet calls;
    PlanNode *keys;   // The projection that computes the keys.
    HashIndex inputs; // The columns of its input, each its own hash.
    ARRAY(Stage) stages;
} Staging;

static bool find_calls(Staging *staging, const Expr *expr) {
    const Deferred *deferred = deferred_of(expr);
    if (deferred && expr_set_find(&staging->computed->exprs, expr) != NO_ITEM) return true;
    uint32_t number = 0;
    if (deferred && deferred->kind == DEFERRED_WINDOW)
        return expr_set_add(&staging->calls, expr, staging->planner->arena, &number,
                            staging->planner->err);
    for (uint32_t i = 0; i < expr->arg_count; i++)
        TRY(find_calls(staging, expr->args[i]));
    return true;
}

static bool key_column(Staging *staging, const Expr *key, ColumnId *out) {
    if (key->kind == EXPR_COLUMN && hash_index_first(&staging->inputs, key->column) != NO_ITEM) {
        *out = key->column;
        return true;
    }
    uint32_t at = expr_set_find(&staging->computed->exprs, key);
    if (at != NO_ITEM) {
        *out = staging->computed->columns.items[at];
        return true;
    }
    TRY(computed_add(staging->planner, staging->computed, key, out));
    return project_column(staging->planner, staging->keys, *out, key);
}

static bool orders_by(const WindowPlan *plan, ColumnId column) {
    for (uint32_t i = 0; i < plan->order.count; i++)
        if (plan->order.items[i].column == column) return true;
    return false;
}

// Leaves out the keys that tell no rows apart, but for the one that a frame may need.
static bool plan_keys(Staging *staging, const WindowUse *use, WindowPlan *out) {
    const BoundWindow *window = &use->window;
    for (uint32_t i = 0; i < window->partition.count; i++) {
        if (window->partition.items[i]->kind == EXPR_CONSTANT) continue;
        ColumnId column = 0;
        TRY(key_column(staging, window->partition.items[i], &column));
        if (!column_list_has(out->partition, column))
            TRY(PLAN_PUSH(staging->planner, &out->partition, column));
    }
    const Frame *frame = &use->call.frame;
    bool needs_key = frame->unit != FRAME_ROWS && (frame->start.offset || frame->end.offset);
    for (uint32_t i = 0; i < window->order.count; i++) {
        OrderKey key = window->order.items[i];
        bool stays = needs_key && i == 0;
        if (key.expr->kind == EXPR_CONSTANT && !stays) continue;
        SortKey sort = {.descending = key.descending, .nulls_first = key.nulls_first};
        TRY(key_column(staging, key.expr, &sort.column));
        if (stays ||
            (!column_list_has(out->partition, sort.column) && !orders_by(out, sort.column)))
            TRY(PLAN_PUSH(staging->planner, &out->order, sort));
    }
    return true;
}

// With no order all rows are peers, so the current row's peers reach both ends of the partition.
static void widen_unordered_frame(Frame *frame) {
    if (frame->unit == FRAME_ROWS) return;
    frame->unit = FRAME_ROWS;
    frame->start.kind = FRAME_UNBOUNDED_PRECEDING;
    frame->end.kind = FRAME_UNBOUNDED_FOLLOWING;
}

static bool reads_peers(const WindowCall *call) {
    switch (call->function.kind) {
    case WINDOW_RANK:
    case WINDOW_DENSE_RANK:
    case WINDOW_PERCENT_RANK:
    case WINDOW_CUME_DIST: return true;
    case WINDOW_ROW_NUMBER:
    case WINDOW_NTILE:
    case WINDOW_LAG:
    case WINDOW_LEAD: return false;
    default:
        return call->frame.unit != FRAME_ROWS || call->frame.exclusion == FRAME_EXCLUDE_GROUP ||
               call->frame.exclusion == FRAME_EXCLUDE_TIES;
    }
}

// One order may be longer, if it only breaks ties that mean nothing to the other's calls.
static bool can_merge(const Stage *a, const Stage *b) {
    const WindowPlan *first = &a->plan, *second = &b->plan;
    if (first->partition.count != second->partition.count) return false;
    for (uint32_t i = 0; i < first->partition.count; i++)
        if (!column_list_has(second->partition, first->partition.items[i])) return false;
    for (uint32_t i = 0; i < MIN(first->order.count, second->order.count); i++) {
        SortKey x = first->order.items[i], y = second->order.items[i];
        if (x.column != y.column || x.descending != y.descending || x.nulls_first != y.nulls_first)
            return false;
    }
    if (first->order.count == second->order.count) return true;
    return !(first->order.count < second->order.count ? a : b)->reads_peers;
}

static bool stage_call(Staging *staging, WindowUse *use) {
    const Planner *planner = staging->planner;
    Stage own = {0};
    TRY(plan_keys(staging, use, &own.plan));
    if (own.plan.order.count == 0) widen_unordered_frame(&use->call.frame);
    own.reads_peers = reads_peers(&use->call);

    uint32_t i = 0;
    while (i < staging->stages.count && !can_merge(&staging->stages.items[i], &own))
        i++;
    if (i == MAX_WINDOW_NODES)
        return FAIL(planner->err, SQLSTATE_STATEMENT_TOO_COMPLEX,
                    "a query can have at most %d different windows", MAX_WINDOW_NODES);
    if (i == staging->stages.count) TRY(PLAN_PUSH(planner, &staging->stages, own));
    Stage *stage = &staging->stages.items[i];
    if (own.plan.order.count > stage->plan.order.count) stage->plan.order = own.plan.order;
    stage->reads_peers |= own.reads_peers;
    return PLAN_PUSH(planner, &stage->plan.calls, use->call);
}

static bool begin_keys(Staging *staging, PlanNode **node) {
    const Planner *planner = staging->planner;
    TRY(column_list_index(planner, (*node)->outputs, &staging->inputs));
    TRY(add_pass_through(planner, node));
    staging->keys = *node;
    return true;
}

static bool add_stage(const Planner *planner, const Stage *stage, PlanNode **node) {
    TRY(node_wrap(planner, PLAN_WINDOW, node));
    (*node)->window = stage->plan;
    for (uint32_t i = 0; i < stage->plan.calls.count; i++)
        TRY(PLAN_PUSH(planner, &(*node)->outputs, stage->plan.calls.items[i].output));
    return true;
}

bool compute_windows(const Planner *planner, Computed *computed, ExprSlots slots, PlanNode **node) {
    Staging staging = {.planner = planner, .computed = computed};
    for (uint32_t i = 0; i < slots.count; i++)
        TRY(find_calls(&staging, *slots.items[i]));
    ExprList calls = staging.calls.exprs;
    if (calls.count == 0) return true;

    WindowUse **uses = arena_array(planner->arena, calls.count, sizeof(WindowUse *), planner->err);
    TRY(uses);
    ExprSlots inner = {0};
    for (uint32_t i = 0; i < calls.count; i++)
        TRY(unpack_window_call(planner, calls.items[i], &uses[i], &inner));
    TRY(compute_deferred(planner, computed, inner, node));
    TRY(begin_keys(&staging, node));
    for (uint32_t i = 0; i < calls.count; i++) {
        TRY(computed_add(planner, computed, calls.items[i], &uses[i]->call.output));
        TRY(stage_call(&staging, uses[i]));
    }
    for (uint32_t i = 0; i < staging.stages.count; i++)
        TRY(add_stage(planner, &staging.stages.items[i], node));
    return true;
}

// Copies a subplan from the leaves up, so a column is renamed before anything reads it.
#include "plan/copy.h"

#include "plan/hash_index.h"
#include "plan/share.h"

typedef struct Copier {
    const Planner *planner;
    HashIndex old_ids; // An id serves as its own hash, so a match is exact.
    ColumnList new_ids;
    HashIndex old_shares;
    ARRAY(uint32_t) new_shares;
} Copier;

// Gives the array items of its own.
#define UNSHARE(planner, array)                                                                    \
    ((array)->capacity = (array)->count,                                                           \
     (array)->count == 0 ||                                                                        \
         ((array)->items = arena_copy((planner)->arena, (array)->items,                            \
                                      (array)->count * sizeof *(array)->items, (planner)->err)))

static bool rename_column(Copier *copier, ColumnId *column) {
    const Planner *planner = copier->planner;
    uint32_t known = hash_index_first(&copier->old_ids, *column);
    if (known != NO_ITEM) {
        assert(known < copier->new_ids.count);
        *column = copier->new_ids.items[known];
        return true;
    }
    ColumnInfo info = planner->plan->columns.items[*column];
    TRY(hash_index_add(&copier->old_ids, *column, planner->arena, planner->err));
    TRY(column_new(planner, info.name, info.type, column));
    return PLAN_PUSH(planner, &copier->new_ids, *column);
}

static bool rename_columns(Copier *copier, ColumnList *columns) {
    TRY(UNSHARE(copier->planner, columns));
    for (uint32_t i = 0; i < columns->count; i++)
        TRY(rename_column(copier, &columns->items[i]));
    return true;
}

static bool rename_read(void *context, const Expr *node, const Expr **out, Error *err) {
    UNUSED(err);
    const Copier *copier = context;
    if (node->kind != EXPR_COLUMN) return true;
    uint32_t known = hash_index_first(&copier->old_ids, node->column);
    if (known == NO_ITEM) return true;
    *out = column_expr(copier->planner, copier->new_ids.items[known], node->position);
    return *out != NULL;
}

static bool rename_reads(void *context, const Expr **expr) {
    const Planner *planner = ((Copier *)context)->planner;
    return expr_rewrite(*expr, rename_read, context, planner->arena, expr, planner->err);
}

static bool copy_aggregate(Copier *copier, AggregatePlan *plan) {
    TRY(UNSHARE(copier->planner, &plan->keys));
    TRY(UNSHARE(copier->planner, &plan->aggregates));
    for (uint32_t i = 0; i < plan->keys.count; i++)
        TRY(rename_column(copier, &plan->keys.items[i].output));
    for (uint32_t i = 0; i < plan->aggregates.count; i++)
        TRY(rename_column(copier, &plan->aggregates.items[i].output));
    return true;
}

static bool copy_sort(Copier *copier, SortPlan *plan) {
    TRY(UNSHARE(copier->planner, &plan->keys));
    for (uint32_t i = 0; i < plan->keys.count; i++)
        TRY(rename_column(copier, &plan->keys.items[i].column));
    return true;
}

static bool copy_window(Copier *copier, WindowPlan *plan) {
    TRY(rename_columns(copier, &plan->partition));
    TRY(UNSHARE(copier->planner, &plan->order));
    TRY(UNSHARE(copier->planner, &plan->calls));
    for (uint32_t i = 0; i < plan->order.count; i++)
        TRY(rename_column(copier, &plan->order.items[i].column));
    for (uint32_t i = 0; i < plan->calls.count; i++) {
        TRY(rename_column(copier, &plan->calls.items[i].output));
        TRY(UNSHARE(copier->planner, &plan->calls.items[i].function.args));
    }
    return true;
}

static bool copy_union(Copier *copier, UnionPlan *plan) {
    TRY(UNSHARE(copier->planner, &plan->sources));
    for (uint32_t i = 0; i < plan->sources.count; i++)
        TRY(rename_columns(copier, &plan->sources.items[i]));
    return true;
}

static bool rename_share(Copier *copier, uint32_t *id) {
    const Planner *planner = copier->planner;
    TRY(hash_index_add(&copier->old_shares, *id, planner->arena, planner->err));
    *id = share_new_id(planner);
    return PLAN_PUSH(planner, &copier->new_shares, *id);
}

static bool copy_reuse(Copier *copier, ReusePlan *plan) {
    uint32_t known = hash_index_first(&copier->old_shares, plan->id);
    if (known == NO_ITEM) return UNSHARE(copier->planner, &plan->sources);
    assert(copier->new_shares.items);
    plan->id = copier->new_shares.items[known];
    return rename_columns(copier, &plan->sources);
}

static bool copy_details(Copier *copier, PlanNode *node) {
    const Planner *planner = copier->planner;
    switch (node->kind) {
    case PLAN_SCAN:
        TRY(UNSHARE(planner, &node->scan.positions));
        TRY(UNSHARE(planner, &node->scan.filters));
        return rename_columns(copier, &node->scan.columns);
    case PLAN_VALUES: return UNSHARE(planner, &node->values.cells);
    case PLAN_FILTER: return UNSHARE(planner, &node->filter.conditions);
    case PLAN_PROJECT: return UNSHARE(planner, &node->project.exprs);
    case PLAN_AGGREGATE: return copy_aggregate(copier, &node->aggregate);
    case PLAN_SORT: return copy_sort(copier, &node->sort);
    case PLAN_JOIN:
        if (node->join.kind == JOIN_MARK) TRY(rename_column(copier, &node->join.mark));
        return UNSHARE(planner, &node->join.ranges) && UNSHARE(planner, &node->join.conditions);
    case PLAN_REUSE: return copy_reuse(copier, &node->reuse);
    case PLAN_EXPAND:
        TRY(UNSHARE(planner, &node->expand.generators));
        for (uint32_t i = 0; i < node->expand.generators.count; i++) {
            TRY(rename_column(copier, &node->expand.generators.items[i].output));
            TRY(UNSHARE(planner, &node->expand.generators.items[i].args));
        }
        return true;
    case PLAN_NUMBER:
        TRY(rename_column(copier, &node->numbering.output));
        return UNSHARE(planner, &node->numbering.keys);
    case PLAN_WINDOW: return copy_window(copier, &node->window);
    case PLAN_UNION: return copy_union(copier, &node->union_all);
    case PLAN_RECURSION:
        TRY(rename_columns(copier, &node->recursion.sources[RECURSION_START]));
        TRY(rename_columns(copier, &node->recursion.sources[RECURSION_STEP]));
        return rename_columns(copier, &node->recursion.columns);
    case PLAN_SHARE:
    case PLAN_RECEIVE:
    case PLAN_LIMIT: break;
    }
    return true;
}

static bool copy_node(Copier *copier, const PlanNode *original, PlanNode **out) {
    const Planner *planner = copier->planner;
    PlanNode *node = arena_copy(planner->arena, original, sizeof *node, planner->err);
    TRY(*out = node);
    TRY(UNSHARE(planner, &node->inputs));
    if (node->kind == PLAN_SHARE) TRY(rename_share(copier, &node->share.id));
    if (node->kind == PLAN_RECURSION) TRY(rename_share(copier, &node->recursion.id));
    for (uint32_t i = 0; i < node->inputs.count; i++)
        TRY(copy_node(copier, original->inputs.items[i], &node->inputs.items[i]));
    TRY(copy_details(copier, node));
    TRY(node_visit_exprs(planner, node, rename_reads, copier));
    return rename_columns(copier, &node->outputs);
}

bool plan_copy(const Planner *planner, const PlanNode *node, PlanNode **out) {
    Copier copier = {.planner = planner};
    return copy_node(&copier, node, out);
}

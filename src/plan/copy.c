// Copies a subplan from the leaves up, so a column is renamed before anything reads it.
#include "plan/copy.h"

#include "plan/hash_index.h"
#include "plan/share.h"
#include "plan/visit.h"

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

static bool unshare_expansion(const Planner *planner, ExpandPlan *plan) {
    TRY(UNSHARE(planner, &plan->generators));
    for (uint32_t i = 0; i < plan->generators.count; i++)
        TRY(UNSHARE(planner, &plan->generators.items[i].args));
    return true;
}

static bool unshare_window(const Planner *planner, WindowPlan *plan) {
    TRY(UNSHARE(planner, &plan->partition) && UNSHARE(planner, &plan->order));
    TRY(UNSHARE(planner, &plan->calls));
    for (uint32_t i = 0; i < plan->calls.count; i++)
        TRY(UNSHARE(planner, &plan->calls.items[i].function.args));
    return true;
}

static bool unshare_union(const Planner *planner, UnionPlan *plan) {
    TRY(UNSHARE(planner, &plan->sources));
    for (uint32_t i = 0; i < plan->sources.count; i++)
        TRY(UNSHARE(planner, &plan->sources.items[i]));
    return true;
}

static bool unshare_recursion(const Planner *planner, RecursionPlan *plan) {
    TRY(UNSHARE(planner, &plan->sources[RECURSION_START]));
    TRY(UNSHARE(planner, &plan->sources[RECURSION_STEP]));
    return UNSHARE(planner, &plan->columns);
}

// Gives the node lists of its own, so that changing them leaves the original alone.
static bool unshare_details(const Planner *planner, PlanNode *node) {
    switch (node->kind) {
    case PLAN_SCAN:
        TRY(UNSHARE(planner, &node->scan.columns) && UNSHARE(planner, &node->scan.positions));
        return UNSHARE(planner, &node->scan.filters);
    case PLAN_VALUES: return UNSHARE(planner, &node->values.cells);
    case PLAN_FILTER: return UNSHARE(planner, &node->filter.conditions);
    case PLAN_PROJECT: return UNSHARE(planner, &node->project.exprs);
    case PLAN_AGGREGATE:
        return UNSHARE(planner, &node->aggregate.keys) &&
               UNSHARE(planner, &node->aggregate.aggregates);
    case PLAN_SORT: return UNSHARE(planner, &node->sort.keys);
    case PLAN_JOIN:
        return UNSHARE(planner, &node->join.ranges) && UNSHARE(planner, &node->join.conditions);
    case PLAN_REUSE: return UNSHARE(planner, &node->reuse.sources);
    case PLAN_EXPAND: return unshare_expansion(planner, &node->expand);
    case PLAN_NUMBER: return UNSHARE(planner, &node->numbering.keys);
    case PLAN_WINDOW: return unshare_window(planner, &node->window);
    case PLAN_UNION: return unshare_union(planner, &node->union_all);
    case PLAN_RECURSION: return unshare_recursion(planner, &node->recursion);
    case PLAN_SHARE:
    case PLAN_RECEIVE:
    case PLAN_LIMIT: break;
    }
    return true;
}

static bool rename_column(void *context, ColumnId *column) {
    Copier *copier = context;
    const Planner *planner = copier->planner;
    uint32_t known = hash_index_first(&copier->old_ids, *column);
    if (known != NO_ITEM) {
        assert(known < copier->new_ids.count);
        *column = copier->new_ids.items[known];
        return true;
    }
    TRY(hash_index_add(&copier->old_ids, *column, planner->arena, planner->err));
    TRY(column_like(planner, *column, column));
    return PLAN_PUSH(planner, &copier->new_ids, *column);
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

static bool rename_share(Copier *copier, uint32_t *id) {
    const Planner *planner = copier->planner;
    TRY(hash_index_add(&copier->old_shares, *id, planner->arena, planner->err));
    *id = share_new_id(planner);
    return PLAN_PUSH(planner, &copier->new_shares, *id);
}

static bool rename_details(Copier *copier, PlanNode *node) {
    if (node->kind == PLAN_REUSE) {
        uint32_t known = hash_index_first(&copier->old_shares, node->reuse.id);
        if (known == NO_ITEM) return true; // The share lies outside the copy, and keeps its ids.
        assert(copier->new_shares.items);
        node->reuse.id = copier->new_shares.items[known];
    }
    return node_visit_columns(node, rename_column, copier);
}

static bool copy_node(Copier *copier, const PlanNode *original, PlanNode **out) {
    const Planner *planner = copier->planner;
    PlanNode *node = arena_copy(planner->arena, original, sizeof *node, planner->err);
    TRY(*out = node);
    TRY(UNSHARE(planner, &node->inputs) && UNSHARE(planner, &node->outputs));
    if (node->kind == PLAN_SHARE) TRY(rename_share(copier, &node->share.id));
    if (node->kind == PLAN_RECURSION) TRY(rename_share(copier, &node->recursion.id));
    for (uint32_t i = 0; i < node->inputs.count; i++)
        TRY(copy_node(copier, original->inputs.items[i], &node->inputs.items[i]));
    TRY(unshare_details(planner, node) && rename_details(copier, node));
    TRY(node_visit_exprs(planner, node, rename_reads, copier));
    for (uint32_t i = 0; i < node->outputs.count; i++)
        TRY(rename_column(copier, &node->outputs.items[i]));
    return true;
}

bool plan_copy(const Planner *planner, const PlanNode *node, PlanNode **out) {
    Copier copier = {.planner = planner};
    return copy_node(&copier, node, out);
}

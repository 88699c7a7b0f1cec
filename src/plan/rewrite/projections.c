// Gets rid of projections: one that only picks columns leaves that to its input, and one below
// another projection or an aggregate becomes part of that node's expressions.
#include "plan/rewrite/rewrite.h"
#include "plan/rewrite/substitute.h"
#include "plan/union.h"
#include "plan/visit.h"

// Merging adds the depths of expressions, and every pass over them recurses.
enum { MAX_MERGED_DEPTH = 100 };

typedef struct Merger {
    Substitution substitution;
    uint32_t *reads; // Indexed by ColumnId: how often the upper node reads the column.
    uint32_t depth;  // Of the upper node's deepest expression.
} Merger;

static uint32_t expr_depth(const Expr *expr) {
    uint32_t deepest = 0;
    for (uint32_t i = 0; i < expr->arg_count; i++) {
        uint32_t depth = expr_depth(expr->args[i]) + 1;
        deepest = MAX(deepest, depth);
    }
    return deepest;
}

static void count_reads(uint32_t *reads, const Expr *expr) {
    if (expr->kind == EXPR_COLUMN) reads[expr->column]++;
    for (uint32_t i = 0; i < expr->arg_count; i++)
        count_reads(reads, expr->args[i]);
}

static bool measure_expr(void *context, const Expr **expr) {
    Merger *merger = context;
    uint32_t depth = expr_depth(*expr);
    merger->depth = MAX(merger->depth, depth);
    count_reads(merger->reads, *expr);
    return true;
}

static bool can_inline(const Merger *merger, ColumnId column, const Expr *definition) {
    if (expr_is_volatile(definition)) return false;
    return definition->arg_count == 0 ||
           (merger->reads[column] <= 1 &&
            merger->depth + expr_depth(definition) <= MAX_MERGED_DEPTH);
}

static bool inline_expr(void *substitution, const Expr **expr) {
    return substitution_apply(substitution, expr);
}

static bool absorb_input(Merger *merger, PlanNode *node) {
    Substitution *substitution = &merger->substitution;
    const PlanNode *project = node_input(node);
    ColumnList columns = project->outputs;
    const Expr *const *definitions = project->project.exprs.items;

    merger->depth = 0;
    for (uint32_t i = 0; i < columns.count; i++)
        merger->reads[columns.items[i]] = 0;
    TRY(node_visit_exprs(substitution->planner, node, measure_expr, merger));
    for (uint32_t i = 0; i < columns.count; i++)
        if (!can_inline(merger, columns.items[i], definitions[i])) return true;

    for (uint32_t i = 0; i < columns.count; i++)
        TRY(substitution_define(substitution, columns.items[i], definitions[i]));
    TRY(node_visit_exprs(substitution->planner, node, inline_expr, substitution));
    substitution_clear(substitution);
    node->inputs.items[0] = node_input(project);
    return true;
}

static bool same_columns(ColumnList a, ColumnList b) {
    if (a.count != b.count) return false;
    return a.count == 0 || memcmp(a.items, b.items, a.count * sizeof *a.items) == 0;
}

// Whether the node can give just these of its outputs, in this order.
static bool can_pick(const PlanNode *node, ColumnList columns) {
    switch (node->kind) {
    case PLAN_WINDOW:
    case PLAN_RECURSION:
    case PLAN_EXPAND:
    case PLAN_NUMBER:
    case PLAN_SCAN:
    case PLAN_FILTER:
    case PLAN_AGGREGATE:
    case PLAN_JOIN:
    case PLAN_SORT: return true;
    case PLAN_SHARE:
    case PLAN_LIMIT: return can_pick(node_input(node), columns);
    case PLAN_UNION:
    case PLAN_RECEIVE:
    case PLAN_VALUES:
    case PLAN_REUSE:
    case PLAN_PROJECT: break;
    }
    return same_columns(node->outputs, columns);
}

static bool pick(const Planner *planner, PlanNode *node, ColumnList columns) {
    TRY(node_set_outputs(planner, node, columns));
    if (node->kind == PLAN_SCAN) return scan_keep_columns(planner, node, NULL);
    bool repeats_input = node->kind == PLAN_LIMIT || node->kind == PLAN_SHARE;
    return !repeats_input || pick(planner, node_input(node), columns);
}

static bool merge_node(Merger *merger, PlanNode **slot) {
    const Planner *planner = merger->substitution.planner;
    PlanNode *node = *slot;
    for (uint32_t i = 0; i < node->inputs.count; i++)
        TRY(merge_node(merger, &node->inputs.items[i]));

    if (node->kind == PLAN_UNION) return union_flatten(planner, node);
    if (node->kind != PLAN_PROJECT && node->kind != PLAN_AGGREGATE) return true;
    if (node_input(node)->kind == PLAN_PROJECT) TRY(absorb_input(merger, node));

    if (node_only_picks_columns(node) && can_pick(node_input(node), node->outputs)) {
        *slot = node_input(node);
        return pick(planner, *slot, node->outputs);
    }
    return true;
}

bool merge_projections(const Planner *planner) {
    Merger merger = {.reads = planner_column_table(planner, sizeof(uint32_t))};
    TRY(merger.reads);
    TRY(substitution_init(&merger.substitution, planner));
    return merge_node(&merger, &planner->plan->root);
}

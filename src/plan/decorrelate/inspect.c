
#include "plan/decorrelate/inspect.h"

#include "expr/simplify/simplify.h"
#include "plan/visit.h"

bool expr_is_delicate(const Planner *planner, const Expr *expr) {
    if (expr_is_volatile(expr)) return true;
    if (!expr_can_fail(expr)) return false;
    Error ignored; // Without memory to find out, the careful answer will do.
    return !expr_simplify(expr, planner->arena, &expr, &ignored) || expr_can_fail(expr);
}

typedef struct Search {
    const Planner *planner;
    ColumnSet columns;
    bool found;
} Search;

static bool visit_delicate(void *context, const Expr **expr) {
    Search *search = context;
    search->found = search->found || expr_is_delicate(search->planner, *expr);
    return true;
}

static bool visit_reading(void *context, const Expr **expr) {
    Search *search = context;
    search->found = search->found || expr_reads_any(*expr, search->columns);
    return true;
}

bool node_is_delicate(const Planner *planner, PlanNode *node, bool *found) {
    Search search = {.planner = planner,
                     .found = *found || node->kind == PLAN_EXPAND || node->kind == PLAN_RECURSION};
    TRY(node_visit_exprs(planner, node, visit_delicate, &search));
    *found = search.found;
    return true;
}

bool tree_is_delicate(const Planner *planner, PlanNode *node, bool *found) {
    TRY(node_is_delicate(planner, node, found));
    for (uint32_t i = 0; i < node->inputs.count && !*found; i++)
        TRY(tree_is_delicate(planner, node->inputs.items[i], found));
    return true;
}

bool node_reads(const Planner *planner, PlanNode *node, ColumnSet columns, bool *found) {
    Search search = {.columns = columns, .found = *found};
    TRY(node_visit_exprs(planner, node, visit_reading, &search));
    *found = search.found;
    return true;
}

bool tree_reads(const Planner *planner, PlanNode *node, ColumnSet columns, bool *found) {
    TRY(node_reads(planner, node, columns, found));
    for (uint32_t i = 0; i < node->inputs.count && !*found; i++)
        TRY(tree_reads(planner, node->inputs.items[i], columns, found));
    return true;
}

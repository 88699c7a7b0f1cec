// Has scans test their columns as they are stored, where a query or a view converts them first.
#include "expr/simplify/invert.h"
#include "plan/rewrite/rewrite.h"
#include "plan/visit.h"

static bool invert_filters(const Planner *planner, ScanPlan *scan) {
    ExprList filters = {0};
    for (uint32_t i = 0; i < scan->filters.count; i++) {
        const Expr *filter = scan->filters.items[i];
        ExprBuilder builder = planner_builder(planner, filter->position);
        TRY(invert_comparisons(&builder, planner->plan->columns.items, &filter));
        // An equality may have become a range, whose ends are quicker to test apart.
        bool splits = filter->kind == EXPR_AND && scan->filters.items[i]->kind != EXPR_AND;
        for (uint32_t term = 0; term < (splits ? filter->arg_count : 1); term++)
            TRY(PLAN_PUSH(planner, &filters, splits ? filter->args[term] : filter));
    }
    scan->filters = filters;
    return true;
}

static bool invert_in(const Planner *planner, PlanNode **slot) {
    PlanNode *node = *slot;
    return node->kind != PLAN_SCAN || invert_filters(planner, &node->scan);
}

bool invert_conversions(const Planner *planner) {
    return plan_visit_nodes(planner, invert_in);
}

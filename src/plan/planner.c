// The steps from a syntax tree to a finished plan.
#include "plan/planner.h"

#include "plan/annotate/annotate.h"
#include "plan/barrier.h"
#include "plan/bind/bind.h"
#include "plan/order/order.h"
#include "plan/origins.h"
#include "plan/recursion.h"
#include "plan/rewrite/fields.h"
#include "plan/rewrite/narrow.h"
#include "plan/rewrite/rewrite.h"

// ---- Rewriting

// A semi join can move less freely than an inner one, so those are found in the best order of the
// inner joins. They change the sizes, and so perhaps that order.
static bool arrange_joins(const Planner *planner, const CatalogSession *catalog) {
    TRY(order_joins(planner, catalog));
    TRY(prune_columns(planner));
    bool found = false;
    TRY(find_semi_joins(planner, &found));
    return !found || (order_joins(planner, catalog) && prune_columns(planner));
}

// Tables that put off opening their files do so once the scans have their filters.
static bool open_tables(const Planner *planner, PlanNode *node, const PlanOptions *options) {
    for (uint32_t i = 0; i < node->inputs.count; i++)
        TRY(open_tables(planner, node->inputs.items[i], options));
    if (node->kind != PLAN_SCAN || !node->scan.table->ops->open) return true;
    ScanPlan *scan = &node->scan;
    ScanRequest request = {.positions = scan->positions.items,
                           .columns = scan->columns,
                           .filters = scan->filters,
                           .skip_pruning = options->skip_pruning};
    return scan->table->ops->open(scan->table, &request, planner->arena, &scan->table,
                                  planner->err);
}

static bool rewrite(const Planner *planner, const PlanOptions *options,
                    const CatalogSession *catalog) {
    TRY(simplify_exprs(planner));
    TRY(read_fields_apart(planner));
    if (node_has_branches(planner->plan->root)) {
        TRY(prune_columns(planner)); // Bounds come from the files, at a cost for each column.
        annotate_bounds(planner->plan);
    }
    TRY(push_filters(planner));
    TRY(push_limits(planner));
    // A projection merges only if few expressions read each of its columns, so the dead ones go
    // first. Merging in turn shows what the group keys are made of.
    TRY(prune_columns(planner));
    TRY(find_anti_joins(planner));
    TRY(merge_projections(planner));
    TRY(reduce_group_keys(planner));
    limit_ranks(planner->plan->root);
    annotate_bounds(planner->plan);
    TRY(invert_conversions(planner));
    TRY(share_sums(planner));
    TRY(open_tables(planner, planner->plan->root, options));
    if (!options->skip_pruning) TRY(use_summaries(planner));
    if (node_has_branches(planner->plan->root)) TRY(separate_differences(planner));
    TRY(arrange_joins(planner, catalog));
    TRY(merge_projections(planner));
    if (!node_has_branches(planner->plan->root)) return true;
    annotate_bounds(planner->plan);
    return split_null_marks(planner);
}

// ---- From the rewritten plan to one that can run

// Settles how each join finds its pairs.
static bool choose_join_methods(const Planner *planner) {
    TRY(orient_recursive_joins(planner));
    annotate_bounds(planner->plan);
    return extract_join_keys(planner);
}

// No node moves after this.
static bool annotate(const Planner *planner) {
    remove_barriers(&planner->plan->root);
    annotate_bounds(planner->plan); // There may be new columns, and fewer marks can be NULL.
    annotate_numbers(planner->plan);
    return annotate_estimates(planner);
}

// Pruning is not optional: an expression that nothing reads must not get to fail.
static bool finish_as_written(const Planner *planner, const PlanOptions *options) {
    TRY(prune_columns(planner));
    TRY(open_tables(planner, planner->plan->root, options));
    TRY(choose_join_methods(planner));
    return annotate(planner);
}

static bool optimize(const Planner *planner, const PlanOptions *options,
                     const CatalogSession *catalog) {
    TRY(rewrite(planner, options, catalog));
    TRY(choose_join_methods(planner));
    bool has_branches = node_has_branches(planner->plan->root);
    if (has_branches) {
        TRY(hoist_from_joins(planner));
        TRY(prune_columns(planner));
        TRY(merge_projections(planner));
    }
    TRY(narrow_top_rows(planner));
    TRY(annotate(planner));
    if (has_branches) TRY(place_key_filters(planner));
    TRY(narrow_plan(planner));
    return limit_groups(planner);
}

// ---- The whole way

static bool start_planning(const AstQuery *query, const CatalogSession *catalog,
                           const PlanOptions *options, Arena *arena, Planner *out, Error *err) {
    *out = (Planner){.plan = arena_alloc(arena, sizeof(Plan), err),
                     .arena = arena,
                     .session = options->session,
                     .err = err};
    TRY(out->plan);
    out->plan->session = options->session;
    return bind_statement(out, query, catalog, options);
}

bool plan_describe(const AstQuery *query, const CatalogSession *catalog, const PlanOptions *options,
                   Arena *arena, const Plan **out, Error *err) {
    Planner planner;
    TRY(start_planning(query, catalog, options, arena, &planner, err));
    *out = planner.plan;
    return true;
}

bool plan_query(const AstQuery *query, const CatalogSession *catalog, const PlanOptions *options,
                Arena *arena, const Plan **out, Error *err) {
    Planner planner;
    TRY(start_planning(query, catalog, options, arena, &planner, err));
    // Without a join, the order of the conditions is barrier enough.
    if (!node_has_branches(planner.plan->root)) remove_barriers(&planner.plan->root);
    if (options->origins) TRY(trace_origins(&planner, options->origins));
    TRY(options->skip_rewrites ? finish_as_written(&planner, options)
                               : optimize(&planner, options, catalog));
    *out = planner.plan;
    return true;
}

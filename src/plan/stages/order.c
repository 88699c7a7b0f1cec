// Stages the nodes that depend on the order of rows: sorts, limits and windows. A reader takes its
// senders' rows in task order, so an exchange keeps the order of equal keys.
#include <math.h>

#include "plan/stages/part.h"

// Each sender samples this many rows, and some more for each output.
enum { MIN_SAMPLE_ROWS = 512, SAMPLE_ROWS_PER_OUTPUT = 4 };

static double at_most_each(const Part *part, uint64_t rows) {
    return fmin(part->root->estimated_rows, (double)rows * part->task_count);
}

// ---- Limits

static bool add_first_rows(Stager *stager, Part *part, uint64_t rows) {
    PlanNode limit = {.kind = PLAN_LIMIT,
                      .outputs = part->root->outputs,
                      .estimated_rows = at_most_each(part, rows),
                      .limit.limit = rows};
    part->is_unrepeatable |= part->is_unordered;
    return part_add_new(stager, part, limit);
}

bool stage_limit(Stager *stager, const PlanNode *node, Part *part) {
    uint64_t rows = 0;
    if (part_is_spread(part) && node->limit.limit != NO_LIMIT &&
        !__builtin_add_overflow(node->limit.offset, node->limit.limit, &rows))
        TRY(add_first_rows(stager, part, rows));
    TRY(part_gather(stager, part, "a limit counts the rows in order"));
    part->is_unrepeatable |= part->is_unordered;
    part->may_be_endless &= node->limit.limit == NO_LIMIT;
    return part_add(stager, part, node);
}

// ---- Samples for ranges

static bool is_cheap_to_repeat(const PlanNode *node) {
    while (node->kind == PLAN_PROJECT || node->kind == PLAN_FILTER)
        node = node_input(node);
    return node->inputs.count == 0;
}

static bool collect_columns(const Planner *planner, ExprList exprs, ColumnList *out) {
    for (uint32_t i = 0; i < exprs.count; i++)
        TRY(expr_collect_columns(exprs.items[i], planner->arena, out, planner->err));
    return true;
}

static bool narrow_scan(const Planner *planner, PlanNode *node) {
    ColumnList tested = {0};
    bool *is_needed = planner_column_table(planner, sizeof(bool));
    TRY(is_needed && collect_columns(planner, node->scan.filters, &tested));
    for (uint32_t i = 0; i < tested.count; i++)
        is_needed[tested.items[i]] = true;
    return scan_keep_columns(planner, node, is_needed);
}

// A copy of nodes that are cheap to repeat, which computes little more than `wanted`.
static bool copy_narrowly(const Planner *planner, const PlanNode *node, ColumnList wanted,
                          PlanNode **out) {
    PlanNode *copy = *out = copy_node(planner, node);
    TRY(copy);
    if (node->kind != PLAN_SCAN && node->inputs.count == 0) return true;
    copy->outputs = (ColumnList){0};
    if (node->kind == PLAN_PROJECT) copy->project.exprs = (ExprList){0};
    for (uint32_t i = 0; i < node->outputs.count; i++) {
        if (!column_list_has(wanted, node->outputs.items[i])) continue;
        TRY(PLAN_PUSH(planner, &copy->outputs, node->outputs.items[i]));
        if (node->kind == PLAN_PROJECT)
            TRY(PLAN_PUSH(planner, &copy->project.exprs, node->project.exprs.items[i]));
    }
    if (node->kind == PLAN_SCAN) return narrow_scan(planner, copy);

    ColumnList read = {0};
    for (uint32_t i = 0; node->kind == PLAN_FILTER && i < wanted.count; i++)
        TRY(PLAN_PUSH(planner, &read, wanted.items[i]));
    TRY(collect_columns(
        planner, node->kind == PLAN_FILTER ? node->filter.conditions : copy->project.exprs, &read));
    return copy_narrowly(planner, node_input(node), read, &copy->inputs.items[0]);
}

// Each task sends the keys of the rows that have drawn the lowest random numbers.
static bool add_sample_stage(Stager *stager, Part sample, const ExchangePlan *range) {
    const Planner *planner = &stager->planner;
    PlanNode project = {.kind = PLAN_PROJECT};
    for (uint32_t i = 0; i < range->keys.count; i++) {
        ColumnId key = range->keys.items[i].column;
        TRY(project_column(planner, &project, key, column_expr(planner, key, 0)));
    }
    TRY(copy_narrowly(planner, sample.root, project.outputs, &sample.root));
    ExprBuilder builder = planner_builder(planner, 0);
    TRY(project_column(planner, &project, range->sample_draw,
                       build_call(&builder, "random", NULL, 0)));

    PlanNode sort = {.kind = PLAN_SORT,
                     .outputs = project.outputs,
                     .estimated_rows = at_most_each(&sample, range->sample_rows),
                     .sort.limit = range->sample_rows};
    TRY(PLAN_PUSH(planner, &sort.sort.keys, (SortKey){.column = range->sample_draw}));
    TRY(part_add_new(stager, &sample, project) && part_add_new(stager, &sample, sort));
    ExchangePlan broadcast = {
        .kind = EXCHANGE_BROADCAST, .output_count = 1, .column_count = sort.outputs.count};
    return part_end(stager, &sample, broadcast);
}

static bool send_by_range(Stager *stager, const SortPlan *sort, bool splits_ties, Part *part) {
    if (part->is_unrepeatable || !is_cheap_to_repeat(part->root)) TRY(part_forward(stager, part));
    uint32_t outputs = stager->options.partitions;
    ExchangePlan range = {.kind = EXCHANGE_RANGE,
                          .output_count = outputs,
                          .column_count = part->root->outputs.count,
                          .sample_rows = MIN_SAMPLE_ROWS + SAMPLE_ROWS_PER_OUTPUT * outputs,
                          .splits_ties = splits_ties};
    for (uint32_t i = 0; i < sort->keys.count; i++)
        TRY(STAGER_PUSH(stager, &range.keys, sort->keys.items[i]));
    TRY(column_new(&stager->planner, "draw", type_of(TYPE_FLOAT64), &range.sample_draw));
    return add_sample_stage(stager, *part, &range) && part_exchange(stager, part, range);
}

// ---- Sorts

bool stage_sort(Stager *stager, const PlanNode *node, Part *part) {
    PlanNode last = *node;
    bool is_top = node->sort.limit != NO_LIMIT;
    if (is_top && part_is_spread(part)) {
        PlanNode own = *node;
        own.outputs = part->root->outputs;
        own.estimated_rows = at_most_each(part, node->sort.limit);
        part->is_unrepeatable |= part->is_unordered;
        TRY(part_add_new(stager, part, own));
        TRY(part_gather(stager, part, "merges each task's first rows"));
        last.sort.has_threshold = false;
    } else if (part_is_spread(part)) {
        TRY(are_few(stager, part->root->estimated_rows) || node->sort.keys.count == 0
                ? part_gather(stager, part, "sorts few rows")
                : send_by_range(stager, &node->sort, true, part));
    }
    part->is_unrepeatable |= is_top && part->is_unordered;
    part->may_be_endless = false;
    return part_add(stager, part, &last);
}

// ---- Windows

static bool tells_peers_apart(const WindowCall *call) {
    switch (call->function.kind) {
    case WINDOW_RANK:
    case WINDOW_DENSE_RANK:
    case WINDOW_PERCENT_RANK:
    case WINDOW_CUME_DIST: return false;
    case WINDOW_AGGREGATE:
        return call->frame.unit == FRAME_ROWS || aggregate_may_vary(&call->aggregate.call, true);
    default: return true;
    }
}

static bool window_may_vary(const WindowPlan *plan, const Part *input) {
    for (uint32_t i = 0; i < plan->calls.count; i++)
        if (input->is_unordered && tells_peers_apart(&plan->calls.items[i])) return true;
    return false;
}

// A row that is beyond the highest wanted rank among its task's rows is so among all.
static bool drop_low_ranks(Stager *stager, const PlanNode *node, Part *part) {
    const Planner *planner = &stager->planner;
    const WindowPlan *plan = &node->window;
    WindowCall call = plan->calls.items[0];
    for (uint32_t i = 0; i < plan->calls.count; i++)
        if (plan->calls.items[i].function.kind == WINDOW_RANK) call = plan->calls.items[i];
    TRY(column_like(planner, call.output, &call.output));

    PlanNode window = {.kind = PLAN_WINDOW, .window = *plan};
    memset(&window.window.calls, 0, sizeof window.window.calls);
    TRY(PLAN_PUSH(planner, &window.window.calls, call));
    TRY(node_set_outputs(planner, &window, part->root->outputs));
    TRY(PLAN_PUSH(planner, &window.outputs, call.output));

    ExprBuilder builder = planner_builder(planner, 0);
    PlanNode filter = {.kind = PLAN_FILTER, .outputs = part->root->outputs};
    const Expr *rank = column_expr(planner, call.output, 0);
    TRY(rank);
    const Expr *limit =
        build_constant(&builder, value_integer(rank->type, MIN(plan->rank_limit, INT64_MAX)));
    const Expr *is_kept = limit ? build_compare(&builder, COMPARE_LESS_EQUAL, rank, limit) : NULL;
    TRY(is_kept && PLAN_PUSH(planner, &filter.filter.conditions, is_kept));
    part->is_unrepeatable |= window_may_vary(&window.window, part);
    return part_add_new(stager, part, window) && part_add_new(stager, part, filter);
}

// Whether the rows reach the result in the order in which they leave the window.
static bool shows_order(const PlanNode *above, const PlanNode *window) {
    while (above->kind == PLAN_PROJECT || above->kind == PLAN_FILTER || above->kind == PLAN_LIMIT ||
           above->kind == PLAN_EXPAND || above->kind == PLAN_SHARE)
        above = node_input(above);
    return above == window;
}

// A window gives its partitions sorted, which people who write no ORDER BY have come to expect.
static bool send_in_order(Stager *stager, const WindowPlan *plan, Part *part) {
    SortPlan sort = {0};
    for (uint32_t i = 0; i < plan->partition.count; i++)
        TRY(STAGER_PUSH(stager, &sort.keys, (SortKey){.column = plan->partition.items[i]}));
    return send_by_range(stager, &sort, false, part);
}

bool stage_window(Stager *stager, const PlanNode *node, Part *part) {
    const WindowPlan *plan = &node->window;
    ExprList keys = {0};
    for (uint32_t i = 0; i < plan->partition.count; i++) {
        const Expr *key = column_expr(&stager->planner, plan->partition.items[i], 0);
        TRY(key && STAGER_PUSH(stager, &keys, key));
    }
    if (!part_keeps_together(part, keys)) {
        if (plan->rank_limit > 0) TRY(drop_low_ranks(stager, node, part));
        if (keys.count == 0)
            TRY(part_gather(stager, part, "a window has no PARTITION BY"));
        else if (are_few(stager, part->root->estimated_rows))
            TRY(part_gather(stager, part, "a window has few rows"));
        else if (shows_order(stager->planner.plan->root, node))
            TRY(send_in_order(stager, plan, part));
        else
            TRY(part_hash(stager, part, keys));
    }
    part->is_unrepeatable |= window_may_vary(plan, part);
    part->is_unordered |= keys.count > 0;
    part->may_be_endless = false;
    return part_add(stager, part, node);
}

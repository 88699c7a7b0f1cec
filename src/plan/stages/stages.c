// Walks a plan from the leaves up, and has each node join the stage of its inputs or begin one.
#include "plan/stages/part.h"
#include "plan/visit.h"

// ---- Leaves and shares

static bool stage_leaf(Stager *stager, const PlanNode *node, bool feeds_limit, Part *out) {
    const Planner *planner = &stager->planner;
    const StagingOptions *options = &stager->options;
    *out = (Part){.task_count = 1, .reason = "reads few rows"};
    if (node->kind == PLAN_SCAN && !fragment_obstacle(node) &&
        !are_few(stager, (double)node->scan.table->row_count)) {
        TableShares *shares = &layout_of(stager, node)->shares;
        TRY(fragment_split_scan(node, options->partitions, options->skip_pruning, planner->arena,
                                shares, planner->err));
        *out = (Part){.task_count = shares->count, .reason = "the table has one piece to read"};
    }
    PlanNode *copy = copy_node(planner, node);
    TRY(copy && part_set_root(stager, out, copy));
    // Otherwise only a join is worth that: for the rest, sending the rows costs as much as the
    // work.
    bool spreads_all = options->few_rows == 0 && !feeds_limit && node->estimated_rows > 1;
    return part_is_spread(out) || !spreads_all || part_slice(stager, out);
}

// Reads the stage that has computed the share.
static bool stage_reuse(Stager *stager, const PlanNode *node, Part *out) {
    const Planner *planner = &stager->planner;
    *out = stager->shares[node->reuse.id];
    PlanNode *receive = copy_node(planner, out->root);
    TRY(receive);
    NodeLayout layout = *layout_of(stager, receive);
    receive->number = planner->plan->node_count++;
    TRY(STAGER_PUSH(stager, &stager->layouts, layout));
    out->root = receive;

    PlanNode project = {.kind = PLAN_PROJECT};
    for (uint32_t i = 0; i < node->outputs.count; i++)
        TRY(project_column(planner, &project, node->outputs.items[i],
                           column_expr(planner, node->reuse.sources.items[i], 0)));
    return part_add_new(stager, out, project);
}

// ---- What runs as one task

// Takes the nodes as they are into a part of one task, apart from those that read earlier stages.
static bool take_whole(Stager *stager, const PlanNode *node, const char *reason, Part *out) {
    if (node->kind == PLAN_REUSE && stager->shares[node->reuse.id].root)
        return stage_reuse(stager, node, out) && part_gather(stager, out, reason);
    // Nothing here looks for the nodes that could make its rows vary.
    *out = (Part){.task_count = 1, .reason = reason, .is_unordered = true, .is_unrepeatable = true};
    PlanNode *copy = copy_node(&stager->planner, node);
    TRY(copy);
    for (uint32_t i = 0; i < node->inputs.count; i++) {
        Part input;
        TRY(take_whole(stager, node->inputs.items[i], reason, &input));
        part_absorb(out, &input);
        copy->inputs.items[i] = input.root;
    }
    return part_set_root(stager, out, copy);
}

static bool stage_node(Stager *stager, const PlanNode *node, bool feeds_limit, Part *out);

static bool stage_recursion(Stager *stager, const PlanNode *node, bool feeds_limit, Part *out) {
    static const char reason[] = "a recursion takes one step after another";
    Part start;
    TRY(stage_node(stager, node->inputs.items[RECURSION_START], feeds_limit, &start));
    TRY(part_gather(stager, &start, reason));
    TRY(take_whole(stager, node->inputs.items[RECURSION_STEP], reason, out));
    PlanNode *copy = copy_node(&stager->planner, node);
    TRY(copy);
    copy->inputs.items[RECURSION_START] = start.root;
    copy->inputs.items[RECURSION_STEP] = out->root;
    part_absorb(out, &start);
    out->may_be_endless = feeds_limit;
    return part_set_root(stager, out, copy);
}

// ---- Any node

typedef struct FailureSearch {
    const Planner *planner;
    bool is_found;
} FailureSearch;

static bool note_failure(void *context, const Expr **expr) {
    FailureSearch *search = context;
    search->is_found |= expr_can_fail_within(*expr, search->planner->plan->columns.items);
    return true;
}

static bool find_failures(FailureSearch *search, const PlanNode *node) {
    PlanNode copy = *node;
    for (uint32_t i = 0; i < node->inputs.count; i++)
        TRY(find_failures(search, node->inputs.items[i]));
    return node_visit_exprs(search->planner, &copy, note_failure, search);
}

static bool stage_branches(Stager *stager, const PlanNode *node, bool feeds_limit, Part *out) {
    const Planner *planner = &stager->planner;
    FailureSearch failures = {.planner = planner};
    for (uint32_t i = 1; feeds_limit && i < node->inputs.count; i++)
        TRY(find_failures(&failures, node->inputs.items[i]));
    if (failures.is_found)
        return take_whole(stager, node, "a limit may spare a branch that can fail", out);

    Part *branches = arena_array(planner->arena, node->inputs.count, sizeof(Part), planner->err);
    TRY(branches);
    for (uint32_t i = 0; i < node->inputs.count; i++)
        TRY(stage_node(stager, node->inputs.items[i], feeds_limit, &branches[i]));
    return stage_union(stager, node, branches, out);
}

// `feeds_limit` says that its rows stream into a limit, which may want only the first.
static bool stage_node(Stager *stager, const PlanNode *node, bool feeds_limit, Part *out) {
    if (node->kind == PLAN_REUSE) return stage_reuse(stager, node, out);
    if (node->inputs.count == 0) return stage_leaf(stager, node, feeds_limit, out);
    const PlanNode *input = node_input(node);
    Part second;
    switch (node->kind) {
    case PLAN_FILTER:
    case PLAN_PROJECT:
    case PLAN_EXPAND:
        return stage_node(stager, input, feeds_limit, out) && part_add(stager, out, node);
    case PLAN_AGGREGATE:
        return stage_node(stager, input, false, out) && stage_aggregate(stager, node, out);
    case PLAN_SORT: return stage_node(stager, input, false, out) && stage_sort(stager, node, out);
    case PLAN_WINDOW:
        return stage_node(stager, input, false, out) && stage_window(stager, node, out);
    case PLAN_LIMIT:
        feeds_limit |= node->limit.limit != NO_LIMIT;
        return stage_node(stager, input, feeds_limit, out) && stage_limit(stager, node, out);
    case PLAN_NUMBER:
        TRY(stage_node(stager, input, feeds_limit, out));
        TRY(part_gather(stager, out, "numbers the rows in order") && part_add(stager, out, node));
        out->is_unrepeatable |= out->is_unordered;
        return true;
    case PLAN_SCAN:
        TRY(stage_node(stager, input, false, out));
        return part_gather(stager, out, "fetches few rows") && part_add(stager, out, node);
    case PLAN_JOIN:
        TRY(stage_node(stager, node->inputs.items[1], false, &second));
        TRY(stage_node(stager, input, feeds_limit, out));
        return stage_join(stager, node, feeds_limit, out, &second);
    case PLAN_SHARE:
        TRY(stage_node(stager, node->inputs.items[1], false, &second));
        TRY(part_forward(stager, &second));
        stager->shares[node->share.id] = second;
        return stage_node(stager, input, feeds_limit, out);
    case PLAN_UNION: return stage_branches(stager, node, feeds_limit, out);
    case PLAN_RECURSION: return stage_recursion(stager, node, feeds_limit, out);
    case PLAN_VALUES:
    case PLAN_REUSE:
    case PLAN_RECEIVE: break;
    }
    __builtin_unreachable();
}

// ---- The whole plan

// Forgets any stages.
static bool begin_staging(Stager *stager, const Plan *plan) {
    const Planner *planner = &stager->planner;
    *planner->plan = *plan;
    planner->plan->columns.capacity = plan->columns.count; // So it is copied before it grows.
    stager->stages.count = stager->layouts.count = 0;
    for (uint32_t i = 0; i < plan->node_count; i++)
        TRY(STAGER_PUSH(stager, &stager->layouts, (NodeLayout){0}));
    stager->shares = arena_array(planner->arena, plan->share_count, sizeof(Part), planner->err);
    return stager->shares != NULL;
}

static bool is_any_spread(const Stager *stager, const Part *last) {
    for (uint32_t i = 0; i < stager->stages.count; i++)
        if (stager->stages.items[i].task_count > 1) return true;
    return part_is_spread(last);
}

static bool stage_plan(Stager *stager, const Plan *plan, Part *out) {
    const char *reason = "only one partition is asked for";
    if (stager->options.partitions > 1) {
        TRY(begin_staging(stager, plan) && stage_node(stager, plan->root, false, out));
        if (is_any_spread(stager, out) || stager->stages.count == 0) return true;
        reason = "no part of it is worth spreading";
    }
    return begin_staging(stager, plan) && take_whole(stager, plan->root, reason, out);
}

static bool end_on_driver(Stager *stager, Part *part) {
    if (part->is_on_driver) return true;
    ExchangePlan gather = {
        .kind = EXCHANGE_GATHER, .output_count = 1, .column_count = part->root->outputs.count};
    TRY(part_exchange(stager, part, gather));
    part_absorb(part, &(Part){.is_on_driver = true, .reason = "gathers the result"});
    return true;
}

bool plan_stages(const Plan *plan, const StagingOptions *options, Arena *arena, PlanStages *out,
                 Error *err) {
    Plan all;
    Stager stager = {.planner = {&all, arena, plan->session, err}, .options = *options};
    Part last;
    TRY(stage_plan(&stager, plan, &last));
    if (options->ends_on_driver) TRY(end_on_driver(&stager, &last));
    TRY(part_end(&stager, &last, (ExchangePlan){.kind = EXCHANGE_NONE}));

    // Only now are the columns and the nodes complete.
    *out = stager.stages;
    for (uint32_t i = 0; i < out->count; i++) {
        PlanStage *stage = &out->items[i];
        Plan own = all;
        own.root = stage->plan->root;
        own.exchange = stage->plan->exchange;
        if (stage->exchange != EXCHANGE_NONE) {
            own.result_names = NULL;
            own.result_sources = NULL;
        }
        stage->layouts = stager.layouts.items;
        TRY(stage->plan = arena_copy(arena, &own, sizeof own, err));
    }
    return true;
}

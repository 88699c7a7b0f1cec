#include "exec/compile.h"

#include "exec/operators.h"
#include "exec/window/window.h"
#include "plan/recursion.h"

#define NO_CONSUMER UINT32_MAX

// A recursion each of whose steps runs the nodes in hand again.
typedef struct Repeater {
    Loop *loop;
    VaryingShares varying;
} Repeater;

typedef ARRAY(Repeater) Repeaters;

typedef struct Compiler {
    const CompileRequest *request;
    Arena *arena;
    Arena *operator_parent; // Of the operators' arenas.
    KeyFilterSlot *key_filters;
    const Operator **shares; // By their ids.
    Repeaters repeaters;
    Error *err;
} Compiler;

// A pipeline that has no sink yet.
typedef struct Draft {
    Links links;
    PipelineList prerequisites; // Of the next source.
} Draft;

#define COMPILER_PUSH(compiler, array, item)                                                       \
    ARRAY_PUSH((compiler)->arena, array, item, (compiler)->err)

// ---- Operators

static const OperatorOps *operator_for(const PlanNode *node) {
    switch (node->kind) {
    case PLAN_SCAN: return node->inputs.count ? &fetch_operator : &scan_operator;
    case PLAN_VALUES: return &values_operator;
    case PLAN_FILTER: return &filter_operator;
    case PLAN_PROJECT: return &project_operator;
    case PLAN_AGGREGATE: return node->aggregate.keys.count ? &group_by_operator : &total_operator;
    case PLAN_EXPAND: return &expand_operator;
    case PLAN_NUMBER: return &number_operator;
    case PLAN_SORT: return &sort_operator;
    case PLAN_WINDOW: return &window_operator;
    case PLAN_LIMIT: return &limit_operator;
    case PLAN_JOIN: return &join_operator;
    case PLAN_SHARE: return &share_operator;
    case PLAN_REUSE: return &reuse_operator;
    case PLAN_RECURSION: return &recursion_operator;
    case PLAN_RECEIVE: return &receive_operator;
    case PLAN_UNION: break; // Each of its inputs has an operator instead.
    }
    __builtin_unreachable();
}

static bool new_operator(const Compiler *compiler, const PlanNode *node, const OperatorOps *ops,
                         uint32_t input, OperatorState **out) {
    const CompileRequest *request = compiler->request;
    OperatorState *state = arena_alloc(compiler->arena, sizeof *state, compiler->err);
    TRY(*out = state);
    Account *query_account = compiler->arena->account;
    account_init(&state->account, query_account->pool, query_account);
    state->ops = ops;
    state->profile = &request->profiles[node->number];
    state->shared = (Operator){.plan = request->plan,
                               .node = node,
                               .input = input,
                               .options = request->options,
                               .max_tasks = request->max_tasks,
                               .morsel_rows = request->options->morsel_rows,
                               .key_filters = compiler->key_filters};
    TRY(state->shared.arena =
            arena_child(compiler->operator_parent, &state->account, compiler->err));
    if (node->kind == PLAN_SHARE) compiler->shares[node->share.id] = &state->shared;
    if (ops == &recursion_operator) {
        compiler->shares[node->recursion.id] = &state->shared;
        state->shared.share = &state->shared;
    }
    if (node->kind == PLAN_REUSE) state->shared.share = compiler->shares[node->reuse.id];
    if (node->kind == PLAN_SORT && node->sort.has_threshold)
        compiler->shares[node->sort.threshold_id] = &state->shared;
    if (node->kind == PLAN_SCAN && node->scan.threshold.key)
        state->shared.share = compiler->shares[node->scan.threshold.sort];
    return !ops->init || ops->init(&state->shared, compiler->err);
}

// Whether the operator's state from one step of a recursion is good for the next.
static bool outlasts_step(const OperatorState *state, VaryingShares varying) {
    const PlanNode *node = state->shared.node;
    switch (node->kind) {
    case PLAN_VALUES:
    case PLAN_REUSE:
    case PLAN_FILTER:
    case PLAN_PROJECT:
    case PLAN_EXPAND: return true;
    case PLAN_JOIN:
        return join_can_be_probed_again(&node->join) &&
               !varies_with_step(node->inputs.items[1], varying);
    case PLAN_SHARE: return !varies_with_step(node->inputs.items[1], varying);
    default: return false;
    }
}

// Has the recursions restart the operator where they must. Only those repeat what its sink takes.
static bool arrange_restarts(const Compiler *compiler, OperatorState *state, Repeaters *out) {
    *out = (Repeaters){0};
    for (uint32_t i = 0; i < compiler->repeaters.count; i++) {
        Repeater repeater = compiler->repeaters.items[i];
        if (outlasts_step(state, repeater.varying)) continue;
        TRY(COMPILER_PUSH(compiler, &repeater.loop->operators, state));
        TRY(COMPILER_PUSH(compiler, out, repeater));
    }
    return true;
}

// ---- Pipelines

// The link takes the rows of those from `first` on that have no consumer yet. With no such links
// it is a source.
static bool add_link(const Compiler *compiler, OperatorState *state, uint32_t first, Draft *draft) {
    Links *links = &draft->links;
    for (uint32_t i = first; i < links->count; i++)
        if (links->items[i].consumer == NO_CONSUMER) links->items[i].consumer = links->count;
    Link link = {.state = state,
                 .consumer = NO_CONSUMER,
                 .is_source = first == links->count,
                 .prerequisites = draft->prerequisites};
    draft->prerequisites = (PipelineList){0};
    return COMPILER_PUSH(compiler, links, link);
}

// Where joins multiply the work for each row, morsels shrink so that all workers still get some.
static void size_morsels(Links links, uint32_t level) {
    Operator *source = &links.items[level].state->shared;
    double work = 0;
    uint32_t stage_count = 0;
    for (; level + 1 < links.count; level = links.items[level].consumer) {
        const PlanNode *node = links.items[level].state->shared.node;
        stage_count++;
        if (node->kind != PLAN_JOIN) continue;
        double pairs =
            node->inputs.items[0]->estimated_rows * node->inputs.items[1]->estimated_rows;
        bool tries_every_pair = node->join.keys.count == 0 && node->join.ranges.count == 0;
        work += tries_every_pair ? pairs : node->estimated_rows;
    }
    double work_per_row = work / MAX(source->node->estimated_rows, 1) / stage_count;
    double fewest_rows = MIN(source->morsel_rows, BATCH_MAX_ROWS / 2);
    if (work_per_row > 1)
        source->morsel_rows = (uint32_t)MAX(source->morsel_rows / work_per_row, fewest_rows);
}

static bool end_draft(const Compiler *compiler, Draft *draft, OperatorState *sink, bool is_step,
                      Pipeline **out) {
    TRY(add_link(compiler, sink, 0, draft));
    Links links = draft->links;
    links.items[links.count - 1].consumer = links.count;
    for (uint32_t level = 0; level < links.count; level++)
        if (links.items[level].is_source) size_morsels(links, level);

    Repeaters repeaters = compiler->repeaters;
    PipelineRuns runs = repeaters.count > 0 ? RUNS_AGAIN : RUNS_ONCE;
    TRY(pipeline_new(links, is_step ? RUNS_AS_STEP : runs, compiler->arena, out, compiler->err));
    // A step is left to its own recursion, which is the last.
    for (uint32_t i = is_step ? repeaters.count - 1 : 0; i < repeaters.count; i++)
        TRY(COMPILER_PUSH(compiler, &repeaters.items[i].loop->pipelines, *out));
    return true;
}

static bool add_node(const Compiler *compiler, const PlanNode *node, Draft *draft);

// Streams one input of a union or a recursion, with its columns in that node's order.
static bool add_branch(const Compiler *compiler, const PlanNode *node, uint32_t input,
                       Draft *draft) {
    uint32_t first = draft->links.count;
    OperatorState *state;
    TRY(add_node(compiler, node->inputs.items[input], draft));
    TRY(new_operator(compiler, node, &branch_operator, input, &state));
    if (node->kind == PLAN_RECURSION) // Its rows count where they leave it.
        TRY(state->profile = arena_alloc(compiler->arena, sizeof(NodeProfile), compiler->err));
    return add_link(compiler, state, first, draft);
}

static bool add_recursion(Compiler *compiler, OperatorState *state, Draft *draft) {
    const PlanNode *node = state->shared.node;
    Repeater own = {.loop = arena_alloc(compiler->arena, sizeof(Loop), compiler->err)};
    TRY(own.loop && find_varying_shares(compiler->request->plan, node, compiler->arena,
                                        &own.varying, compiler->err));
    for (uint32_t input = RECURSION_START; input <= RECURSION_STEP; input++) {
        if (input == RECURSION_STEP) {
            // What the steps keep goes when the outermost recursion has ended.
            if (compiler->repeaters.count == 0) compiler->operator_parent = state->shared.arena;
            TRY(COMPILER_PUSH(compiler, &compiler->repeaters, own));
        }
        Draft feed = {0};
        Pipeline *pipeline;
        TRY(add_branch(compiler, node, input, &feed));
        TRY(end_draft(compiler, &feed, state, input == RECURSION_STEP, &pipeline));
        TRY(COMPILER_PUSH(compiler, &draft->prerequisites, pipeline));
    }
    TRY(add_link(compiler, state, draft->links.count, draft));
    draft->links.items[draft->links.count - 1].loop = own.loop;
    return true;
}

static bool add_pipeline(const Compiler *compiler, const PlanNode *input, OperatorState *sink,
                         Pipeline **out) {
    Draft draft = {0};
    return add_node(compiler, input, &draft) && end_draft(compiler, &draft, sink, false, out);
}

// Appends the links that stream the node's rows.
static bool add_node(const Compiler *compiler, const PlanNode *node, Draft *draft) {
    if (node->kind == PLAN_UNION) {
        for (uint32_t input = 0; input < node->inputs.count; input++)
            TRY(add_branch(compiler, node, input, draft));
        return true;
    }
    OperatorState *state;
    Compiler below = *compiler;
    TRY(new_operator(compiler, node, operator_for(node), 0, &state));
    TRY(arrange_restarts(compiler, state, &below.repeaters));
    if (node->kind == PLAN_RECURSION) return add_recursion(&below, state, draft);

    if (state->ops->sink) {
        Pipeline *pipeline;
        TRY(add_pipeline(&below, node->inputs.items[node->inputs.count - 1], state, &pipeline));
        TRY(COMPILER_PUSH(compiler, &draft->prerequisites, pipeline));
    }
    uint32_t first = draft->links.count;
    if (state->ops->transform) TRY(add_node(compiler, node->inputs.items[0], draft));
    return add_link(compiler, state, first, draft);
}

bool compile_plan(const CompileRequest *request, Arena *arena, Pipeline **out, Error *err) {
    Compiler compiler = {.request = request, .arena = arena, .operator_parent = arena, .err = err};
    TRY(compiler.shares = arena_array(arena, request->plan->share_count, sizeof(Operator *), err));
    uint32_t filter_count = request->plan->key_filter_count;
    TRY(compiler.key_filters = arena_array(arena, filter_count, sizeof(KeyFilterSlot), err));
    return add_pipeline(&compiler, request->plan->root, request->result_sink, out);
}

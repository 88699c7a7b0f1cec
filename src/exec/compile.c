#include "exec/compile.h"

#include "exec/operators.h"

typedef struct Compiler {
    const CompileRequest *request;
    Arena *arena;
    PipelineList *pipelines;
    KeyFilterSlot *key_filters;
    const Operator **shares; // By their ids.
} Compiler;

static const OperatorOps *operator_for(const PlanNode *node) {
    switch (node->kind) {
    case PLAN_SCAN: return &scan_operator;
    case PLAN_VALUES: return &values_operator;
    case PLAN_FILTER: return &filter_operator;
    case PLAN_PROJECT: return &project_operator;
    case PLAN_AGGREGATE: return node->aggregate.keys.count ? &group_by_operator : &total_operator;
    case PLAN_EXPAND: return &expand_operator;
    case PLAN_NUMBER: return &number_operator;
    case PLAN_SORT: return &sort_operator;
    case PLAN_LIMIT: return &limit_operator;
    case PLAN_JOIN: return join_operator(&node->join);
    case PLAN_SHARE: return &share_operator;
    case PLAN_REUSE: return &reuse_operator;
    default: break;
    }
    __builtin_unreachable();
}

static bool new_operator(const Compiler *compiler, const PlanNode *node, OperatorState **out,
                         Error *err) {
    const CompileRequest *request = compiler->request;
    OperatorState *state = arena_alloc(compiler->arena, sizeof *state, err);
    TRY(state);
    Account *query_account = compiler->arena->account;
    account_init(&state->account, query_account->pool, query_account);
    state->ops = operator_for(node);
    state->profile = &request->profiles[node->number];
    state->shared = (Operator){.plan = request->plan,
                               .node = node,
                               .options = request->options,
                               .max_tasks = request->max_tasks,
                               .morsel_rows = request->options->morsel_rows,
                               .key_filters = compiler->key_filters};
    TRY(state->shared.arena = arena_child(compiler->arena, &state->account, err));
    if (node->kind == PLAN_SHARE) compiler->shares[node->share.id] = &state->shared;
    if (node->kind == PLAN_REUSE) state->shared.share = compiler->shares[node->reuse.id];
    *out = state;
    return !state->ops->init || state->ops->init(&state->shared, err);
}

static bool add_pipeline(const Compiler *compiler, const PlanNode *input, OperatorState *sink,
                         Error *err);

// Appends the operators that stream `node`'s rows, after adding the pipelines that they wait for.
static bool extend_chain(const Compiler *compiler, const PlanNode *node, OperatorChain *chain,
                         Error *err) {
    OperatorState *state;
    TRY(new_operator(compiler, node, &state, err));
    if (state->ops->sink)
        TRY(add_pipeline(compiler, node->inputs.items[node->inputs.count - 1], state, err));
    if (state->ops->transform) TRY(extend_chain(compiler, node->inputs.items[0], chain, err));
    return ARRAY_PUSH(compiler->arena, chain, state, err);
}

// Where joins multiply the work for each row, morsels shrink so that all workers still get some.
static void size_morsels(OperatorChain chain) {
    Operator *source = &chain.items[0]->shared;
    double work = 0;
    for (uint32_t i = 1; i < chain.count; i++) {
        const PlanNode *node = chain.items[i]->shared.node;
        if (node->kind != PLAN_JOIN) continue;
        double pairs =
            node->inputs.items[0]->estimated_rows * node->inputs.items[1]->estimated_rows;
        bool tries_every_pair = node->join.keys.count == 0 && node->join.ranges.count == 0;
        work += tries_every_pair ? pairs : node->estimated_rows;
    }
    double work_per_row = work / MAX(source->node->estimated_rows, 1) / chain.count;
    double fewest_rows = MIN(source->morsel_rows, BATCH_MAX_ROWS / 2);
    if (work_per_row > 1)
        source->morsel_rows = (uint32_t)MAX(source->morsel_rows / work_per_row, fewest_rows);
}

static bool add_pipeline(const Compiler *compiler, const PlanNode *input, OperatorState *sink,
                         Error *err) {
    OperatorChain chain = {0};
    TRY(extend_chain(compiler, input, &chain, err));
    size_morsels(chain);
    TRY(ARRAY_PUSH(compiler->arena, &chain, sink, err));
    Pipeline *pipeline;
    TRY(pipeline_new(chain, compiler->arena, &pipeline, err));
    return ARRAY_PUSH(compiler->arena, compiler->pipelines, pipeline, err);
}

bool compile_plan(const CompileRequest *request, Arena *arena, PipelineList *out, Error *err) {
    Compiler compiler = {.request = request, .arena = arena, .pipelines = out};
    TRY(compiler.shares = arena_array(arena, request->plan->share_count, sizeof(Operator *), err));
    uint32_t filter_count = request->plan->key_filter_count;
    TRY(compiler.key_filters = arena_array(arena, filter_count, sizeof(KeyFilterSlot), err));
    return add_pipeline(&compiler, request->plan->root, request->result_sink, err);
}

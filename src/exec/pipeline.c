// Plans a pipeline's rounds. Everything here runs alone, between them.
#include "exec/pipeline_state.h"

#include "base/arena_lock.h"
#include "base/machine.h"

// ---- Tasks

static bool new_task(Pipeline *pipeline, uint32_t number, Error *err) {
    // Buffers are a cache line apart, so tasks do not share one.
    PipelineTask *task = arena_buffer(pipeline->arena, 1, sizeof *task, err);
    TRY(task);
    *task = (PipelineTask){.morsel = NO_MORSEL};
    TRY(task->stages = arena_buffer(pipeline->arena, pipeline->links.count, sizeof(Stage), err));
    memset(task->stages, 0, pipeline->links.count * sizeof(Stage));
    pipeline->tasks[number] = task;
    pipeline->sink_ops[number] = &task->stages[sink_level(pipeline)].op;
    return true;
}

static bool stage_is_current(const Stage *stage, const OperatorState *state) {
    return stage->op.arena && stage->restarts == state->restarts;
}

// Many tasks would spend their time passing the operator's counts from cache to cache.
static Account *new_task_account(const Operator *shared, Error *err) {
    if (shared->max_tasks <= FEW_THREADS) return shared->arena->account;
    Account *account = arena_buffer(shared->arena, 1, sizeof *account, err); // In its own line.
    if (account) account_init_paying_ahead(account, shared->arena->account);
    return account;
}

// Readies a task for a round whose rows start at `level`.
static bool prepare_task(Pipeline *pipeline, uint32_t number, uint32_t level, Error *err) {
    if (!pipeline->tasks[number]) TRY(new_task(pipeline, number, err));
    pipeline->task_count = MAX(pipeline->task_count, number + 1);
    PipelineTask *task = pipeline->tasks[number];
    task->is_started = false;
    task->level = level;
    for (; level < pipeline->links.count; level = consumer_of(pipeline, level)) {
        OperatorState *state = operator_at(pipeline, level);
        if (stage_is_current(&task->stages[level], state)) continue;
        Operator *shared = &state->shared;
        Op op = {.shared = shared, .global = shared->global, .pipeline = pipeline, .task = number};
        Account *account = new_task_account(shared, err);
        TRY(account);
        TRY(op.arena = arena_child(shared->arena, account, err));
        TRY(op.scratch = arena_child(shared->arena, account, err));
        task->stages[level] = (Stage){.op = op, .restarts = state->restarts};
    }
    return true;
}

// ---- Running again

// A LIMIT may have left the stages below it in the middle of a batch.
static void forget_closed_stages(const Pipeline *pipeline, PipelineTask *task) {
    for (uint32_t level = 0; level < pipeline->closed_levels; level++) {
        Stage *stage = &task->stages[level];
        if (stage_is_current(stage, operator_at(pipeline, level))) arena_reset(stage->op.arena);
        stage->is_started = stage->has_input = false;
    }
}

static void rewind_pipeline(Pipeline *pipeline) {
    for (uint32_t i = 0; i < pipeline->task_count; i++)
        forget_closed_stages(pipeline, pipeline->tasks[i]);
    pipeline->state = PIPELINE_STREAMING;
    pipeline->task_count = pipeline->source_level = 0;
    pipeline->source_has_begun = false;
    pipeline->next_morsel = 0;
    atomic_store_explicit(&pipeline->first_morsel, 0, memory_order_relaxed);
    atomic_store_explicit(&pipeline->closed_levels, 0, memory_order_relaxed);
}

static bool restart_operator(OperatorState *state, Error *err) {
    arena_reset(state->shared.arena);
    state->restarts++;
    state->shared.is_restarted = true;
    return !state->ops->init || state->ops->init(&state->shared, err);
}

static bool restart_producers(Pipeline *pipeline, Error *err) {
    for (uint32_t level = 0; level < sink_level(pipeline); level++)
        TRY(restart_operator(operator_at(pipeline, level), err));
    rewind_pipeline(pipeline);
    return true;
}

static bool restart_loop(const Loop *loop, Error *err) {
    for (uint32_t i = 0; i < loop->operators.count; i++)
        TRY(restart_operator(loop->operators.items[i], err));
    for (uint32_t i = 0; i < loop->pipelines.count; i++)
        rewind_pipeline(loop->pipelines.items[i]);
    return true;
}

// ---- Streaming

static bool begin_source(Pipeline *pipeline, Round *out, Error *err) {
    uint32_t level = pipeline->source_level;
    OperatorState *state = operator_at(pipeline, level);
    uint64_t morsel_count = 0;
    state->shared.feeds_limit = level_feeds_limit(pipeline, level);
    TRY(source_at(pipeline, level)->begin(&state->shared, &morsel_count, err));
    charge_call(pipeline, &state->profile->usage);
    pipeline->source_has_begun = true;
    pipeline->source_morsel = pipeline->next_morsel;
    pipeline->end_morsel = pipeline->next_morsel + morsel_count;

    *out = (Round){pipeline, (uint32_t)MIN(morsel_count, state->shared.max_tasks)};
    for (uint32_t number = 0; number < out->task_count; number++)
        TRY(prepare_task(pipeline, number, level, err));
    for (; level < sink_level(pipeline) && !pipeline->is_reached[level];
         level = consumer_of(pipeline, level))
        pipeline->is_reached[level] = true;
    return true;
}

// Plans the next round for the link at the source level, if it has rows left that are wanted.
static bool plan_source(Pipeline *pipeline, Round *out, Error *err) {
    uint32_t level = pipeline->source_level;
    const Link *link = &pipeline->links.items[level];
    if (level < pipeline->closed_levels || !source_at(pipeline, level)) return true;
    if (pipeline->source_has_begun) {
        if (!link->loop) return true;
        TRY(restart_loop(link->loop, err));
        pipeline->source_has_begun = false;
    }
    for (uint32_t i = 0; i < link->prerequisites.count; i++) {
        TRY(pipeline_plan_round(link->prerequisites.items[i], pipeline->crew, out, err));
        if (out->task_count > 0) return true;
    }
    return begin_source(pipeline, out, err);
}

static void add_to_profile(const Pipeline *pipeline, uint32_t level) {
    NodeProfile *profile = operator_at(pipeline, level)->profile;
    for (uint32_t i = 0; i < pipeline->task_count; i++) {
        Stage *stage = &pipeline->tasks[i]->stages[level];
        profile->rows += stage->rows;
        usage_add(&profile->usage, &stage->usage);
        stage->rows = 0;
        stage->usage = (Usage){0};
    }
}

static bool describe_producer(const Pipeline *pipeline, uint32_t level, Error *err) {
    const OperatorState *state = operator_at(pipeline, level);
    NodeProfile *profile = state->profile;
    add_to_profile(pipeline, level);
    profile->peak_bytes = MAX(profile->peak_bytes, state->account.peak_bytes);
    profile->spilled_bytes = state->shared.spilled_bytes;
    bool is_described = profile->facts.list.count > 0;
    if (!state->ops->describe || !pipeline->is_reached[level] || is_described) return true;
    profile->facts = facts_new(pipeline->arena);
    state->ops->describe(&state->shared, &profile->facts);
    return facts_check(&profile->facts, err);
}

// The link at the source level has done its work, so its memory can serve the others.
static bool retire_producer(Pipeline *pipeline, Error *err) {
    uint32_t level = pipeline->source_level++;
    note_position(pipeline, 0);
    pipeline->source_has_begun = false;
    if (pipeline->is_profiled) TRY(describe_producer(pipeline, level, err));
    OperatorState *state = operator_at(pipeline, level);
    if (!pipeline->repeats) arena_release(state->shared.arena);
    charge_call(pipeline, &state->profile->usage);
    return true;
}

// ---- Finishing

static bool plan_phase(Pipeline *pipeline, Round *out, Error *err) {
    uint32_t level = sink_level(pipeline);
    if (pipeline->task_count == 0) { // Even a sink without input has a task.
        TRY(prepare_task(pipeline, 0, level, err));
        TRY(start_stages(pipeline, pipeline->tasks[0], level, err));
    }
    const SinkOps *sink = sink_of(pipeline);
    pipeline->state = PIPELINE_FINISHING;
    pipeline->phase = (FinishPhase){0};
    atomic_store_explicit(&pipeline->next_phase_index, 0, memory_order_relaxed);
    if (sink->finish)
        TRY(sink->finish(pipeline->sink_ops, pipeline->task_count, &pipeline->phase, err));
    charge_call(pipeline, &operator_at(pipeline, level)->profile->usage);
    if (pipeline->phase.repeats_input)
        return restart_producers(pipeline, err) &&
               pipeline_plan_round(pipeline, pipeline->crew, out, err);
    pipeline->phase.grain = MAX(pipeline->phase.grain, 1);
    uint64_t claim_count = divide_up(pipeline->phase.count, pipeline->phase.grain);
    *out = (Round){pipeline, (uint32_t)MIN(claim_count, pipeline->task_count)};
    if (out->task_count > 0) return true;

    pipeline->state = PIPELINE_ENDED;
    if (pipeline->is_profiled) add_to_profile(pipeline, level);
    for (uint32_t i = 0; i < pipeline->task_count && !pipeline->repeats; i++)
        arena_release(pipeline->sink_ops[i]->scratch);
    return true;
}

bool pipeline_plan_round(Pipeline *pipeline, Crew *crew, Round *out, Error *err) {
    *out = (Round){0};
    if (pipeline->state == PIPELINE_ENDED) return true;
    pipeline->crew = crew;
    while (pipeline->source_level < sink_level(pipeline)) {
        TRY(plan_source(pipeline, out, err));
        if (out->task_count > 0) return true;
        TRY(retire_producer(pipeline, err));
    }
    return plan_phase(pipeline, out, err);
}

bool pipeline_new(Links links, PipelineRuns runs, Arena *arena, Pipeline **out, Error *err) {
    const Operator *source = &links.items[0].state->shared;
    Pipeline *pipeline = arena_alloc(arena, sizeof *pipeline, err);
    TRY(pipeline);
    pipeline->links = links;
    pipeline->arena = arena;
    pipeline->is_profiled = source->options->profile || source->options->counts_rows;
    pipeline->repeats = runs != RUNS_ONCE;
    pipeline->state = runs == RUNS_AS_STEP ? PIPELINE_ENDED : PIPELINE_STREAMING;
    TRY(pipeline->tasks = arena_array(arena, source->max_tasks, sizeof(PipelineTask *), err));
    TRY(pipeline->sink_ops = arena_array(arena, source->max_tasks, sizeof(Op *), err));
    TRY(pipeline->is_reached = arena_array(arena, links.count, sizeof(bool), err));
    *out = pipeline;
    return arena_lock_init(arena, &pipeline->lock, err);
}

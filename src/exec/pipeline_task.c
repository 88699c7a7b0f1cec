// What a task does in a pipeline's round: it claims morsels and carries their batches to the sink.
#include "exec/pipeline_state.h"

bool op_is_first(const Op *op) {
    Pipeline *pipeline = op->pipeline;
    if (pipeline->first_morsel == op->morsel) return true;
    // Announce first and look again, so that a change in between still wakes the task.
    pipeline->tasks[op->task]->waits_for_turn = true;
    return pipeline->first_morsel == op->morsel;
}

bool level_feeds_limit(const Pipeline *pipeline, uint32_t level) {
    for (; level < sink_level(pipeline); level = consumer_of(pipeline, level)) {
        const PlanNode *node = operator_at(pipeline, level)->shared.node;
        if (node->kind == PLAN_LIMIT && node->limit.limit != NO_LIMIT) return true;
    }
    return false;
}

bool op_feeds_limit(const Op *op) {
    uint32_t level = 0;
    while (&operator_at(op->pipeline, level)->shared != op->shared)
        level++;
    return level_feeds_limit(op->pipeline, level);
}

void op_wake_all(const Op *op) {
    crew_wake_all(op->pipeline->crew);
}

bool op_check_cancelled(const Op *op, Error *err) {
    return crew_check(op->pipeline->crew, err);
}

// Called with the lock held, after a task has left a morsel.
static void advance_first_morsel(Pipeline *pipeline) {
    uint64_t first = pipeline->next_morsel;
    for (uint32_t i = 0; i < pipeline->task_count; i++)
        first = MIN(first, pipeline->tasks[i]->morsel);
    // The sink hears first, so that a task which sees the change finds the sink ready for it.
    const SinkOps *sink = sink_of(pipeline);
    if (sink->advance) sink->advance(pipeline->sink_ops[0]->shared, first);
    pipeline->first_morsel = first;
    note_position(pipeline, (double)(first - pipeline->source_morsel) /
                                (double)(pipeline->end_morsel - pipeline->source_morsel));

    for (uint32_t i = 0; i < pipeline->task_count; i++) {
        PipelineTask *task = pipeline->tasks[i];
        if (task->morsel == first && atomic_exchange(&task->waits_for_turn, false))
            crew_wake(pipeline->crew, i);
    }
}

// Ends the task's morsel, and gives it the next one if there is one and it is wanted.
static void claim_morsel(Pipeline *pipeline, PipelineTask *task) {
    pthread_mutex_lock(&pipeline->lock);
    bool was_first = task->morsel == pipeline->first_morsel;
    bool more = pipeline->next_morsel < pipeline->end_morsel &&
                pipeline->closed_levels <= pipeline->source_level;
    task->morsel = more ? pipeline->next_morsel++ : NO_MORSEL;
    if (was_first) advance_first_morsel(pipeline);
    pthread_mutex_unlock(&pipeline->lock);

    for (uint32_t level = pipeline->source_level; level < pipeline->links.count;
         level = consumer_of(pipeline, level))
        task->stages[level].op.morsel = task->morsel;
    task->level = pipeline->source_level;
    task->stages[task->level].has_input = false;
    task->stages[task->level].op.morsel -= pipeline->source_morsel;
}

static void close_levels(Pipeline *pipeline, uint32_t count) {
    pthread_mutex_lock(&pipeline->lock);
    pipeline->closed_levels = MAX(pipeline->closed_levels, count);
    pthread_mutex_unlock(&pipeline->lock);
    crew_wake_all(pipeline->crew);
}

static bool call_operator(const Pipeline *pipeline, Stage *stage, uint32_t level, Batch *out,
                          Step *step, Error *err) {
    const OperatorOps *ops = operator_at(pipeline, level)->ops;
    Op *op = &stage->op;
    arena_reset(op->scratch);
    if (level == sink_level(pipeline)) return ops->sink->consume(op, &stage->input, step, err);
    if (level > pipeline->source_level)
        return ops->transform->apply(op, &stage->input, out, step, err);
    const SourceOps *source = source_at(pipeline, level);
    if (!stage->has_input && source->open_morsel) TRY(source->open_morsel(op, err));
    return source->next(op, out, step, err);
}

// Calls the stage whose turn it is. Its output goes down the chain before it is called again, so
// each stage holds one batch at most.
static bool run_stage(Pipeline *pipeline, PipelineTask *task, bool *blocked, Error *err) {
    Stage *stage = &task->stages[task->level];
    Batch out = {0};
    Step step = STEP_NEEDS_INPUT;
    TRY(call_operator(pipeline, stage, task->level, &out, &step, err));
    charge_call(pipeline, &stage->usage);
    stage->rows += out.row_count;

    *blocked = step == STEP_BLOCKED;
    stage->has_input = step == STEP_HAS_MORE || step == STEP_BLOCKED;
    if (step == STEP_DONE) close_levels(pipeline, task->level + 1);
    if (out.row_count > 0) {
        uint32_t consumer = consumer_of(pipeline, task->level);
        task->stages[consumer].input = out;
        task->stages[consumer].producer = task->level;
        task->level = consumer;
        return true;
    }
    while (task->level > pipeline->source_level && !task->stages[task->level].has_input)
        task->level = task->stages[task->level].producer;
    return true;
}

bool start_stages(const Pipeline *pipeline, PipelineTask *task, uint32_t level, Error *err) {
    task->is_started = true;
    for (; level < pipeline->links.count; level = consumer_of(pipeline, level)) {
        Stage *stage = &task->stages[level];
        if (stage->is_started) continue;
        stage->is_started = true;
        const OperatorOps *ops = operator_at(pipeline, level)->ops;
        OpInit *init;
        if (pipeline->links.items[level].is_source)
            init = ops->source->init_local;
        else if (level < sink_level(pipeline))
            init = ops->transform->init_local;
        else
            init = ops->sink->init_local;
        if (init) TRY(init(&stage->op, err));
        charge_call(pipeline, &stage->usage);
    }
    return true;
}

static bool end_morsel(const Pipeline *pipeline, PipelineTask *task, Error *err) {
    const SinkOps *sink = sink_of(pipeline);
    if (!sink->end_morsel || task->morsel == NO_MORSEL) return true;
    return sink->end_morsel(&task->stages[sink_level(pipeline)].op, err);
}

static bool stream(Pipeline *pipeline, uint32_t number, TaskStep *step, Error *err) {
    PipelineTask *task = pipeline->tasks[number];
    if (!task->is_started) TRY(start_stages(pipeline, task, pipeline->source_level, err));
    bool blocked = false;
    do {
        bool between_morsels =
            task->level <= pipeline->source_level && !task->stages[task->level].has_input;
        if (between_morsels || task->level < pipeline->closed_levels) {
            TRY(end_morsel(pipeline, task, err));
            claim_morsel(pipeline, task);
            if (task->morsel == NO_MORSEL) return true;
        }
        TRY(run_stage(pipeline, task, &blocked, err));
    } while (!blocked && !crew_should_pause(pipeline->crew, number));
    *step = blocked ? TASK_PARK : TASK_YIELD;
    return true;
}

static bool run_phase(Pipeline *pipeline, uint32_t number, TaskStep *step, Error *err) {
    Stage *sink = &pipeline->tasks[number]->stages[sink_level(pipeline)];
    const FinishPhase phase = pipeline->phase;
    do {
        uint64_t first = atomic_fetch_add(&pipeline->next_phase_index, phase.grain);
        if (first >= phase.count) return true;
        for (uint64_t index = first; index < MIN(first + phase.grain, phase.count); index++) {
            arena_reset(sink->op.scratch);
            TRY(phase.run(&sink->op, index, err));
        }
        charge_call(pipeline, &sink->usage);
    } while (!crew_should_pause(pipeline->crew, number));
    *step = TASK_YIELD;
    return true;
}

bool pipeline_work(Pipeline *pipeline, uint32_t task, TaskStep *step, Error *err) {
    *step = TASK_END;
    if (pipeline->state == PIPELINE_STREAMING) return stream(pipeline, task, step, err);
    return run_phase(pipeline, task, step, err);
}

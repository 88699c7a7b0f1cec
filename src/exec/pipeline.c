#include "exec/pipeline.h"

#include <pthread.h>

#include "base/counters.h"

#define NO_MORSEL UINT64_MAX

// One operator in one task.
typedef struct Stage {
    Op op;
    Batch input;
    bool has_input; // The operator is to be called with `input`, for the first time or again.
    uint64_t rows, busy_ns;
} Stage;

typedef struct PipelineTask {
    Stage *stages;
    uint32_t level; // The stage to call next.
    bool started;
    uint64_t morsel;            // NO_MORSEL if none. Changes under the pipeline's lock.
    atomic_bool waits_for_turn; // It has seen that its morsel is not the first.
} PipelineTask;

typedef enum PipelineState { PIPELINE_NEW, PIPELINE_STREAMING, PIPELINE_FINISHING } PipelineState;

struct Pipeline {
    OperatorChain chain;
    Arena *arena;
    Crew *crew;
    bool timed;
    PipelineState state;
    PipelineTask **tasks;
    Op **sink_ops;
    uint32_t task_count;

    // Rows start at this stage: the source, and later each transform that drains. Their morsels
    // are numbered on, from `source_morsel`, so that the order holds throughout.
    uint32_t source_level;
    uint64_t source_morsel;

    pthread_mutex_t lock;
    uint64_t end_morsel, next_morsel;
    _Atomic uint64_t first_morsel; // The lowest that has not ended.
    atomic_uint closed_levels;     // Stages below this one are called no more.

    FinishPhase phase;
    _Atomic uint64_t next_phase_index;
};

static uint32_t sink_level(const Pipeline *pipeline) {
    return pipeline->chain.count - 1;
}

static const SinkOps *sink_of(const Pipeline *pipeline) {
    return pipeline->chain.items[sink_level(pipeline)]->ops->sink;
}

static const SourceOps *source_at(const Pipeline *pipeline, uint32_t level) {
    const OperatorOps *ops = pipeline->chain.items[level]->ops;
    return level == 0 ? ops->source : ops->transform->drain;
}

static uint64_t start_timer(const Pipeline *pipeline) {
    return pipeline->timed ? clock_now_ns() : 0;
}

static uint64_t read_timer(const Pipeline *pipeline, uint64_t start_ns) {
    return start_timer(pipeline) - start_ns;
}

bool op_is_first(const Op *op) {
    Pipeline *pipeline = op->pipeline;
    if (pipeline->first_morsel == op->morsel) return true;
    // Announce first and look again, so that a change in between still wakes the task.
    pipeline->tasks[op->task]->waits_for_turn = true;
    return pipeline->first_morsel == op->morsel;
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

    for (uint32_t level = 0; level < pipeline->chain.count; level++)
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
    const OperatorOps *ops = pipeline->chain.items[level]->ops;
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
    uint64_t start_ns = start_timer(pipeline);
    TRY(call_operator(pipeline, stage, task->level, &out, &step, err));
    stage->busy_ns += read_timer(pipeline, start_ns);
    stage->rows += out.row_count;

    *blocked = step == STEP_BLOCKED;
    stage->has_input = step == STEP_HAS_MORE || step == STEP_BLOCKED;
    if (step == STEP_DONE) close_levels(pipeline, task->level + 1);
    if (out.row_count > 0) {
        task->stages[++task->level].input = out;
        return true;
    }
    while (task->level > pipeline->source_level && !task->stages[task->level].has_input)
        task->level--;
    return true;
}

static bool start_task(const Pipeline *pipeline, PipelineTask *task, Error *err) {
    task->started = true;
    for (uint32_t level = 0; level < pipeline->chain.count; level++) {
        const OperatorOps *ops = pipeline->chain.items[level]->ops;
        OpInit *init;
        if (level == 0)
            init = ops->source->init_local;
        else if (level < sink_level(pipeline))
            init = ops->transform->init_local;
        else
            init = ops->sink->init_local;
        if (init) TRY(init(&task->stages[level].op, err));
    }
    return true;
}

static bool stream(Pipeline *pipeline, uint32_t number, TaskStep *step, Error *err) {
    PipelineTask *task = pipeline->tasks[number];
    if (!task->started) TRY(start_task(pipeline, task, err));
    bool blocked = false;
    do {
        bool between_morsels =
            task->level <= pipeline->source_level && !task->stages[task->level].has_input;
        if (between_morsels || task->level < pipeline->closed_levels) {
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
    do {
        uint64_t index = pipeline->next_phase_index++;
        if (index >= pipeline->phase.count) return true;
        uint64_t start_ns = start_timer(pipeline);
        arena_reset(sink->op.scratch);
        TRY(pipeline->phase.run(&sink->op, index, err));
        sink->busy_ns += read_timer(pipeline, start_ns);
    } while (!crew_should_pause(pipeline->crew, number));
    *step = TASK_YIELD;
    return true;
}

bool pipeline_work(Pipeline *pipeline, uint32_t task, TaskStep *step, Error *err) {
    *step = TASK_END;
    if (pipeline->state == PIPELINE_STREAMING) return stream(pipeline, task, step, err);
    return run_phase(pipeline, task, step, err);
}

static bool new_task(Pipeline *pipeline, uint32_t number, Error *err) {
    // Buffers are a cache line apart, so tasks do not share one.
    PipelineTask *task = arena_buffer(pipeline->arena, 1, sizeof *task, err);
    TRY(task);
    *task = (PipelineTask){.morsel = NO_MORSEL};
    TRY(task->stages = arena_buffer(pipeline->arena, pipeline->chain.count, sizeof(Stage), err));
    for (uint32_t level = 0; level < pipeline->chain.count; level++) {
        Operator *shared = &pipeline->chain.items[level]->shared;
        Op op = {.shared = shared, .global = shared->global, .pipeline = pipeline, .task = number};
        TRY(op.arena = arena_child(shared->arena, NULL, err));
        TRY(op.scratch = arena_child(shared->arena, NULL, err));
        task->stages[level] = (Stage){.op = op};
    }
    pipeline->tasks[number] = task;
    pipeline->sink_ops[number] = &task->stages[sink_level(pipeline)].op;
    return true;
}

static bool begin_source(Pipeline *pipeline, uint32_t level, uint64_t *morsel_count, Error *err) {
    OperatorState *state = pipeline->chain.items[level];
    uint64_t start_ns = start_timer(pipeline);
    TRY(source_at(pipeline, level)->begin(&state->shared, morsel_count, err));
    state->profile->busy_ns += read_timer(pipeline, start_ns);
    pipeline->source_level = level;
    pipeline->source_morsel = pipeline->next_morsel;
    pipeline->end_morsel = pipeline->next_morsel + *morsel_count;
    return true;
}

// Starts the next transform that has rows left to give, if there is one and they are wanted.
static bool begin_draining(Pipeline *pipeline, uint32_t *task_count, Error *err) {
    uint64_t morsel_count = 0;
    uint32_t level = MAX(pipeline->source_level + 1, pipeline->closed_levels);
    for (; level < sink_level(pipeline) && morsel_count == 0; level++)
        if (source_at(pipeline, level)) TRY(begin_source(pipeline, level, &morsel_count, err));
    *task_count = (uint32_t)MIN(morsel_count, pipeline->task_count);
    return true;
}

static bool begin_streaming(Pipeline *pipeline, Error *err) {
    uint64_t morsel_count;
    TRY(begin_source(pipeline, 0, &morsel_count, err));
    uint32_t count = pipeline->chain.items[0]->shared.max_tasks;
    bool drains = false;
    for (uint32_t level = 1; level < sink_level(pipeline); level++)
        drains |= source_at(pipeline, level) != NULL;
    if (!drains) count = (uint32_t)MIN(MAX(morsel_count, 1), count);
    TRY(pipeline->tasks = arena_array(pipeline->arena, count, sizeof(PipelineTask *), err));
    TRY(pipeline->sink_ops = arena_array(pipeline->arena, count, sizeof(Op *), err));
    for (uint32_t number = 0; number < count; number++)
        TRY(new_task(pipeline, number, err));
    pipeline->task_count = count;
    return true;
}

static void add_to_profile(const Pipeline *pipeline, uint32_t level) {
    NodeProfile *profile = pipeline->chain.items[level]->profile;
    for (uint32_t i = 0; i < pipeline->task_count; i++) {
        profile->rows += pipeline->tasks[i]->stages[level].rows;
        profile->busy_ns += pipeline->tasks[i]->stages[level].busy_ns;
    }
}

// The source and the transforms have done their work, so their memory can serve the sink.
static bool retire_producers(const Pipeline *pipeline, Error *err) {
    for (uint32_t level = 0; level < sink_level(pipeline); level++) {
        OperatorState *state = pipeline->chain.items[level];
        add_to_profile(pipeline, level);
        state->profile->peak_bytes = state->account.peak_bytes;
        if (pipeline->timed && state->ops->describe) {
            Buffer detail = buffer_new(pipeline->arena);
            state->ops->describe(&state->shared, &detail);
            if (detail.length > 0) TRY(state->profile->detail = buffer_text(&detail, err));
        }
        arena_release(state->shared.arena);
    }
    return true;
}

static bool plan_phase(Pipeline *pipeline, uint32_t *task_count, Error *err) {
    const SinkOps *sink = sink_of(pipeline);
    pipeline->phase = (FinishPhase){0};
    pipeline->next_phase_index = 0;
    uint64_t start_ns = start_timer(pipeline);
    if (sink->finish)
        TRY(sink->finish(pipeline->sink_ops, pipeline->task_count, &pipeline->phase, err));
    pipeline->chain.items[sink_level(pipeline)]->profile->busy_ns += read_timer(pipeline, start_ns);

    *task_count = (uint32_t)MIN(pipeline->phase.count, pipeline->task_count);
    if (*task_count > 0) return true;
    add_to_profile(pipeline, sink_level(pipeline));
    for (uint32_t i = 0; i < pipeline->task_count; i++)
        arena_release(pipeline->sink_ops[i]->scratch);
    return true;
}

bool pipeline_plan_round(Pipeline *pipeline, Crew *crew, uint32_t *task_count, Error *err) {
    if (pipeline->state == PIPELINE_NEW) {
        pipeline->crew = crew;
        pipeline->state = PIPELINE_STREAMING;
        TRY(begin_streaming(pipeline, err));
        *task_count = pipeline->task_count;
        return true;
    }
    if (pipeline->state == PIPELINE_STREAMING) {
        TRY(begin_draining(pipeline, task_count, err));
        if (*task_count > 0) return true;
        TRY(retire_producers(pipeline, err));
    }
    pipeline->state = PIPELINE_FINISHING;
    return plan_phase(pipeline, task_count, err);
}

static void destroy_lock(void *lock) {
    pthread_mutex_destroy(lock);
}

bool pipeline_new(OperatorChain chain, Arena *arena, Pipeline **out, Error *err) {
    Pipeline *pipeline = arena_alloc(arena, sizeof *pipeline, err);
    TRY(pipeline);
    pipeline->chain = chain;
    pipeline->arena = arena;
    pipeline->timed = chain.items[0]->shared.options->profile;
    pthread_mutex_init(&pipeline->lock, NULL);
    *out = pipeline;
    return arena_defer(arena, destroy_lock, &pipeline->lock, err);
}

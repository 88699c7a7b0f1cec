#include "exec/query.h"

#include "base/clock.h"
#include "base/hardware_events.h"
#include "exec/compile.h"
#include "exec/profiler.h"
#include "exec/progress.h"
#include "exec/result.h"
#include "exec/target_sink.h"
#include "table/columnar/visits.h"

struct Query {
    QueryOptions options;
    Account account;
    Crew *crew;
    Pipeline *last_pipeline;
    Round round;
    bool round_is_ahead; // It has been planned, but the crew has not started it.
    ResultQueue *results;
    OperatorState result_sink;

    QueryProfile profile;
    Profiler *profiler; // NULL unless the options ask for a profile.
    uint64_t start_ns;
};

static bool plan_round(void *context, uint32_t *task_count, Error *err) {
    Query *query = context;
    if (!query->round_is_ahead) {
        TRY(profiler_begin_turn(query->profiler, err));
        bool ok = pipeline_plan_round(query->last_pipeline, query->crew, &query->round, err);
        profiler_end_turn(query->profiler);
        TRY(ok);
    }
    query->round_is_ahead = false;
    *task_count = query->round.task_count;
    profiler_begin_round(query->profiler, *task_count);
    return true;
}

// A lone task goes on to the next round by itself. A recursion can have millions of tiny ones.
static bool run_rounds(Query *query, uint32_t task, TaskStep *step, Error *err) {
    Round *round = &query->round;
    do {
        TRY(pipeline_work(round->pipeline, task, step, err));
        if (*step != TASK_END || round->task_count > 1) return true;
        TRY(pipeline_plan_round(query->last_pipeline, query->crew, round, err));
        query->round_is_ahead = round->task_count != 1;
        if (query->round_is_ahead) return true;
    } while (!crew_should_pause(query->crew, task));
    *step = TASK_YIELD;
    return true;
}

static bool work(void *context, uint32_t task, TaskStep *step, Error *err) {
    Query *query = context;
    TRY(profiler_begin_turn(query->profiler, err));
    bool ok = run_rounds(query, task, step, err);
    profiler_end_turn(query->profiler);
    if (*step == TASK_END) profiler_end_task(query->profiler);
    return ok;
}

static void ended(void *context, const Error *failure) {
    Query *query = context;
    query->profile.elapsed_ns = clock_now_ns() - query->start_ns;
    query->profile.peak_bytes = query->account.peak_bytes;
    query->profile.sink.peak_bytes = query->result_sink.account.peak_bytes;
    if (query->profiler) profiler_finish(query->profiler, &query->profile);
    result_queue_end(query->results, failure);
}

static const CrewOps crew_ops = {.plan_round = plan_round, .work = work, .ended = ended};

static bool build_pipelines(Query *query, const Plan *plan, Arena *arena, Error *err) {
    TRY(result_queue_new(query->options.packing, query->profile.workers, arena, &query->results,
                         err));
    OperatorState *sink = &query->result_sink;
    sink->ops = &result_operator;
    sink->profile = &query->profile.sink;
    sink->shared = (Operator){.global = query->results, .arena = arena};
    if (query->options.target) {
        sink->ops = &target_operator;
        account_init(&sink->account, arena->account->pool, arena->account);
        TRY(sink->shared.arena = arena_child(arena, &sink->account, err));
        TRY(target_sink_new(query->options.target, query->profile.workers, sink->shared.arena,
                            &sink->shared.global, err));
    }

    CompileRequest request = {.plan = plan,
                              .options = &query->options,
                              .max_tasks = query->profile.workers,
                              .result_sink = sink};
    TRY(request.profiles = arena_array(arena, plan->node_count, sizeof(NodeProfile), err));
    query->profile.nodes = request.profiles;
    return compile_plan(&request, arena, &query->last_pipeline, err);
}

bool query_start(const Plan *plan, const QueryOptions *options, Arena *arena, Query **out,
                 Error *err) {
    Query *query = arena_alloc(arena, sizeof *query, err);
    TRY(query);
    query->options = *options;
    query->options.visitor = visits_new_number();
    query->profile.workers = MIN(options->max_workers, scheduler_worker_count(options->scheduler));
    account_init(&query->account, arena->account->pool, arena->account);
    if (options->profile) TRY(profiler_new(hardware_events(), arena, &query->profiler, err));
    query->start_ns = clock_now_ns();

    // The workers get an arena of their own, since the caller goes on using `arena`.
    Arena *work_arena = arena_child(arena, &query->account, err);
    TRY(work_arena && profiler_begin_turn(query->profiler, err));
    bool is_built = build_pipelines(query, plan, work_arena, err);
    profiler_end_turn(query->profiler);
    TRY(is_built);
    // Made last, so that it is stopped before anything that it uses is released.
    TRY(crew_new(options->scheduler, query->profile.workers, options->cancelled, arena,
                 &query->crew, err));
    (options->starts_on_caller ? crew_start_here : crew_start)(query->crew, &crew_ops, query);
    *out = query;
    return true;
}

bool query_next(Query *query, uint32_t wait_ms, Batch *out, QueryStep *step, Error *err) {
    const atomic_bool *cancelled = query->options.cancelled;
    if (cancelled && *cancelled) TRY(crew_check(query->crew, err));
    return result_queue_take(query->results, query->crew, wait_ms, out, step, err);
}

const QueryProfile *query_profile(const Query *query) {
    return &query->profile;
}

double query_progress(const Query *query) {
    return pipeline_progress(query->last_pipeline);
}

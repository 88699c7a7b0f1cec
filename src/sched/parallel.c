#include "sched/parallel.h"

#include <pthread.h>

#include "base/cancel_watch.h"
#include "base/clock.h"
#include "sched/crew.h"

enum { REPORT_INTERVAL_MS = 50 };

static CancelWatch watch_of(const Workers *workers) {
    return (CancelWatch){.cancelled = workers->cancelled, .deadline_ns = workers->deadline_ns};
}

bool workers_check(const Workers *workers, Error *err) {
    return cancel_watch_check(watch_of(workers), err);
}

Workers workers_for_part(const Workers *workers, uint64_t first, uint64_t end, uint64_t total) {
    Workers part = *workers;
    double unit = (part.onlooker.share > 0 ? part.onlooker.share : 1) / (double)MAX(total, 1);
    part.onlooker.start += unit * (double)MIN(first, total);
    part.onlooker.share = unit * (double)MAX(MIN(end, total) - MIN(first, total), 1);
    return part;
}

typedef struct Loop {
    const Workers *workers;
    ParallelStep *step;
    void *context;
    uint64_t count;
    uint32_t member_count; // Of the round that is still to come.
    Crew *crew;
    atomic_uint_fast64_t next;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool has_ended, has_failed;
    uint64_t failed_index;
    Error *err;
} Loop;

static void note_failure(Loop *loop, uint64_t index, const Error *failure) {
    atomic_store(&loop->next, loop->count);
    pthread_mutex_lock(&loop->lock);
    if (!loop->has_failed || index < loop->failed_index) {
        loop->has_failed = true;
        loop->failed_index = index;
        *loop->err = *failure;
    }
    pthread_mutex_unlock(&loop->lock);
}

static bool plan_round(void *context, uint32_t *member_count, Error *err) {
    UNUSED(err);
    Loop *loop = context;
    *member_count = loop->member_count;
    loop->member_count = 0;
    return true;
}

// A step may wait for a network, and only the watch tells that wait of the deadline.
static bool run_step(const Loop *loop, uint32_t member, uint64_t index, Error *err) {
    TRY(workers_check(loop->workers, err));
    CancelWatch outer = cancel_watch_begin(watch_of(loop->workers));
    return cancel_watch_end(outer, loop->step(loop->context, member, index, err), err);
}

static bool work(void *context, uint32_t member, TaskStep *step, Error *err) {
    Loop *loop = context;
    *step = TASK_END;
    for (uint64_t index; (index = atomic_fetch_add(&loop->next, 1)) < loop->count;) {
        if (!run_step(loop, member, index, err)) note_failure(loop, index, err);
        if (!crew_should_pause(loop->crew, member)) continue;
        *step = TASK_YIELD;
        break;
    }
    return true;
}

static void ended(void *context, const Error *failure) {
    Loop *loop = context;
    if (failure) note_failure(loop, loop->count, failure);
    pthread_mutex_lock(&loop->lock);
    loop->has_ended = true;
    pthread_cond_signal(&loop->changed);
    pthread_mutex_unlock(&loop->lock);
}

// Without a scheduler, the caller may itself be a worker.
static bool is_watched(const Workers *workers) {
    return workers->scheduler && workers->onlooker.hear && workers->onlooker.share > 0;
}

static bool report(const Loop *loop, uint64_t begun, Error *err) {
    Onlooker onlooker = loop->workers->onlooker;
    double done = (double)MIN(begun, loop->count) / (double)loop->count;
    return !is_watched(loop->workers) ||
           onlooker.hear(onlooker.context, onlooker.start + onlooker.share * done, err);
}

static bool has_ended_in_time(Loop *loop) {
    struct timespec until = clock_after_ms(REPORT_INTERVAL_MS);
    pthread_mutex_lock(&loop->lock);
    while (!loop->has_ended)
        if (pthread_cond_clockwait(&loop->changed, &loop->lock, CLOCK_MONOTONIC, &until) != 0)
            break;
    bool has_ended = loop->has_ended;
    pthread_mutex_unlock(&loop->lock);
    return has_ended;
}

static void await_end(Loop *loop) {
    do {
        Error failure;
        if (!report(loop, loop->next, &failure)) note_failure(loop, loop->count, &failure);
    } while (!has_ended_in_time(loop));
}

static bool run_here(const Workers *workers, const Loop *loop) {
    for (uint64_t index = 0; index < loop->count; index++) {
        TRY(workers_check(workers, loop->err) && report(loop, index, loop->err));
        TRY(loop->step(loop->context, 0, index, loop->err));
    }
    return true;
}

bool parallel_for(const Workers *workers, uint64_t count, ParallelStep *step, void *context,
                  Arena *arena, Error *err) {
    static const CrewOps ops = {.plan_round = plan_round, .work = work, .ended = ended};
    static const atomic_bool never;
    Loop loop = {.workers = workers,
                 .step = step,
                 .context = context,
                 .count = count,
                 .member_count = (uint32_t)MIN(workers->count, count),
                 .lock = PTHREAD_MUTEX_INITIALIZER,
                 .changed = PTHREAD_COND_INITIALIZER,
                 .err = err};
    if (!workers->scheduler || loop.member_count <= 1) return run_here(workers, &loop);

    Arena *own = arena_child(arena, NULL, err);
    TRY(own && crew_new(workers->scheduler, loop.member_count,
                        workers->cancelled ? workers->cancelled : &never, own, &loop.crew, err));
    crew_start(loop.crew, &ops, &loop);
    await_end(&loop);
    arena_release(own); // Waits until the crew has let go of `loop`.
    return !loop.has_failed;
}

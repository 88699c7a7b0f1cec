#include "sched/crew.h"

#include <pthread.h>

#include "base/cancel_watch.h"
#include "base/clock.h"

// Long enough to win back the cache that another query's turn has cooled, short enough that nobody
// notices waiting for it.
enum { TURN_NS = 2 * 1000 * 1000 };

// The caller sees to no timeout while it works, and takes a core that the scheduler does not count.
enum { CALLER_TURN_NS = 500 * 1000 };

struct Crew {
    TaskGroup group; // First, so that a member's task leads to its crew.
    Scheduler *scheduler;
    const CrewOps *ops;
    void *context;
    const atomic_bool *cancelled;
    atomic_bool stopping;
    Task *members;
    uint32_t max_members;
    bool in_round; // False until the first round has been planned.
    atomic_uint running_count;
    uint64_t caller_turn_end_ns; // 0 once the workers have taken over.

    pthread_mutex_t lock;
    pthread_cond_t became_idle;
    bool busy, failed;
    Error failure;
};

static bool is_stopping(const Crew *crew) {
    return crew->stopping || cancel_is_requested(crew->cancelled);
}

bool crew_check(const Crew *crew, Error *err) {
    return !is_stopping(crew) || cancel_fail(err);
}

bool crew_should_pause(Crew *crew, uint32_t member) {
    if (is_stopping(crew)) return true;
    if (crew->caller_turn_end_ns > 0) return clock_now_ns() > crew->caller_turn_end_ns;
    return scheduler_has_waiting(crew->scheduler) &&
           clock_now_ns() - crew->members[member].turn_start_ns > TURN_NS;
}

void crew_wake(Crew *crew, uint32_t member) {
    scheduler_wake(crew->scheduler, &crew->members[member], 1);
}

void crew_wake_all(Crew *crew) {
    scheduler_wake(crew->scheduler, crew->members, crew->max_members);
}

static void fail(Crew *crew, const Error *err) {
    pthread_mutex_lock(&crew->lock);
    if (!crew->failed) crew->failure = *err;
    crew->failed = true;
    pthread_mutex_unlock(&crew->lock);
    crew->stopping = true;
    crew_wake_all(crew);
}

static TaskStep run_member(Task *task) {
    Crew *crew = (Crew *)task->group;
    uint32_t member = (uint32_t)(task - crew->members);
    if (!crew->in_round) return TASK_END;
    Error err;
    TaskStep step = TASK_END;
    CancelWatch outer = cancel_watch_begin(
        (CancelWatch){.cancelled = crew->cancelled, .stopping = &crew->stopping});
    bool ok = crew_check(crew, &err) && crew->ops->work(crew->context, member, &step, &err);
    if (cancel_watch_end(outer, ok, &err)) return step;
    fail(crew, &err);
    return TASK_END;
}

static void end_work(Crew *crew) {
    crew->ops->ended(crew->context, crew->failed ? &crew->failure : NULL);
    pthread_mutex_lock(&crew->lock);
    crew->busy = false;
    pthread_cond_broadcast(&crew->became_idle);
    pthread_mutex_unlock(&crew->lock);
}

// Gives the number of its members. Without any, the work has ended and the crew may be gone.
static uint32_t plan_next_round(Crew *crew) {
    Error err;
    uint32_t count = 0;
    if (!crew_check(crew, &err) || !crew->ops->plan_round(crew->context, &count, &err))
        fail(crew, &err);
    if (crew->failed || count == 0) {
        end_work(crew);
        return 0;
    }
    assert(count <= crew->max_members);
    crew->in_round = true;
    crew->running_count = count;
    return count;
}

static void member_ended(Task *task) {
    Crew *crew = (Crew *)task->group;
    if (atomic_fetch_sub(&crew->running_count, 1) > 1) return;
    uint32_t count = plan_next_round(crew);
    if (count > 0) scheduler_submit_successors(crew->scheduler, crew->members, count);
}

void crew_start(Crew *crew, const CrewOps *ops, void *context) {
    crew->ops = ops;
    crew->context = context;
    crew->busy = true;
    // An empty round, so that the first real one is planned on a worker like the rest.
    crew->running_count = 1;
    scheduler_submit(crew->scheduler, crew->members, 1);
}

void crew_start_here(Crew *crew, const CrewOps *ops, void *context) {
    crew->ops = ops;
    crew->context = context;
    crew->busy = true;
    crew->caller_turn_end_ns = clock_now_ns() + CALLER_TURN_NS;
    uint32_t count = plan_next_round(crew);
    while (count == 1 && run_member(crew->members) == TASK_END)
        count = plan_next_round(crew);
    crew->caller_turn_end_ns = 0;
    if (count > 0) scheduler_submit(crew->scheduler, crew->members, count);
}

static void stop_and_wait(void *context) {
    Crew *crew = context;
    crew->stopping = true;
    crew_wake_all(crew);
    pthread_mutex_lock(&crew->lock);
    while (crew->busy)
        pthread_cond_wait(&crew->became_idle, &crew->lock);
    pthread_mutex_unlock(&crew->lock);
    pthread_cond_destroy(&crew->became_idle);
    pthread_mutex_destroy(&crew->lock);
}

bool crew_new(Scheduler *scheduler, uint32_t max_members, const atomic_bool *cancelled,
              Arena *arena, Crew **out, Error *err) {
    Crew *crew = arena_alloc(arena, sizeof *crew, err);
    TRY(crew);
    *crew = (Crew){.scheduler = scheduler, .cancelled = cancelled, .max_members = max_members};
    TRY(crew->members = arena_array(arena, max_members, sizeof *crew->members, err));
    for (uint32_t i = 0; i < max_members; i++)
        crew->members[i] = (Task){.group = &crew->group, .run = run_member, .ended = member_ended};
    pthread_mutex_init(&crew->lock, NULL);
    pthread_cond_init(&crew->became_idle, NULL);
    *out = crew;
    return arena_defer(arena, stop_and_wait, crew, err);
}

#include "sched/scheduler.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#include "base/c_locale.h"
#include "base/clock.h"
#include "base/short_lock.h"
#include "base/thread.h"
#include "sched/run_queue.h"

// Two turns. If no worker has come for a task in this long, all are in steps that do not yield.
enum { STUCK_NS = 4 * 1000 * 1000 };

// Threads beyond the workers, for those that have stepped aside.
enum { MAX_EXTRA_THREADS = 256 };

// Waking a thread takes its waker microseconds, so those that have been woken wake the rest.
enum { MAX_WAKE_UPS = 8 };

struct Scheduler {
    pthread_mutex_t lock;
    pthread_cond_t work_arrived, stand_in_wanted;
    RunQueue queue;
    atomic_uint waiting_count;
    uint32_t unclaimed_count; // Of the waiting tasks, those for which no worker has been woken.
    uint32_t worker_count, started_count, idle_count, busy_count, aside_count;
    uint64_t last_turn_ns; // When a worker last began one.
    bool stopping, has_stand_in;
    pthread_t stand_in;
    pthread_t threads[];
};

static _Thread_local Scheduler *employer;

static uint32_t free_places(const Scheduler *scheduler) {
    return scheduler->worker_count - MIN(scheduler->busy_count, scheduler->worker_count);
}

static bool is_short_of_workers(const Scheduler *scheduler) {
    return scheduler->waiting_count > MIN(scheduler->idle_count, free_places(scheduler));
}

static void enqueue(Scheduler *scheduler, Task *task) {
    task->parked = false;
    task->woken = false;
    run_queue_push(&scheduler->queue, task);
    scheduler->waiting_count++;
}

// Wakes workers only after unlocking, or they would wake only to wait for the lock.
static void unlock_and_wake(Scheduler *scheduler) {
    uint32_t unclaimed_count = MIN(scheduler->unclaimed_count, scheduler->waiting_count);
    uint32_t count = MIN(unclaimed_count, MAX_WAKE_UPS);
    scheduler->unclaimed_count = unclaimed_count - count;
    pthread_mutex_unlock(&scheduler->lock);
    while (count-- > 0)
        pthread_cond_signal(&scheduler->work_arrived);
}

// Called with the lock held, which it lets go of meanwhile.
static void run_turn(Scheduler *scheduler, Task *task, uint64_t now_ns) {
    scheduler->waiting_count--;
    task->turn_start_ns = now_ns;
    unlock_and_wake(scheduler);
    TaskStep step = task->run(task);
    uint64_t turn_ns = clock_now_ns() - now_ns;
    pthread_mutex_lock(&scheduler->lock);
    run_queue_charge(&scheduler->queue, task->group, turn_ns);
    if (step == TASK_END) {
        pthread_mutex_unlock(&scheduler->lock);
        task->ended(task);
        pthread_mutex_lock(&scheduler->lock);
    } else if (step == TASK_PARK && !task->woken) {
        task->parked = true;
    } else {
        enqueue(scheduler, task);
    }
}

static void *work(void *context) {
    Scheduler *scheduler = employer = context;
    use_c_locale();
    pthread_mutex_lock(&scheduler->lock);
    while (!scheduler->stopping) {
        Task *task = free_places(scheduler) ? run_queue_pop(&scheduler->queue, TIER_LONG) : NULL;
        if (task) {
            scheduler->last_turn_ns = clock_now_ns();
            scheduler->busy_count++;
            run_turn(scheduler, task, scheduler->last_turn_ns);
            scheduler->busy_count--;
        } else {
            scheduler->idle_count++;
            pthread_cond_wait(&scheduler->work_arrived, &scheduler->lock);
            scheduler->idle_count--;
        }
    }
    pthread_mutex_unlock(&scheduler->lock);
    return NULL;
}

static bool needs_stand_in(const Scheduler *scheduler) {
    return is_short_of_workers(scheduler) && run_queue_has(&scheduler->queue, TIER_SHORT);
}

static void *stand_in(void *context) {
    Scheduler *scheduler = context;
    use_c_locale();
    pthread_mutex_lock(&scheduler->lock);
    while (!scheduler->stopping) {
        uint64_t now_ns = clock_now_ns();
        if (!needs_stand_in(scheduler)) {
            pthread_cond_wait(&scheduler->stand_in_wanted, &scheduler->lock);
        } else if (now_ns - scheduler->last_turn_ns < STUCK_NS) {
            pthread_mutex_unlock(&scheduler->lock);
            nanosleep(&(struct timespec){.tv_nsec = STUCK_NS}, NULL);
            pthread_mutex_lock(&scheduler->lock);
        } else {
            run_turn(scheduler, run_queue_pop(&scheduler->queue, TIER_SHORT), now_ns);
            pthread_cond_signal(&scheduler->work_arrived); // What it leaves is for the workers.
        }
    }
    pthread_mutex_unlock(&scheduler->lock);
    return NULL;
}

static bool start_worker(Scheduler *scheduler, Error *err) {
    TRY(quiet_thread_start(work, scheduler, &scheduler->threads[scheduler->started_count], err));
    scheduler->started_count++;
    return true;
}

// If a thread cannot start, those that run already take its share.
static void find_worker(Scheduler *scheduler) {
    if (!is_short_of_workers(scheduler)) return;
    uint32_t extra_count = MIN(scheduler->aside_count, MAX_EXTRA_THREADS);
    Error ignored;
    if (scheduler->started_count < scheduler->worker_count + extra_count)
        start_worker(scheduler, &ignored);
    else if (scheduler->has_stand_in)
        pthread_cond_signal(&scheduler->stand_in_wanted);
    else
        scheduler->has_stand_in =
            quiet_thread_start(stand_in, scheduler, &scheduler->stand_in, &ignored);
}

static void enqueue_for_worker(Scheduler *scheduler, Task *task) {
    enqueue(scheduler, task);
    scheduler->unclaimed_count++;
    find_worker(scheduler);
}

bool scheduler_create(uint32_t worker_count, Scheduler **out, Error *err) {
    assert(worker_count > 0);
    Scheduler *scheduler =
        calloc(1, sizeof *scheduler + (worker_count + MAX_EXTRA_THREADS) * sizeof(pthread_t));
    if (!scheduler) return FAIL(err, SQLSTATE_OUT_OF_MEMORY, "could not create the workers");
    scheduler->worker_count = worker_count;
    short_lock_init(&scheduler->lock);
    pthread_cond_init(&scheduler->work_arrived, NULL);
    pthread_cond_init(&scheduler->stand_in_wanted, NULL);
    if (!start_worker(scheduler, err)) {
        scheduler_destroy(scheduler);
        return false;
    }
    *out = scheduler;
    return true;
}

void scheduler_destroy(Scheduler *scheduler) {
    pthread_mutex_lock(&scheduler->lock);
    scheduler->stopping = true;
    pthread_cond_broadcast(&scheduler->work_arrived);
    pthread_cond_signal(&scheduler->stand_in_wanted);
    pthread_mutex_unlock(&scheduler->lock);
    for (uint32_t i = 0; i < scheduler->started_count; i++)
        pthread_join(scheduler->threads[i], NULL);
    if (scheduler->has_stand_in) pthread_join(scheduler->stand_in, NULL);
    pthread_cond_destroy(&scheduler->stand_in_wanted);
    pthread_cond_destroy(&scheduler->work_arrived);
    pthread_mutex_destroy(&scheduler->lock);
    free(scheduler);
}

uint32_t scheduler_worker_count(const Scheduler *scheduler) {
    return scheduler->worker_count;
}

static void submit(Scheduler *scheduler, Task *tasks, uint32_t count, bool has_worker) {
    pthread_mutex_lock(&scheduler->lock);
    for (uint32_t i = 0; i < count; i++)
        (i == 0 && has_worker ? enqueue : enqueue_for_worker)(scheduler, &tasks[i]);
    unlock_and_wake(scheduler);
}

void scheduler_submit(Scheduler *scheduler, Task *tasks, uint32_t count) {
    submit(scheduler, tasks, count, false);
}

void scheduler_submit_successors(Scheduler *scheduler, Task *tasks, uint32_t count) {
    submit(scheduler, tasks, count, true);
}

void scheduler_wake(Scheduler *scheduler, Task *tasks, uint32_t count) {
    pthread_mutex_lock(&scheduler->lock);
    for (Task *task = tasks; task < tasks + count; task++) {
        if (task->parked)
            enqueue_for_worker(scheduler, task);
        else
            task->woken = true;
    }
    unlock_and_wake(scheduler);
}

void scheduler_step_aside(void) {
    if (!employer) return;
    pthread_mutex_lock(&employer->lock);
    employer->busy_count--;
    employer->aside_count++;
    find_worker(employer);
    pthread_mutex_unlock(&employer->lock);
    pthread_cond_signal(&employer->work_arrived);
}

void scheduler_step_back(void) {
    if (!employer) return;
    pthread_mutex_lock(&employer->lock);
    employer->busy_count++;
    employer->aside_count--;
    pthread_mutex_unlock(&employer->lock);
}

bool scheduler_has_waiting(const Scheduler *scheduler) {
    return atomic_load_explicit(&scheduler->waiting_count, memory_order_relaxed) > 0;
}

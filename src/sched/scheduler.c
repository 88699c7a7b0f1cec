#include "sched/scheduler.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

struct Scheduler {
    pthread_mutex_t lock;
    pthread_cond_t work_arrived;
    Task *first, *last;
    atomic_uint waiting_count;
    uint32_t worker_count, started_count, idle_count;
    bool stopping;
    pthread_t threads[];
};

static void enqueue(Scheduler *scheduler, Task *task) {
    task->next = NULL;
    task->parked = false;
    task->woken = false;
    if (scheduler->first)
        scheduler->last->next = task;
    else
        scheduler->first = task;
    scheduler->last = task;
    scheduler->waiting_count++;
}

// NULL when the scheduler stops.
static Task *wait_for_task(Scheduler *scheduler) {
    while (!scheduler->first && !scheduler->stopping) {
        scheduler->idle_count++;
        pthread_cond_wait(&scheduler->work_arrived, &scheduler->lock);
        scheduler->idle_count--;
    }
    Task *task = scheduler->first;
    if (!task) return NULL;
    scheduler->first = task->next;
    scheduler->waiting_count--;
    return task;
}

static void *work(void *context) {
    Scheduler *scheduler = context;
    pthread_mutex_lock(&scheduler->lock);
    for (Task *task = wait_for_task(scheduler); task; task = wait_for_task(scheduler)) {
        pthread_mutex_unlock(&scheduler->lock);
        TaskStep step = task->run(task);
        if (step == TASK_END) task->ended(task);
        pthread_mutex_lock(&scheduler->lock);
        if (step == TASK_END) continue;
        if (step == TASK_PARK && !task->woken)
            task->parked = true;
        else
            enqueue(scheduler, task);
    }
    pthread_mutex_unlock(&scheduler->lock);
    return NULL;
}

// Workers block every signal, so that the program's own threads receive them.
static int start_worker(Scheduler *scheduler) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    pthread_t *thread = &scheduler->threads[scheduler->started_count];
    int failure = pthread_create(thread, &attributes, work, scheduler);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    pthread_attr_destroy(&attributes);
    if (!failure) scheduler->started_count++;
    return failure;
}

// The caller signals once it has unlocked, or the worker would wake only to wait for the lock.
static void enqueue_for_worker(Scheduler *scheduler, Task *task) {
    enqueue(scheduler, task);
    bool short_of_workers = scheduler->waiting_count > scheduler->idle_count;
    // If a thread cannot start, those that run already take its share.
    if (short_of_workers && scheduler->started_count < scheduler->worker_count)
        start_worker(scheduler);
}

bool scheduler_create(uint32_t worker_count, Scheduler **out, Error *err) {
    assert(worker_count > 0);
    Scheduler *scheduler = calloc(1, sizeof *scheduler + worker_count * sizeof(pthread_t));
    if (!scheduler) return FAIL(err, SQLSTATE_OUT_OF_MEMORY, "could not create the workers");
    scheduler->worker_count = worker_count;
    pthread_mutex_init(&scheduler->lock, NULL);
    pthread_cond_init(&scheduler->work_arrived, NULL);
    int failure = start_worker(scheduler);
    if (failure) {
        scheduler_destroy(scheduler);
        return FAIL(err, SQLSTATE_INSUFFICIENT_RESOURCES, "could not start a worker thread: %s",
                    strerror(failure));
    }
    *out = scheduler;
    return true;
}

void scheduler_destroy(Scheduler *scheduler) {
    pthread_mutex_lock(&scheduler->lock);
    scheduler->stopping = true;
    pthread_cond_broadcast(&scheduler->work_arrived);
    pthread_mutex_unlock(&scheduler->lock);
    for (uint32_t i = 0; i < scheduler->started_count; i++)
        pthread_join(scheduler->threads[i], NULL);
    pthread_cond_destroy(&scheduler->work_arrived);
    pthread_mutex_destroy(&scheduler->lock);
    free(scheduler);
}

uint32_t scheduler_worker_count(const Scheduler *scheduler) {
    return scheduler->worker_count;
}

void scheduler_submit(Scheduler *scheduler, Task *task) {
    pthread_mutex_lock(&scheduler->lock);
    enqueue_for_worker(scheduler, task);
    pthread_mutex_unlock(&scheduler->lock);
    pthread_cond_signal(&scheduler->work_arrived);
}

void scheduler_submit_successor(Scheduler *scheduler, Task *task) {
    pthread_mutex_lock(&scheduler->lock);
    enqueue(scheduler, task);
    pthread_mutex_unlock(&scheduler->lock);
}

void scheduler_wake(Scheduler *scheduler, Task *task) {
    pthread_mutex_lock(&scheduler->lock);
    bool was_parked = task->parked;
    if (was_parked)
        enqueue_for_worker(scheduler, task);
    else
        task->woken = true;
    pthread_mutex_unlock(&scheduler->lock);
    if (was_parked) pthread_cond_signal(&scheduler->work_arrived);
}

bool scheduler_has_waiting(const Scheduler *scheduler) {
    return atomic_load_explicit(&scheduler->waiting_count, memory_order_relaxed) > 0;
}

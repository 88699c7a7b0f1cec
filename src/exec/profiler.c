#include "exec/profiler.h"

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/size.h"

// The clock is read at every charge, but the kernel is asked only after this long, and all that it
// has counted goes to the call that has just ended. A call that takes many faults lasts longer, so
// it gets its own. On a Zen virtual machine the clock takes 0.03 us and getrusage 0.38 us.
// Hardware events are spread over all calls, so with those the kernel is asked every time.
enum { KERNEL_READING_INTERVAL_NS = 20 * 1000 };

// One thread's counters.
typedef struct Meter {
    struct Meter *next;
    pid_t thread;
    EventGroup group;
    int refusal;
    Usage last; // The counters at the last reading of the kernel's.
    uint64_t charged_at_ns, read_at_ns, turn_start_cpu_ns;
    Usage total;
    uint64_t cpu_ns, overhead_ns;
} Meter;

struct Profiler {
    const EventSet *events;
    Pool *pool;
    size_t start_resident_bytes;

    pthread_mutex_t lock; // For the next two.
    Arena *arena;
    Meter *meters;

    atomic_uint tasks_left; // In this round.
    uint64_t round_start_ns, parallel_ns;
};

static _Thread_local Meter *meter_in_turn;

static void add_events(EventCounts *sum, const EventCounts *now, const EventCounts *before) {
    for (EventKind kind = 0; kind < EVENT_KIND_COUNT; kind++)
        sum->counts[kind] += now->counts[kind] - before->counts[kind];
    sum->wanted_ns += now->wanted_ns - before->wanted_ns;
    sum->counted_ns += now->counted_ns - before->counted_ns;
}

static void add_difference(Usage *sum, const Usage *now, const Usage *before) {
    sum->busy_ns += now->busy_ns - before->busy_ns;
    sum->system_ns += now->system_ns - before->system_ns;
    sum->page_faults += now->page_faults - before->page_faults;
    add_events(&sum->events, &now->events, &before->events);
}

void usage_add(Usage *sum, const Usage *part) {
    add_difference(sum, part, &(Usage){0});
}

// ---- One thread

// Renews `last`. The time since `charged_at_ns` is overhead.
static void read_kernel(Meter *meter) {
    struct rusage usage;
    if (getrusage(RUSAGE_THREAD, &usage) == 0) {
        uint64_t system_us = usage.ru_stime.tv_sec * 1000000 + usage.ru_stime.tv_usec;
        meter->last.system_ns = system_us * 1000;
        meter->last.page_faults = usage.ru_minflt + usage.ru_majflt;
    }
    event_group_read(&meter->group, &meter->last.events);
    meter->read_at_ns = clock_now_ns();
    meter->overhead_ns += meter->read_at_ns - meter->charged_at_ns;
    meter->charged_at_ns = meter->read_at_ns;
}

static void charge(Meter *meter, bool must_read, Usage *usage) {
    uint64_t now_ns = clock_now_ns();
    usage->busy_ns += now_ns - meter->charged_at_ns;
    meter->total.busy_ns += now_ns - meter->charged_at_ns;
    meter->charged_at_ns = now_ns;
    if (!must_read && now_ns - meter->read_at_ns < KERNEL_READING_INTERVAL_NS) return;
    Usage before = meter->last;
    read_kernel(meter);
    add_difference(usage, &meter->last, &before);
    add_difference(&meter->total, &meter->last, &before);
}

void profiler_charge(Usage *usage) {
    if (!meter_in_turn) return; // The query only counts its rows.
    charge(meter_in_turn, event_group_has(&meter_in_turn->group, EVENT_CYCLES), usage);
}

static void close_group(void *group) {
    event_group_close(group);
}

static Meter *find_or_add_meter(Profiler *profiler, Error *err) {
    pid_t thread = gettid();
    for (Meter *meter = profiler->meters; meter; meter = meter->next)
        if (meter->thread == thread) return meter;
    Meter *meter = arena_buffer(profiler->arena, 1, sizeof *meter, err); // In lines of its own.
    if (!meter) return NULL;
    *meter = (Meter){.next = profiler->meters, .thread = thread};
    meter->refusal = event_group_open(profiler->events, &meter->group);
    if (!arena_defer(profiler->arena, close_group, &meter->group, err)) return NULL;
    return profiler->meters = meter;
}

bool profiler_begin_turn(Profiler *profiler, Error *err) {
    if (!profiler) return true;
    uint64_t start_ns = clock_now_ns();
    pthread_mutex_lock(&profiler->lock);
    Meter *meter = meter_in_turn = find_or_add_meter(profiler, err);
    pthread_mutex_unlock(&profiler->lock);
    TRY(meter);
    meter->charged_at_ns = start_ns;
    meter->turn_start_cpu_ns = clock_thread_cpu_ns();
    read_kernel(meter);
    return true;
}

void profiler_end_turn(Profiler *profiler) {
    if (!profiler) return;
    Meter *meter = meter_in_turn;
    meter_in_turn = NULL;
    meter->cpu_ns += clock_thread_cpu_ns() - meter->turn_start_cpu_ns;
    charge(meter, true, &(Usage){0}); // No operator's, so only the total has it.
}

// ---- The query

void profiler_begin_round(Profiler *profiler, uint32_t task_count) {
    if (!profiler) return;
    profiler->tasks_left = task_count;
    profiler->round_start_ns = clock_now_ns();
}

void profiler_end_task(Profiler *profiler) {
    if (profiler && atomic_fetch_sub(&profiler->tasks_left, 1) == 2)
        profiler->parallel_ns += clock_now_ns() - profiler->round_start_ns;
}

static void destroy_lock(void *lock) {
    pthread_mutex_destroy(lock);
}

bool profiler_new(const EventSet *events, Arena *arena, Profiler **out, Error *err) {
    Profiler *profiler = *out = arena_alloc(arena, sizeof *profiler, err);
    TRY(profiler);
    profiler->events = events;
    profiler->pool = arena->account->pool;
    profiler->start_resident_bytes = pool_stats(profiler->pool).resident_bytes;
    pthread_mutex_init(&profiler->lock, NULL);
    TRY(arena_defer(arena, destroy_lock, &profiler->lock, err));
    TRY(profiler->arena = arena_child(arena, NULL, err));
    // A process's first event can take milliseconds to open, which are not the query's.
    return find_or_add_meter(profiler, err) != NULL;
}

void profiler_finish(Profiler *profiler, QueryProfile *out) {
    out->serial_ns = less_or_zero(out->elapsed_ns, profiler->parallel_ns);
    out->pool_growth_bytes =
        less_or_zero(pool_stats(profiler->pool).resident_bytes, profiler->start_resident_bytes);
    out->events = *profiler->events;
    for (const Meter *meter = profiler->meters; meter; meter = meter->next) {
        usage_add(&out->usage, &meter->total);
        out->cpu_ns += meter->cpu_ns;
        out->overhead_ns += meter->overhead_ns;
        if (meter->refusal) out->event_refusal = meter->refusal;
        for (EventKind kind = 0; kind < EVENT_KIND_COUNT; kind++)
            if (!event_group_has(&meter->group, kind)) out->events.codes[kind].name = NULL;
    }
}

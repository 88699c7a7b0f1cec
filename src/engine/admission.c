#include "engine/admission.h"

#include <time.h>

#include "base/counters.h"

enum {
    LIGHT_SHARE = 64, // A query that needs under this part of the budget is light.
    RECHECK_MS = 20,  // Memory is also freed, and queries pause, without a word to this module.
    NS_PER_MS = 1000000,
};

// A running query asks for rows every 50 ms. One that has not for this long waits for its client.
#define PAUSED_NS ((uint64_t)500 * NS_PER_MS)

// Estimates can be far too high. After this long, what a query has taken says more.
#define TRUSTED_NS ((uint64_t)2000 * NS_PER_MS)

void admission_init(Admission *admission, size_t budget_bytes, ColumnCache *cache) {
    *admission = (Admission){.cache = cache, .budget_bytes = budget_bytes};
    pthread_mutex_init(&admission->lock, NULL);
    pthread_cond_init(&admission->changed, NULL);
}

void admission_destroy(Admission *admission) {
    pthread_cond_destroy(&admission->changed);
    pthread_mutex_destroy(&admission->lock);
}

static bool is_heavy(const Admission *admission, size_t bytes) {
    return bytes >= admission->budget_bytes / LIGHT_SHARE;
}

static Ticket **find_link(Ticket **list, const Ticket *ticket) {
    while (*list != ticket)
        list = &(*list)->next;
    return list;
}

// What the query holds or is still expected to take.
static size_t claimed_bytes(const Ticket *ticket, size_t used_bytes, uint64_t now_ns) {
    bool is_trusted = now_ns < ticket->admitted_ns + TRUSTED_NS;
    size_t expected = is_trusted ? ticket->wanted_bytes : MIN(ticket->wanted_bytes, 2 * used_bytes);
    return MAX(expected, used_bytes);
}

static bool has_room(const Admission *admission, size_t wanted_bytes) {
    uint64_t now_ns = clock_now_ns();
    size_t taken_bytes = cache_pinned_bytes(admission->cache);
    size_t active_bytes = 0; // What waiting can free.
    for (const Ticket *ticket = admission->running; ticket; ticket = ticket->next) {
        size_t used_bytes = ticket->account->used_bytes;
        bool is_paused = now_ns >= ticket->alive_ns + PAUSED_NS;
        size_t bytes = is_paused ? used_bytes : claimed_bytes(ticket, used_bytes, now_ns);
        taken_bytes += bytes;
        if (!is_paused && is_heavy(admission, bytes)) active_bytes += bytes;
    }
    // A query that wants the whole budget gets by beside a few that take little of it.
    size_t slack_bytes = admission->budget_bytes / 8;
    return active_bytes <= slack_bytes ||
           taken_bytes + wanted_bytes + slack_bytes <= admission->budget_bytes;
}

static void wait_for_change(Admission *admission, uint32_t wait_ms) {
    uint64_t until_ns = clock_now_ns() + (uint64_t)wait_ms * NS_PER_MS;
    struct timespec until = {.tv_sec = (time_t)(until_ns / 1000000000),
                             .tv_nsec = (long)(until_ns % 1000000000)};
    pthread_cond_clockwait(&admission->changed, &admission->lock, CLOCK_MONOTONIC, &until);
}

// Called with the lock held. A check that blocks, on a client that does not read, must not hold up
// the queue, so a waiter can count as paused too.
static bool is_next(const Admission *admission, const Ticket *ticket) {
    uint64_t now_ns = clock_now_ns();
    for (const Ticket *ahead = admission->waiting; ahead != ticket; ahead = ahead->next)
        if (now_ns < ahead->alive_ns + PAUSED_NS) return false;
    return true;
}

static bool wait_for_turn(Admission *admission, Ticket *ticket, AdmissionCheck *check,
                          const void *context, Error *err) {
    ticket->next = NULL;
    *find_link(&admission->waiting, NULL) = ticket;
    bool ok = true;
    for (uint32_t wait_ms = 0; ok; ticket->alive_ns = clock_now_ns()) {
        if (wait_ms > 0) wait_for_change(admission, wait_ms);
        if (is_next(admission, ticket) && has_room(admission, ticket->wanted_bytes)) break;
        ticket->is_waiting = true;
        wait_ms = RECHECK_MS;
        pthread_mutex_unlock(&admission->lock);
        ok = check(context, &wait_ms, err);
        pthread_mutex_lock(&admission->lock);
    }
    ticket->is_waiting = false;
    *find_link(&admission->waiting, ticket) = ticket->next;
    pthread_cond_broadcast(&admission->changed);
    return ok;
}

bool admission_enter(Admission *admission, Ticket *ticket, size_t wanted_bytes,
                     AdmissionCheck *check, const void *context, Error *err) {
    pthread_mutex_lock(&admission->lock);
    ticket->alive_ns = clock_now_ns();
    bool is_first = ticket->query_count == 0;
    ticket->wanted_bytes = is_first ? wanted_bytes : MAX(ticket->wanted_bytes, wanted_bytes);
    bool ok = !is_first || !is_heavy(admission, wanted_bytes) ||
              wait_for_turn(admission, ticket, check, context, err);
    if (ok) {
        ticket->query_count++;
        ticket->admitted_ns = clock_now_ns();
        ticket->heavy_departures = admission->heavy_departures;
    }
    if (ok && is_first) {
        ticket->next = admission->running;
        admission->running = ticket;
    }
    pthread_mutex_unlock(&admission->lock);
    return ok;
}

void admission_leave(Admission *admission, Ticket *ticket) {
    pthread_mutex_lock(&admission->lock);
    if (--ticket->query_count == 0) {
        *find_link(&admission->running, ticket) = ticket->next;
        if (is_heavy(admission, MAX(ticket->wanted_bytes, ticket->account->peak_bytes))) {
            admission->heavy_departures++;
            pthread_cond_broadcast(&admission->changed);
        }
    }
    pthread_mutex_unlock(&admission->lock);
}

bool admission_was_crowded(Admission *admission, const Ticket *ticket) {
    pthread_mutex_lock(&admission->lock);
    uint64_t now_ns = clock_now_ns();
    size_t others_bytes = 0;
    for (const Ticket *other = admission->running; other; other = other->next)
        if (other != ticket && now_ns < other->alive_ns + PAUSED_NS)
            others_bytes += other->account->peak_bytes;
    bool was_crowded = is_heavy(admission, others_bytes) ||
                       admission->heavy_departures != ticket->heavy_departures;
    pthread_mutex_unlock(&admission->lock);
    return was_crowded;
}

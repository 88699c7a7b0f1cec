#include "engine/admission/admission.h"

#include <time.h>

#include "base/clock.h"
#include "base/size.h"

enum {
    LIGHT_SHARE = 64,  // A query that needs under this part of the budget is light.
    RESERVE_SHARE = 4, // Cursors leave this part of it to the queries that come and go.
    RECHECK_MS = 20,   // Memory is also freed, and queries pause, without a word to this module.
};

// A running query asks for rows every 50 ms. One that has not for this long waits for its client.
#define PAUSED_NS ((uint64_t)500 * NS_PER_MS)

// Estimates can be far too high. After this long, what a query has taken says more.
#define TRUSTED_NS ((uint64_t)2000 * NS_PER_MS)

// Short queries finish sooner one after another than by spilling side by side.
#define PATIENCE_NS ((uint64_t)1000 * NS_PER_MS)

void admission_init(Admission *admission, size_t budget_bytes, const Account *everyone,
                    ColumnCache *cache) {
    *admission = (Admission){.everyone = everyone, .cache = cache, .budget_bytes = budget_bytes};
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

// ---- What queries claim. These are called with the lock held.

static bool is_paused(const Ticket *ticket, uint64_t now_ns) {
    return now_ns >= ticket->alive_ns + PAUSED_NS;
}

static bool is_impatient(const Ticket *waiter, uint64_t now_ns) {
    return now_ns >= waiter->arrived_ns + PATIENCE_NS;
}

static size_t held_bytes(const Ticket *ticket) {
    return less_or_zero(ticket->account->used_bytes, ticket->earlier_bytes);
}

static size_t peak_bytes(const Ticket *ticket) {
    return less_or_zero(ticket->account->peak_bytes, ticket->earlier_bytes);
}

static size_t expected_bytes(const Ticket *ticket, uint64_t now_ns) {
    bool is_trusted = now_ns < ticket->admitted_ns + TRUSTED_NS;
    size_t wanted_bytes = ticket->demand.wanted_bytes;
    return is_trusted ? wanted_bytes : MIN(wanted_bytes, 2 * peak_bytes(ticket));
}

// The budget less what no active query holds: temporary tables, paused queries and pinned chunks.
static size_t contested_bytes(const Admission *admission, uint64_t now_ns) {
    size_t fixed_bytes = admission->everyone->used_bytes;
    for (const Ticket *ticket = admission->running; ticket; ticket = ticket->next)
        if (!is_paused(ticket, now_ns)) fixed_bytes = less_or_zero(fixed_bytes, held_bytes(ticket));
    return less_or_zero(admission->budget_bytes,
                        fixed_bytes + cache_pinned_bytes(admission->cache));
}

static bool has_room(const Admission *admission, const Ticket *waiter) {
    uint64_t now_ns = clock_now_ns();
    bool settles = is_impatient(waiter, now_ns);
    size_t claimed_bytes = settles ? waiter->demand.least_bytes : waiter->demand.wanted_bytes;
    size_t heavy_bytes = 0; // What waiting can free.
    for (const Ticket *ticket = admission->running; ticket; ticket = ticket->next) {
        if (is_paused(ticket, now_ns)) continue;
        size_t bytes = expected_bytes(ticket, now_ns);
        if (settles) bytes = MIN(bytes, ticket->demand.least_bytes);
        bytes = MAX(bytes, held_bytes(ticket));
        claimed_bytes += bytes;
        if (is_heavy(admission, bytes)) heavy_bytes += bytes;
    }
    // A query that wants the whole budget gets by beside a few that take little of it.
    size_t slack_bytes = admission->budget_bytes / 8;
    return heavy_bytes <= slack_bytes ||
           claimed_bytes + slack_bytes <= contested_bytes(admission, now_ns);
}

// ---- Grants

// Operators spill before they have filled a grant, and a query that grows needs room to show it.
static size_t appetite_bytes(const Ticket *ticket, uint64_t now_ns) {
    if (is_paused(ticket, now_ns)) return 0;
    return 2 * MAX(expected_bytes(ticket, now_ns), peak_bytes(ticket));
}

// What the first in the queue needs, if it has waited long and spilling could free that much.
static size_t bytes_to_make_room(const Admission *admission, size_t contested, uint64_t now_ns) {
    const Ticket *waiter = admission->waiting;
    if (!waiter || !is_impatient(waiter, now_ns)) return 0;
    size_t least_bytes = waiter->demand.least_bytes + admission->budget_bytes / 8;
    for (const Ticket *ticket = admission->running; ticket; ticket = ticket->next)
        if (!is_paused(ticket, now_ns))
            least_bytes += MIN(expected_bytes(ticket, now_ns), ticket->demand.least_bytes);
    return least_bytes <= contested ? waiter->demand.least_bytes : 0;
}

// A query gets all that the others have no appetite for, and at least an equal part.
static void renew_grants(Admission *admission, uint64_t now_ns) {
    size_t contested = contested_bytes(admission, now_ns);
    contested -= bytes_to_make_room(admission, contested, now_ns);
    size_t all_appetite = 0, heavy_count = 0;
    for (const Ticket *ticket = admission->running; ticket; ticket = ticket->next) {
        size_t appetite = appetite_bytes(ticket, now_ns);
        all_appetite += appetite;
        heavy_count += is_heavy(admission, appetite / 2);
    }
    for (Ticket *ticket = admission->running; ticket; ticket = ticket->next) {
        size_t appetite = appetite_bytes(ticket, now_ns);
        size_t parts = MAX(heavy_count + !is_heavy(admission, appetite / 2), 1);
        size_t spare_bytes = less_or_zero(contested, less_or_zero(all_appetite, appetite));
        ticket->granted_bytes = MAX(spare_bytes, contested / parts);
    }
    admission->newcomer_bytes =
        MAX(less_or_zero(contested, all_appetite), contested / (heavy_count + 1));
    admission->renewed_ns = now_ns;
}

static bool grants_are_stale(const Admission *admission, uint64_t now_ns) {
    return now_ns >= admission->renewed_ns + (uint64_t)RECHECK_MS * NS_PER_MS;
}

void admission_note_alive(Admission *admission, Ticket *ticket) {
    uint64_t now_ns = clock_now_ns();
    atomic_store_explicit(&ticket->alive_ns, now_ns, memory_order_relaxed);
    if (!grants_are_stale(admission, now_ns) || pthread_mutex_trylock(&admission->lock) != 0)
        return;
    renew_grants(admission, now_ns);
    pthread_mutex_unlock(&admission->lock);
}

// ---- Entering and leaving

static void wait_for_change(Admission *admission, uint32_t wait_ms) {
    struct timespec until = clock_after_ms(wait_ms);
    pthread_cond_clockwait(&admission->changed, &admission->lock, CLOCK_MONOTONIC, &until);
}

// Called with the lock held. A check that blocks, on a client that does not read, must not hold up
// the queue, so a waiter can count as paused too.
static bool is_next(const Admission *admission, const Ticket *ticket) {
    uint64_t now_ns = clock_now_ns();
    for (const Ticket *ahead = admission->waiting; ahead != ticket; ahead = ahead->next)
        if (!is_paused(ahead, now_ns)) return false;
    return true;
}

static bool wait_for_turn(Admission *admission, Ticket *ticket, AdmissionCheck *check,
                          const void *context, Error *err) {
    ticket->next = NULL;
    *find_link(&admission->waiting, NULL) = ticket;
    bool ok = true;
    for (uint32_t wait_ms = 0; ok; ticket->alive_ns = clock_now_ns()) {
        if (wait_ms > 0) wait_for_change(admission, wait_ms);
        if (is_next(admission, ticket) && has_room(admission, ticket)) break;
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

static void start_running(Admission *admission, Ticket *ticket) {
    ticket->admitted_ns = clock_now_ns();
    ticket->heavy_departures = admission->heavy_departures;
    if (ticket->query_count++ == 0) {
        ticket->earlier_bytes = ticket->account->used_bytes;
        ticket->granted_bytes = admission->newcomer_bytes;
        ticket->next = admission->running;
        admission->running = ticket;
    }
    if (is_heavy(admission, ticket->demand.wanted_bytes) ||
        grants_are_stale(admission, ticket->admitted_ns))
        renew_grants(admission, ticket->admitted_ns);
}

bool admission_enter(Admission *admission, Ticket *ticket, Demand demand, AdmissionCheck *check,
                     const void *context, Error *err) {
    pthread_mutex_lock(&admission->lock);
    ticket->alive_ns = ticket->arrived_ns = clock_now_ns();
    bool is_first = ticket->query_count == 0;
    if (is_first || demand.wanted_bytes > ticket->demand.wanted_bytes) ticket->demand = demand;
    bool ok = !is_first || !is_heavy(admission, demand.wanted_bytes) ||
              wait_for_turn(admission, ticket, check, context, err);
    if (ok) start_running(admission, ticket);
    pthread_mutex_unlock(&admission->lock);
    return ok;
}

void admission_leave(Admission *admission, Ticket *ticket) {
    pthread_mutex_lock(&admission->lock);
    if (--ticket->query_count == 0) {
        *find_link(&admission->running, ticket) = ticket->next;
        if (is_heavy(admission, MAX(ticket->demand.wanted_bytes, peak_bytes(ticket)))) {
            admission->heavy_departures++;
            admission->renewed_ns = 0;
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
        if (other != ticket && !is_paused(other, now_ns)) others_bytes += peak_bytes(other);
    bool was_crowded = is_heavy(admission, others_bytes) ||
                       admission->heavy_departures != ticket->heavy_departures;
    pthread_mutex_unlock(&admission->lock);
    return was_crowded;
}

// ---- Cursors

size_t admission_cursor_room(Admission *admission, const CursorClaim *claim) {
    size_t room = admission->budget_bytes - admission->budget_bytes / RESERVE_SHARE;
    pthread_mutex_lock(&admission->lock);
    for (const CursorClaim *other = admission->cursors; other; other = other->next)
        if (other != claim) room = less_or_zero(room, other->account.used_bytes);
    pthread_mutex_unlock(&admission->lock);
    return room;
}

bool admission_add_cursor(Admission *admission, CursorClaim *claim, Error *err) {
    if (admission_cursor_room(admission, claim) == 0) {
        error_set(err, 0, SQLSTATE_OUT_OF_MEMORY,
                  "out of memory: open cursors hold their whole share of the budget");
        error_hint(err, "Close some cursors, or raise \"memory\".");
        return false;
    }
    pthread_mutex_lock(&admission->lock);
    claim->next = admission->cursors;
    admission->cursors = claim;
    pthread_mutex_unlock(&admission->lock);
    return true;
}

void admission_remove_cursor(Admission *admission, const CursorClaim *claim) {
    pthread_mutex_lock(&admission->lock);
    CursorClaim **link = &admission->cursors;
    while (*link != claim)
        link = &(*link)->next;
    *link = claim->next;
    pthread_mutex_unlock(&admission->lock);
}

// Admission shares the budget among queries. A heavy one says what it expects to need, and waits
// its turn until that much is free; after a while it settles for less, and those that run spill to
// make room. Light ones pass. Nobody waits for a query that has paused for its client, so there is
// no deadlock, and a query that is alone always runs.
// Ownership: the database has the Admission, and each connection a Ticket. Threads: any.
#pragma once

#include <pthread.h>

#include "base/account.h"
#include "table/cache.h"

typedef struct Demand {
    size_t wanted_bytes; // To run without spilling.
    size_t least_bytes;  // To run well with it.
} Demand;

typedef struct Ticket {
    const Account *account;    // Shows what it really uses.
    _Atomic uint64_t alive_ns; // When its query last asked for rows.
    atomic_bool is_waiting;
    atomic_size_t granted_bytes; // Its query spills to stay within this.

    // Under the lock.
    struct Ticket *next;
    uint32_t query_count; // Nested statements and open cursors share the ticket.
    Demand demand;
    size_t earlier_bytes; // What the account held before: temporary tables, kept rows.
    uint64_t arrived_ns;
    uint64_t admitted_ns, heavy_departures; // The latter as of its admission.
} Ticket;

// The query of a cursor, which may lie idle for any time with all that it holds.
typedef struct CursorClaim {
    Account account;
    struct CursorClaim *next;
} CursorClaim;

typedef struct Admission {
    const Account *everyone;
    ColumnCache *cache;
    size_t budget_bytes;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    Ticket *running, *waiting; // The latter in order of arrival.
    CursorClaim *cursors;
    uint64_t heavy_departures;
    size_t newcomer_bytes; // The grant of a light query, until the next renewal.
    _Atomic uint64_t renewed_ns;
} Admission;

void admission_init(Admission *admission, size_t budget_bytes, const Account *everyone,
                    ColumnCache *cache);
void admission_destroy(Admission *admission);

// Called now and then during a wait, which it ends by failing. It may shorten `*wait_ms`.
typedef bool AdmissionCheck(const void *context, uint32_t *wait_ms, Error *err);

MUST_USE bool admission_enter(Admission *admission, Ticket *ticket, Demand demand,
                              AdmissionCheck *check, const void *context, Error *err);
void admission_leave(Admission *admission, Ticket *ticket);

// A running query calls this whenever it asks for rows. It also keeps the grants up to date.
void admission_note_alive(Admission *admission, Ticket *ticket);

// Cursors together get only a part of the budget. Fails with 53200 if they have used that up.
MUST_USE bool admission_add_cursor(Admission *admission, CursorClaim *claim, Error *err);
void admission_remove_cursor(Admission *admission, const CursorClaim *claim);

// What the other cursors leave of that part.
size_t admission_cursor_room(Admission *admission, const CursorClaim *claim);

// Whether other queries have held much memory since the ticket's one query was admitted.
bool admission_was_crowded(Admission *admission, const Ticket *ticket);

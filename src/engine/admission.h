// Admission keeps heavy queries from running out of memory together. Each says what it expects to
// need, and waits its turn until that much is free; light ones pass. Nobody waits for a query that
// has paused for its client, so there is no deadlock, and a query that is alone always runs.
// Ownership: the database has the Admission, and each connection a Ticket. Threads: any.
#pragma once

#include <pthread.h>

#include "base/account.h"
#include "table/cache.h"

typedef struct Ticket {
    const Account *account;    // Shows what it really uses.
    _Atomic uint64_t alive_ns; // When its query last asked for rows.
    atomic_bool is_waiting;

    // Under the lock.
    struct Ticket *next;
    uint32_t query_count; // Nested statements and open cursors share the ticket.
    size_t wanted_bytes;
    uint64_t admitted_ns, heavy_departures; // The latter as of its admission.
} Ticket;

typedef struct Admission {
    ColumnCache *cache;
    size_t budget_bytes;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    Ticket *running, *waiting; // The latter in order of arrival.
    uint64_t heavy_departures;
} Admission;

void admission_init(Admission *admission, size_t budget_bytes, ColumnCache *cache);
void admission_destroy(Admission *admission);

// Called now and then during a wait, which it ends by failing. It may shorten `*wait_ms`.
typedef bool AdmissionCheck(const void *context, uint32_t *wait_ms, Error *err);

MUST_USE bool admission_enter(Admission *admission, Ticket *ticket, size_t wanted_bytes,
                              AdmissionCheck *check, const void *context, Error *err);
void admission_leave(Admission *admission, Ticket *ticket);

// Whether other queries have held much memory since the ticket's one query was admitted.
bool admission_was_crowded(Admission *admission, const Ticket *ticket);

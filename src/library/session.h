// A session is a connection with a thread of its own, which runs one errand at a time for the
// library's callers. So their stacks may be small and their signals stay theirs, and a query can
// wait for its reader in the middle of its script.
// Ownership: its handle, which each of its streams holds. Threads: any.
#pragma once

#include "engine/connection.h"
#include "library/instance.h"

typedef struct Session Session;

typedef bool ErrandFunction(Session *session, void *context, Error *err);

// One call of the library's, which may take several errands.
typedef struct Caller {
    Session *session;
    uint64_t cancel_count; // The session's when the call began.
} Caller;

typedef struct Errand {
    Caller caller;
    ErrandFunction *run;
    void *context;

    bool is_done; // Under the session's lock. The rest may be read once it is set.
    bool ok;
    Error err;
} Errand;

struct Session {
    Handle handle;
    Instance *instance;
    Account account;
    Arena arena;
    Connection *connection;
    struct Scheduling *scheduling; // The thread's. NULL until it is first given a scheduler.
    pthread_t thread;
    _Atomic uint64_t cancel_count;
    bool opens_transactions; // The thread's. BEGIN precedes a statement outside a transaction.

    pthread_mutex_t lock;
    pthread_cond_t changed;
    Errand *errand;         // NULL while the thread is idle.
    uint32_t waiting_count; // Of the callers who have the next errands.
    bool is_closing;
};

MUST_USE bool session_open(uint64_t database_id, uint64_t *id, Error *err);

// Holds the session until caller_leave. Fails as handle_find.
MUST_USE bool caller_enter(uint64_t session_id, Caller *out, Error *err);
void caller_leave(Caller caller);

// Fails with 57014 if the session has been cancelled since the call began.
MUST_USE bool caller_check(Caller caller, Error *err);

// Waits for the thread to be free, and leaves it running the errand.
void errand_start(Errand *errand);

// The same, and waits for the end.
MUST_USE bool caller_run(Caller caller, ErrandFunction *run, void *context, Error *err);

// Does nothing unless the session is open.
void session_cancel(uint64_t session_id);

// The thread that runs a database's requests, and the queue in front of it.
// Ownership: the arena given to network_new, which outlives every call. Threads: any.
#pragma once

#include <pthread.h>
#include <sys/queue.h>

#include "io/remote/transfer.h"

typedef struct Network Network;

typedef enum CallState {
    CALL_QUEUED,
    CALL_RESTING, // Between two attempts.
    CALL_RUNNING, // It is the network thread's.
    CALL_ENDED,
} CallState;

struct HttpCall {
    Transfer transfer;
    IoContext io;
    Network *network;
    atomic_bool is_done, is_abandoned;

    // Under the network's lock.
    CallState state;
    TAILQ_ENTRY(HttpCall) link;
    pthread_cond_t ended;
};

// Costs nothing until the first call.
MUST_USE bool network_new(Arena *arena, Network **out, Error *err);

MUST_USE bool network_submit(Network *network, HttpCall *call, Error *err);

// Whether the call has ended by then. One that is waited for goes ahead of those that are not.
bool network_wait(HttpCall *call, uint32_t timeout_ms);

// Returns once the network has let go of the call, and of the memory that it was given.
void network_withdraw(HttpCall *call);

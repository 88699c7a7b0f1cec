// What a call needs if its path turns out to be a URL. A NULL context reaches only local files.
// Ownership: the database has one, and so has each connection. A copy with some fields changed must
// outlive the files and outputs that are made with it. Threads: any.
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "io/remote/secret.h"

// Every attempt counts as a request. They only grow, so a reader takes differences.
typedef struct IoCounters {
    _Atomic uint64_t requests, received_bytes, sent_bytes;
    struct IoCounters *parent; // Counts the same, and more. May be NULL.
} IoCounters;

typedef struct IoContext {
    struct ReadCommons *commons; // The database's disk cache and limits on reading.
    struct Remote *remote;       // The database's secrets and connections.
    BucketSecrets vended; // Within their scopes these win, as a catalog's keys for one table do.
    const atomic_bool *cancelled; // Ends a wait, as does the thread's watch. If NULL, neither does.
    IoCounters *counters;         // May be NULL.
    const _Atomic uint64_t *deadline_ns; // Ends a wait that can be cancelled. NULL or 0 for none.

    // For a plan from another process. See io/carry.h.
    const char *working_folder;    // Where file_find starts a relative path. NULL for our own.
    const struct Identities *lent; // The sender's secrets, which win over the database's.
} IoContext;

// Fails with 57014 if a wait should end.
MUST_USE bool io_check_cancelled(const IoContext *io, Error *err);

// Takes a lock whose holder may be waiting for a network. Fails as io_check_cancelled does.
MUST_USE bool io_lock(const IoContext *io, pthread_mutex_t *lock, Error *err);

// For what has to be finished or cleaned up even though the statement has been cancelled.
static inline IoContext io_uncancellable(const IoContext *io) {
    IoContext copy = io ? *io : (IoContext){0};
    copy.cancelled = NULL;
    return copy;
}

typedef bool IoCleaner(const IoContext *io, void *context, Error *err);

// For cleaning up after a failure or a cancellation: runs `clean` with a context whose waits end
// after a few seconds, and not before.
void io_clean_up(const IoContext *io, IoCleaner *clean, void *context);

// Tells that a request has ended, well or not. It runs on the network's thread, so it only sets a
// flag or wakes a task. It never runs after the request's arena has been released.
typedef struct IoNotice {
    void (*call)(void *context); // May be NULL.
    void *context;
} IoNotice;

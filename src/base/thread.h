// Threads, and the events that stop them.
#pragma once

#include <pthread.h>

#include "base/error.h"

// Any thread that parses, plans or executes must have this much stack: the limit on how deeply SQL
// may nest assumes it.
#define THREAD_STACK_BYTES (8 * MIB)

// Starts a joinable thread with THREAD_STACK_BYTES of stack.
MUST_USE bool thread_start(void *(*run)(void *), void *context, pthread_t *out, Error *err);

// The same, with every signal blocked. The program's own threads then get those that are meant for
// it, and a write to a closed pipe or beyond a limit on file size only fails.
MUST_USE bool quiet_thread_start(void *(*run)(void *), void *context, pthread_t *out, Error *err);

// Returns to the system the part of the caller's stack that deeper calls have used.
void thread_release_stack(void);

// A non-blocking eventfd, or -1 after a failure.
MUST_USE bool event_create(int *out, Error *err);

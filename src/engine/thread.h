// Threads that may run statements, and the events that stop them.
#pragma once

#include <pthread.h>

#include "base/error.h"

// Starts a joinable thread with THREAD_STACK_BYTES of stack.
MUST_USE bool thread_start(void *(*run)(void *), void *context, pthread_t *out, Error *err);

// Returns to the system the part of the caller's stack that deeper calls have used.
void thread_release_stack(void);

// A non-blocking eventfd, or -1 after a failure.
MUST_USE bool event_create(int *out, Error *err);

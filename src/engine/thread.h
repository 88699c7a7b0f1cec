// Threads that may run statements.
#pragma once

#include <pthread.h>

#include "base/error.h"

// Starts a joinable thread with THREAD_STACK_BYTES of stack.
MUST_USE bool thread_start(void *(*run)(void *), void *context, pthread_t *out, Error *err);

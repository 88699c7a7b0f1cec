// The clocks that the operating system keeps.
#pragma once

#include <time.h>

#include "base/base.h"

enum { NS_PER_MS = 1000000, NS_PER_SECOND = 1000 * NS_PER_MS };

// Nanoseconds since an arbitrary start; never goes back.
uint64_t clock_now_ns(void);

static inline uint64_t clock_now_ms(void) {
    return clock_now_ns() / NS_PER_MS;
}

// The end of a wait that begins now, for CLOCK_MONOTONIC.
struct timespec clock_after_ms(uint32_t wait_ms);

// Milliseconds since 1970.
int64_t clock_unix_ms(void);

// The CPU time that the calling thread has had.
uint64_t clock_thread_cpu_ns(void);

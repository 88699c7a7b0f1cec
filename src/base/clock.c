#include "base/clock.h"

#include <time.h>

static uint64_t read_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

uint64_t clock_now_ns(void) {
    return read_ns(CLOCK_MONOTONIC);
}

struct timespec clock_after_ms(uint32_t wait_ms) {
    uint64_t end_ns = clock_now_ns() + (uint64_t)wait_ms * NS_PER_MS;
    return (struct timespec){.tv_sec = (time_t)(end_ns / NS_PER_SECOND),
                             .tv_nsec = (long)(end_ns % NS_PER_SECOND)};
}

int64_t clock_unix_ms(void) {
    return (int64_t)(read_ns(CLOCK_REALTIME) / NS_PER_MS);
}

uint64_t clock_thread_cpu_ns(void) {
    return read_ns(CLOCK_THREAD_CPUTIME_ID);
}

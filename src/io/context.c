#include "io/context.h"

#include "base/cancel_watch.h"
#include "base/clock.h"

enum { LOCK_WAIT_MS = 5, CLEAN_UP_MS = 2000 };

bool io_check_cancelled(const IoContext *io, Error *err) {
    if (!io->cancelled) return true;
    CancelWatch own = {.cancelled = io->cancelled,
                       .deadline_ns = io->deadline_ns ? *io->deadline_ns : 0};
    return cancel_watch_check(own, err) && cancel_check_thread(err);
}

bool io_lock(const IoContext *io, pthread_mutex_t *lock, Error *err) {
    for (;;) {
        int64_t until_ms = clock_unix_ms() + LOCK_WAIT_MS;
        struct timespec until = {until_ms / 1000, until_ms % 1000 * NS_PER_MS};
        if (pthread_mutex_timedlock(lock, &until) == 0) return true;
        TRY(io_check_cancelled(io, err));
    }
}

void io_clean_up(const IoContext *io, IoCleaner *clean, void *context) {
    static const atomic_bool never;
    _Atomic uint64_t deadline_ns = clock_now_ns() + (uint64_t)CLEAN_UP_MS * NS_PER_MS;
    IoContext patient = *io;
    patient.cancelled = &never;
    patient.deadline_ns = &deadline_ns;
    Error ignored;
    CancelWatch outer = cancel_watch_begin((CancelWatch){0});
    bool is_clean = cancel_watch_end(outer, clean(&patient, context, &ignored), &ignored);
    UNUSED(is_clean); // The failure that led here is the one to report.
}

// While a thread is under a watch that says stop, its arenas refuse to grow. Work that allocates as
// it goes, as parsing and planning do, so needs no checks of its own.
#pragma once

#include "base/cancel.h"

typedef struct CancelWatch {
    const atomic_bool *cancelled;
    const atomic_bool *stopping; // A second flag: a timeout or another task's error sets it.
    uint64_t deadline_ns;        // By clock_now_ns, or 0 for none.
} CancelWatch;

MUST_USE bool cancel_watch_check(CancelWatch watch, Error *err);

// Returns the watch that it replaces, for cancel_watch_end.
MUST_USE CancelWatch cancel_watch_begin(CancelWatch watch);

// After work that has returned `ok`. Fails with 57014 if the watch says stop, since the work may
// have taken a refusal for a lack of memory.
MUST_USE bool cancel_watch_end(CancelWatch outer, bool ok, Error *err);

// Asks the watch that this thread is under, if any.
MUST_USE bool cancel_check_thread(Error *err);

// The same now and then, for a loop that does little in each of very many steps.
MUST_USE static inline bool cancel_check_at(size_t step, Error *err) {
    enum { STEPS_PER_CHECK = 16384 };
    return LIKELY((step + 1) % STEPS_PER_CHECK != 0) || cancel_check_thread(err);
}

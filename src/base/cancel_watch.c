#include "base/cancel_watch.h"

#include "base/clock.h"

static _Thread_local CancelWatch thread_watch;

bool cancel_watch_check(CancelWatch watch, Error *err) {
    TRY(cancel_check(watch.cancelled, err));
    if (watch.stopping && *watch.stopping) return cancel_fail(err);
    return watch.deadline_ns == 0 || clock_now_ns() < watch.deadline_ns ||
           cancel_fail_as_timeout(err);
}

CancelWatch cancel_watch_begin(CancelWatch watch) {
    CancelWatch outer = thread_watch;
    thread_watch = watch;
    return outer;
}

bool cancel_watch_end(CancelWatch outer, bool ok, Error *err) {
    CancelWatch ended = cancel_watch_begin(outer);
    return cancel_watch_check(ended, err) && ok;
}

bool cancel_check_thread(Error *err) {
    return cancel_watch_check(thread_watch, err);
}

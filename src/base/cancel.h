// How long work learns that its statement has been cancelled. Any thread may set the flag, and the
// work asks after every few milliseconds at most. A NULL flag is never set.
#pragma once

#include <stdatomic.h>

#include "base/error.h"

bool cancel_is_requested(const atomic_bool *cancelled);

static inline bool cancel_fail(Error *err) {
    return FAIL(err, SQLSTATE_QUERY_CANCELED, "canceling statement due to user request");
}

static inline bool cancel_fail_as_timeout(Error *err) {
    return FAIL(err, SQLSTATE_QUERY_CANCELED, "canceling statement due to statement timeout");
}

MUST_USE static inline bool cancel_check(const atomic_bool *cancelled, Error *err) {
    return !cancel_is_requested(cancelled) || cancel_fail(err);
}

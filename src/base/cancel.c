#include "base/cancel.h"

// Not inline, so that the fault sweeps can stand in for it and cancel at any check.
bool cancel_is_requested(const atomic_bool *cancelled) {
    return cancelled && atomic_load(cancelled);
}

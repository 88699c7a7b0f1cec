// An arena that lives for as long as any other arena holds it. Versions of a table or of a schema
// share their unchanged parts this way, so undoing a change is letting go of the new version.
// Threads: one at a time, for a shared arena and all of its holders.
#pragma once

#include "base/arena.h"

typedef struct SharedArena {
    Arena arena;
    size_t holder_count;
} SharedArena;

// Charged to the holder's account. NULL on failure.
MUST_USE SharedArena *shared_new(Arena *holder, Error *err);
MUST_USE bool shared_hold(SharedArena *shared, Arena *holder, Error *err);

// For a holder that is not an arena.
void shared_retain(SharedArena *shared);
void shared_release(SharedArena *shared);

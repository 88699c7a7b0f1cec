// Numbers that a holder lays claim to in a folder. They write nothing, and end with a process that
// dies. Any number of holders may claim the same number. On a disk they are the kernel's locks on
// the folder, which every process sees. A bucket has no locks, so only this process sees those.
// Ownership: the caller closes them. Threads: one at a time for each Claims, which must not move.
#pragma once

#include <pthread.h>

#include "base/error.h"

typedef struct ClaimPlace {
    const char *folder;
    pthread_mutex_t lock;
    struct HeldClaim *held; // A list, if the folder is in a bucket.
} ClaimPlace;

// Borrows `folder`.
static inline ClaimPlace claim_place(const char *folder) {
    return (ClaimPlace){.folder = folder, .lock = PTHREAD_MUTEX_INITIALIZER};
}

// Zeroed, it is closed.
typedef struct Claims {
    ClaimPlace *place; // NULL unless it is open.
    int descriptor;    // -1 in a bucket.
} Claims;

// Leaves `out` closed if a disk has no such folder.
MUST_USE bool claims_open(ClaimPlace *place, Claims *out, Error *err);

// Gives up all that it holds.
void claims_close(Claims *claims);

MUST_USE bool claims_hold(const Claims *claims, int64_t number, Error *err);
void claims_drop(const Claims *claims, int64_t number);

// The lowest number from `first` to `last` that another holds, or -1.
MUST_USE bool claims_lowest(const Claims *claims, int64_t first, int64_t last, int64_t *out,
                            Error *err);

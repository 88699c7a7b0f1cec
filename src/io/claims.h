// Numbers that a process lays claim to in a folder, for every other thread and process to see. They
// are the kernel's locks on the folder, so they write nothing and end with a process that dies. Any
// number of holders may claim the same number.
// Ownership: the caller closes them. Threads: one at a time.
#pragma once

#include "base/error.h"

// Zeroed, it is closed.
typedef struct Claims {
    const char *folder; // NULL unless it is open.
    int descriptor;
} Claims;

// Leaves `out` closed if there is no such folder. Borrows `folder`.
MUST_USE bool claims_open(const char *folder, Claims *out, Error *err);

// Gives up all that it holds.
void claims_close(Claims *claims);

MUST_USE bool claims_hold(const Claims *claims, int64_t number, Error *err);
void claims_drop(const Claims *claims, int64_t number);

// The lowest number from `first` to `last` that another holds, or -1.
MUST_USE bool claims_lowest(const Claims *claims, int64_t first, int64_t last, int64_t *out,
                            Error *err);

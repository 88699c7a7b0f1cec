// The program through which a person reads a query's whole result. It starts with the first rows,
// so that the progress bar has the terminal until then. Ownership: `arena` holds the buffers.
// Threads: one.
#pragma once

#include <sys/types.h>

#include "cli/output/destination.h"

typedef struct Pager {
    Destination destination;
    pid_t child; // 0 unless it is running.
} Pager;

Pager pager_new(Arena *arena);

// Does nothing if it is running.
MUST_USE bool pager_start(Pager *pager, Error *err);

// Ends its input and waits for the person to leave it. Does nothing unless it is running.
MUST_USE bool pager_finish(Pager *pager, Error *err);

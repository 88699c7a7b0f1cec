// What SQL functions can ask of the column cache, which lies in a layer above them.
// Threads: any.
#pragma once

#include "base/arena.h"

typedef struct CacheControl {
    // Gives the number of entries dropped.
    bool (*drop)(const void *context, uint64_t *entries, Error *err);
    // Reads every column of the table, and counts its rows.
    bool (*warm)(const void *context, const char *table, Arena *scratch, uint64_t *rows,
                 Error *err);
    const void *context;
} CacheControl;

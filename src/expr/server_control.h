// What SQL functions can ask of the server, which lies in a layer above them.
// Threads: any.
#pragma once

#include "base/error.h"

typedef struct ServerControl {
    int32_t pid;        // Of the connection that asks.
    int64_t started_at; // A timestamptz.
    bool (*signal)(const void *context, int32_t pid, bool terminates, bool *found, Error *err);
    bool (*reload)(const void *context, bool *requested, Error *err);
    const void *context;
} ServerControl;

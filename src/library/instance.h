// A database as the library holds it.
// Ownership: its handle, which each of its sessions holds. Threads: any.
#pragma once

#include <pthread.h>

#include "engine/database.h"
#include "library/handle.h"

typedef struct Instance {
    Handle handle;
    Database *database;
    char *spill_directory;
} Instance;

// As tarn_open.
MUST_USE bool instance_open(const char *location, const char *const *options, uint64_t *id,
                            Error *err);

// What a database keeps for reaching URLs: its secrets, its connections, and what it has learnt.
// Ownership: the arena given to remote_new. Threads: any.
#pragma once

#include <pthread.h>

#include "io/context.h"
#include "io/spill.h"

typedef struct KnownRegion {
    const char *endpoint, *bucket, *region;
} KnownRegion;

typedef struct Remote {
    Account *account; // For calls that are given no arena.
    struct Network *network;
    struct Identities *identities;
    struct Parking *parking;
    SpillSpace spill_space;
    atomic_size_t gathering_bytes; // The memory in which all uploads gather their next parts.

    pthread_mutex_t lock; // For the rest.
    Arena arena;
    ARRAY(KnownRegion) regions;
} Remote;

// Borrows the secrets and the folder. Reads no file and starts no thread.
MUST_USE bool remote_new(BucketSecrets secrets, SpillFolder *spill_folder, Arena *arena,
                         Remote **out, Error *err);

// Fails with 0A000 if the context reaches only local files.
MUST_USE bool remote_check(const IoContext *io, Error *err);

// Checks that too, and starts an arena that the caller releases.
MUST_USE bool remote_begin_scratch(const IoContext *io, Arena *out, Error *err);

// The region that the bucket of `wanted` was last found in, or NULL.
const char *remote_find_region(Remote *remote, KnownRegion wanted);
MUST_USE bool remote_note_region(Remote *remote, KnownRegion known, Error *err);

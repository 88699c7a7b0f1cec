#include "io/remote/remote.h"

#include "io/remote/credentials.h"
#include "io/remote/network.h"
#include "io/remote/parking.h"

static void drop(void *context) {
    arena_release(&((Remote *)context)->arena);
}

bool remote_new(BucketSecrets secrets, SpillFolder *spill_folder, Arena *arena, Remote **out,
                Error *err) {
    Remote *remote = *out = arena_alloc(arena, sizeof *remote, err);
    TRY(remote);
    *remote = (Remote){.account = arena->account,
                       .spill_space.folder = spill_folder,
                       .lock = PTHREAD_MUTEX_INITIALIZER};
    arena_init(&remote->arena, arena->account);
    return arena_defer(arena, drop, remote, err) && network_new(arena, &remote->network, err) &&
           identities_new(secrets, arena, &remote->identities, err) &&
           parking_new(&remote->spill_space, arena, &remote->parking, err);
}

bool remote_check(const IoContext *io, Error *err) {
    return (io && io->remote) || FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                                      "only a local file can be used here, not a URL");
}

bool remote_begin_scratch(const IoContext *io, Arena *out, Error *err) {
    TRY(remote_check(io, err));
    arena_init(out, io->remote->account);
    return true;
}

static KnownRegion *find_bucket(const Remote *remote, KnownRegion wanted) {
    for (uint32_t i = 0; i < remote->regions.count; i++) {
        KnownRegion *known = &remote->regions.items[i];
        if (strcmp(known->bucket, wanted.bucket) == 0 &&
            strcmp(known->endpoint, wanted.endpoint) == 0)
            return known;
    }
    return NULL;
}

const char *remote_find_region(Remote *remote, KnownRegion wanted) {
    pthread_mutex_lock(&remote->lock);
    const KnownRegion *known = find_bucket(remote, wanted);
    const char *region = known ? known->region : NULL;
    pthread_mutex_unlock(&remote->lock);
    return region;
}

static bool note_region(Remote *remote, KnownRegion fresh, Error *err) {
    Arena *arena = &remote->arena;
    KnownRegion *known = find_bucket(remote, fresh);
    if (known && strcmp(known->region, fresh.region) == 0) return true;
    TRY(arena_keep_text(arena, &fresh.region, err));
    if (known) {
        known->region = fresh.region;
        return true;
    }
    return arena_keep_text(arena, &fresh.endpoint, err) &&
           arena_keep_text(arena, &fresh.bucket, err) &&
           ARRAY_PUSH(arena, &remote->regions, fresh, err);
}

bool remote_note_region(Remote *remote, KnownRegion known, Error *err) {
    pthread_mutex_lock(&remote->lock);
    bool ok = note_region(remote, known, err);
    pthread_mutex_unlock(&remote->lock);
    return ok;
}

#include "io/remote/parking.h"

#include <pthread.h>

struct Parking {
    pthread_mutex_t lock;
    SpillFile *file;
    size_t parked_count;
};

bool parking_new(SpillSpace *space, Arena *arena, Parking **out, Error *err) {
    Parking *parking = *out = arena_alloc(arena, sizeof *parking, err);
    TRY(parking);
    *parking = (Parking){.lock = PTHREAD_MUTEX_INITIALIZER};
    return spill_file_new(space, NULL, arena, &parking->file, err);
}

bool parking_put(Parking *parking, const void *data, size_t bytes, Parked *out, Error *err) {
    pthread_mutex_lock(&parking->lock);
    *out = (Parked){spill_file_size(parking->file), bytes};
    bool ok = spill_file_append(parking->file, data, bytes, err);
    parking->parked_count += ok;
    if (parking->parked_count == 0) spill_file_clear(parking->file);
    pthread_mutex_unlock(&parking->lock);
    return ok;
}

bool parking_read(Parking *parking, Parked parked, void *out, Error *err) {
    return spill_file_read(parking->file, parked.offset, parked.bytes, out, err);
}

void parking_free(Parking *parking, Parked parked) {
    pthread_mutex_lock(&parking->lock);
    if (--parking->parked_count == 0)
        spill_file_clear(parking->file);
    else
        spill_file_discard(parking->file, parked.offset, parked.bytes);
    pthread_mutex_unlock(&parking->lock);
}

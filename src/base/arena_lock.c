#include "base/arena_lock.h"

#include "base/short_lock.h"

static void destroy_lock(void *lock) {
    pthread_mutex_destroy(lock);
}

bool arena_lock_init(Arena *arena, pthread_mutex_t *lock, Error *err) {
    short_lock_init(lock);
    return arena_defer(arena, destroy_lock, lock, err);
}

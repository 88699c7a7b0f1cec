// A mutex that lives as long as an arena.
#pragma once

#include <pthread.h>

#include "base/arena.h"

// Makes `*lock` usable until the arena is released.
MUST_USE bool arena_lock_init(Arena *arena, pthread_mutex_t *lock, Error *err);

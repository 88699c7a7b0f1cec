// A mutex that is held for well under a microsecond, so a thread that finds it taken spins briefly
// before it sleeps. Otherwise each collision would cost both threads a system call.
#pragma once

#include <pthread.h>

static inline void short_lock_init(pthread_mutex_t *lock) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
#ifdef __GLIBC__
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ADAPTIVE_NP);
#endif
    pthread_mutex_init(lock, &attributes);
    pthread_mutexattr_destroy(&attributes);
}

#include "base/thread.h"

#include <errno.h>
#include <signal.h>
#include <sys/eventfd.h>

#include "base/pages.h"

bool thread_start(void *(*run)(void *), void *context, pthread_t *out, Error *err) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);
    int failure = pthread_create(out, &attributes, run, context);
    pthread_attr_destroy(&attributes);
    return !failure || FAIL(err, SQLSTATE_INSUFFICIENT_RESOURCES, "could not start a thread: %s",
                            strerror(failure));
}

bool quiet_thread_start(void *(*run)(void *), void *context, pthread_t *out, Error *err) {
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    bool ok = thread_start(run, context, out, err);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return ok;
}

// Room below the caller's frame for the calls that do the releasing.
#define STACK_MARGIN_BYTES KIB

void thread_release_stack(void) {
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return;
    void *bottom;
    size_t bytes;
    pthread_attr_getstack(&attributes, &bottom, &bytes);
    pthread_attr_destroy(&attributes);
    uintptr_t in_use = (uintptr_t)__builtin_frame_address(0) - STACK_MARGIN_BYTES;
    pages_release(bottom, in_use - (uintptr_t)bottom);
}

bool event_create(int *out, Error *err) {
    *out = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return *out >= 0 ||
           FAIL(err, SQLSTATE_SYSTEM_ERROR, "could not create an event: %s", strerror(errno));
}

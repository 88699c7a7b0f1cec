#include "engine/thread.h"

#include "sched/scheduler.h"

bool thread_start(void *(*run)(void *), void *context, pthread_t *out, Error *err) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);
    int failure = pthread_create(out, &attributes, run, context);
    pthread_attr_destroy(&attributes);
    return !failure || FAIL(err, SQLSTATE_INSUFFICIENT_RESOURCES, "could not start a thread: %s",
                            strerror(failure));
}

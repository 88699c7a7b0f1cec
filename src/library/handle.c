#include "library/handle.h"

#include <pthread.h>

enum { BUCKET_COUNT = 256 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Handle *buckets[BUCKET_COUNT];
static uint64_t last_id;
static uint64_t last_inherited_id; // Changes only while the process has one thread.

static void lock_handles(void) {
    pthread_mutex_lock(&lock);
}

static void unlock_handles(void) {
    pthread_mutex_unlock(&lock);
}

static void disown_in_child(void) {
    last_inherited_id = last_id;
    unlock_handles();
}

static void watch_forks(void) {
    pthread_atfork(lock_handles, unlock_handles, disown_in_child);
}

uint64_t handle_open(Handle *handle) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    lock_handles();
    uint64_t id = handle->id = ++last_id;
    handle->holders = 1;
    handle->next = buckets[id % BUCKET_COUNT];
    buckets[id % BUCKET_COUNT] = handle;
    unlock_handles();
    return id;
}

// Points at a NULL if there is none.
static Handle **find_link(HandleKind kind, uint64_t id) {
    Handle **link = &buckets[id % BUCKET_COUNT];
    while (*link && ((*link)->id != id || (*link)->kind != kind))
        link = &(*link)->next;
    return link;
}

void handle_close(HandleKind kind, uint64_t id) {
    if (id <= last_inherited_id) return;
    lock_handles();
    Handle **link = find_link(kind, id);
    Handle *handle = *link;
    if (handle) *link = handle->next;
    unlock_handles();
    if (handle) handle_release(handle);
}

static const char *noun_of(HandleKind kind) {
    return kind == HANDLE_DATABASE ? "database" : "connection";
}

bool handle_check_not_inherited(const Handle *handle, Error *err) {
    if (handle->id > last_inherited_id) return true;
    error_set(err, 0, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE,
              "the %s belongs to the process that this one was forked from", noun_of(handle->kind));
    error_hint(err, "Open the database again in this process.");
    return false;
}

Handle *handle_find(HandleKind kind, uint64_t id, Error *err) {
    lock_handles();
    Handle *handle = *find_link(kind, id);
    if (!handle)
        error_set(err, 0, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE, "the %s is not open",
                  noun_of(kind));
    else if (handle_check_not_inherited(handle, err))
        handle->holders++;
    else
        handle = NULL;
    unlock_handles();
    return handle;
}

void handle_release(Handle *handle) {
    if (--handle->holders == 0) handle->destroy(handle);
}

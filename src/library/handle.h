// The objects that the library's callers know by number. A number is never used twice, so a stale
// one finds nothing instead of freed memory. The child of a fork() forgets them all, since their
// threads do not exist there.
// Ownership: an object lasts while it is open or held. Threads: any.
#pragma once

#include <stdatomic.h>

#include "base/error.h"

typedef enum HandleKind { HANDLE_DATABASE, HANDLE_CONNECTION } HandleKind;

// The first member of its object.
typedef struct Handle {
    HandleKind kind;
    void (*destroy)(struct Handle *handle);
    uint64_t id;
    atomic_size_t holders;
    struct Handle *next;
} Handle;

// Gives the id of a handle that has its kind and its `destroy`.
uint64_t handle_open(Handle *handle);

// Does nothing unless it is open.
void handle_close(HandleKind kind, uint64_t id);

// Holds an open one until handle_release. Fails with 55000 if there is none.
MUST_USE Handle *handle_find(HandleKind kind, uint64_t id, Error *err);

void handle_release(Handle *handle);

// Fails with 55000 if it comes from before a fork(). Its object must then be left alone.
MUST_USE bool handle_check_not_inherited(const Handle *handle, Error *err);

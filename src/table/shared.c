#include "table/shared.h"

void shared_retain(SharedArena *shared) {
    shared->holder_count++;
}

void shared_release(SharedArena *shared) {
    if (--shared->holder_count > 0) return;
    Arena arena = shared->arena; // `shared` lies within it.
    arena_release(&arena);
}

static void let_go(void *shared) {
    shared_release(shared);
}

bool shared_hold(SharedArena *shared, Arena *holder, Error *err) {
    shared_retain(shared);
    return arena_defer(holder, let_go, shared, err);
}

SharedArena *shared_new(Arena *holder, Error *err) {
    Arena arena;
    arena_init(&arena, holder->account);
    SharedArena *shared = arena_alloc(&arena, sizeof *shared, err);
    if (!shared) return NULL;
    shared->arena = arena;
    return shared_hold(shared, holder, err) ? shared : NULL;
}

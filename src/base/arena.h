// An arena holds memory that shares one lifetime: a statement, a query, a batch. Nothing is freed
// singly. Releasing the arena first runs the clean-ups registered with it, newest first, so an
// error path is a plain return.
// Threads: one at a time.
#pragma once

#include "base/account.h"

// How far past the end of an arena_buffer a vectorised loop may read or write.
enum { BUFFER_SLACK_BYTES = 64 };

typedef struct Arena {
    Account *account;
    uint8_t *next, *end;
    struct ArenaChunk *chunks;
    struct ArenaCleanup *cleanups;
    size_t next_chunk_bytes;
} Arena;

// Takes no memory until the first allocation.
void arena_init(Arena *arena, Account *account);

// Gives everything back. The arena can be used again.
void arena_release(Arena *arena);

// Like arena_release, but keeps enough to serve the same allocations again without the pool.
void arena_reset(Arena *arena);

// An arena that is released with its parent, or earlier. A NULL account means the parent's.
MUST_USE Arena *arena_child(Arena *parent, Account *account, Error *err);

// If registering fails, `cleanup` runs at once.
MUST_USE bool arena_defer(Arena *arena, void (*cleanup)(void *), void *context, Error *err);

// Zeroed and aligned for any type. A size of zero still gives a pointer.
MUST_USE void *arena_alloc(Arena *arena, size_t bytes, Error *err);
MUST_USE void *arena_array(Arena *arena, size_t count, size_t item_bytes, Error *err);

// Not zeroed. Aligned to a cache line and followed by BUFFER_SLACK_BYTES.
MUST_USE void *arena_buffer(Arena *arena, size_t count, size_t item_bytes, Error *err);

// Not zeroed and not aligned: for the bytes of strings.
MUST_USE char *arena_bytes(Arena *arena, size_t bytes, Error *err);

MUST_USE void *arena_copy(Arena *arena, const void *source, size_t bytes, Error *err);

// These two end the text with a NUL.
MUST_USE char *arena_text(Arena *arena, const char *text, size_t length, Error *err);
MUST_USE PRINTF_LIKE(3, 4) char *arena_format(Arena *arena, Error *err, const char *format, ...);

// Points `*text` at a copy of itself, unless it is NULL.
MUST_USE bool arena_keep_text(Arena *arena, const char **text, Error *err);

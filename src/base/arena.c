#include "base/arena.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/cancel_watch.h"
#include "base/long_bytes.h"
#include "base/poison.h"

#define MAX_GROWTH_BYTES (256 * KIB)
#define MAX_KEPT_BYTES (2 * MIB)
// Beyond any budget, and small enough that sums of sizes cannot wrap.
#define IMPOSSIBLE_BYTES (SIZE_MAX / 4)

enum { HEADER_BYTES = CACHE_LINE_BYTES, ANY_ALIGNMENT = 16 };

typedef struct ArenaChunk {
    struct ArenaChunk *previous;
    size_t bytes;
} ArenaChunk;

typedef struct ArenaCleanup {
    struct ArenaCleanup *previous;
    void (*run)(void *);
    void *context;
} ArenaCleanup;

void arena_init(Arena *arena, Account *account) {
    *arena = (Arena){.account = account, .next_chunk_bytes = POOL_PAGE_BYTES};
}

static void run_cleanups(Arena *arena) {
    while (arena->cleanups) {
        ArenaCleanup *cleanup = arena->cleanups;
        arena->cleanups = cleanup->previous;
        cleanup->run(cleanup->context);
    }
}

void arena_release(Arena *arena) {
    run_cleanups(arena);
    while (arena->chunks) {
        ArenaChunk *chunk = arena->chunks;
        arena->chunks = chunk->previous;
        account_give(arena->account, chunk, chunk->bytes);
    }
    arena_init(arena, arena->account);
}

static void start_chunk(Arena *arena, ArenaChunk *chunk) {
    arena->next = (uint8_t *)chunk + HEADER_BYTES;
    arena->end = (uint8_t *)chunk + chunk->bytes;
    POISON(arena->next, chunk->bytes - HEADER_BYTES);
}

void arena_reset(Arena *arena) {
    run_cleanups(arena);
    if (!arena->chunks) return;
    if (!arena->chunks->previous && arena->chunks->bytes <= MAX_KEPT_BYTES) {
        start_chunk(arena, arena->chunks);
        return;
    }
    size_t total_bytes = 0;
    for (const ArenaChunk *chunk = arena->chunks; chunk; chunk = chunk->previous)
        total_bytes += chunk->bytes;
    arena_release(arena);
    arena->next_chunk_bytes = MIN(total_bytes, MAX_KEPT_BYTES);
}

static NO_INLINE void *allocate_in_new_chunk(Arena *arena, size_t bytes, Error *err) {
    if (!cancel_check_thread(err)) return NULL;
    size_t needed = round_up(HEADER_BYTES + bytes + POISON_GAP_BYTES, POOL_PAGE_BYTES);
    size_t chunk_bytes = MAX(needed, arena->next_chunk_bytes);
    ArenaChunk *chunk = account_take(arena->account, chunk_bytes, err);
    if (!chunk) return NULL;
    *chunk = (ArenaChunk){.previous = arena->chunks, .bytes = chunk_bytes};
    arena->chunks = chunk;
    arena->next_chunk_bytes = MIN(arena->next_chunk_bytes * 2, MAX_GROWTH_BYTES);

    // A large allocation gets a chunk to itself, and the current chunk stays open.
    uint8_t *memory = (uint8_t *)chunk + HEADER_BYTES;
    size_t room_left = chunk_bytes - HEADER_BYTES - bytes - POISON_GAP_BYTES;
    POISON(memory + bytes, room_left + POISON_GAP_BYTES);
    if (room_left > (uintptr_t)arena->end - (uintptr_t)arena->next) {
        arena->end = (uint8_t *)chunk + chunk_bytes;
        arena->next = arena->end - room_left;
    }
    return memory;
}

static inline void *allocate(Arena *arena, size_t bytes, size_t alignment, Error *err) {
    bytes = MIN(bytes, IMPOSSIBLE_BYTES);
    size_t padding = -(uintptr_t)arena->next & (alignment - 1);
    size_t room = (uintptr_t)arena->end - (uintptr_t)arena->next;
    if (UNLIKELY(padding + bytes + POISON_GAP_BYTES >= room))
        return allocate_in_new_chunk(arena, bytes, err);
    uint8_t *memory = arena->next + padding;
    arena->next = memory + bytes + POISON_GAP_BYTES;
    UNPOISON(memory, bytes);
    return memory;
}

static size_t array_bytes(size_t count, size_t item_bytes) {
    size_t bytes;
    if (__builtin_mul_overflow(count, item_bytes, &bytes)) return IMPOSSIBLE_BYTES;
    return MIN(bytes, IMPOSSIBLE_BYTES);
}

void *arena_alloc(Arena *arena, size_t bytes, Error *err) {
    void *memory = allocate(arena, bytes, ANY_ALIGNMENT, err);
    return memory && long_bytes_zero(memory, bytes, err) ? memory : NULL;
}

void *arena_array(Arena *arena, size_t count, size_t item_bytes, Error *err) {
    return arena_alloc(arena, array_bytes(count, item_bytes), err);
}

void *arena_buffer(Arena *arena, size_t count, size_t item_bytes, Error *err) {
    size_t bytes = array_bytes(count, item_bytes) + BUFFER_SLACK_BYTES;
    return allocate(arena, bytes, CACHE_LINE_BYTES, err);
}

char *arena_bytes(Arena *arena, size_t bytes, Error *err) {
    return allocate(arena, bytes, 1, err);
}

void *arena_copy(Arena *arena, const void *source, size_t bytes, Error *err) {
    void *copy = allocate(arena, bytes, ANY_ALIGNMENT, err);
    if (copy && bytes > 0) memcpy(copy, source, bytes);
    return copy;
}

char *arena_text(Arena *arena, const char *text, size_t length, Error *err) {
    char *copy = arena_bytes(arena, length + 1, err);
    if (!copy) return NULL;
    if (length > 0) memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

char *arena_format(Arena *arena, Error *err, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t bytes = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = arena_bytes(arena, bytes, err);
    if (!text) return NULL;
    va_start(arguments, format);
    (void)vsnprintf(text, bytes, format, arguments);
    va_end(arguments);
    return text;
}

bool arena_defer(Arena *arena, void (*cleanup)(void *), void *context, Error *err) {
    ArenaCleanup *entry = arena_alloc(arena, sizeof *entry, err);
    if (!entry) {
        cleanup(context);
        return false;
    }
    *entry = (ArenaCleanup){.previous = arena->cleanups, .run = cleanup, .context = context};
    arena->cleanups = entry;
    return true;
}

static void release_child(void *child) {
    arena_release(child);
}

Arena *arena_child(Arena *parent, Account *account, Error *err) {
    // A cache line to itself, because children often belong to different threads.
    Arena *child =
        allocate(parent, round_up(sizeof *child, CACHE_LINE_BYTES), CACHE_LINE_BYTES, err);
    if (!child) return NULL;
    arena_init(child, account ? account : parent->account);
    return arena_defer(parent, release_child, child, err) ? child : NULL;
}

bool arena_keep_text(Arena *arena, const char **text, Error *err) {
    if (!*text) return true;
    *text = arena_text(arena, *text, strlen(*text), err);
    return *text != NULL;
}

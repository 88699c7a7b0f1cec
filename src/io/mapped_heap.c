#include "io/mapped_heap.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "base/poison.h"

// A multiple of every system's page size.
#define SLAB_UNIT_BYTES (256 * KIB)

// Each slab adds at least an eighth to the heap, so this many fill any disk.
enum { MAX_SLABS = 192, SLAB_GROWTH_DIVISOR = 8 };

// Pieces are rounded up to one of four sizes for each power of two, so that freed ones fit again.
enum { CLASS_STEP_BITS = 2, CLASS_COUNT = 64 << CLASS_STEP_BITS };

// A task maps a few megabytes in this time.
enum { WATCH_NS = 2 * 1000 * 1000 };

typedef struct Slab {
    uint8_t *start;
    size_t bytes;
} Slab;

typedef struct FreePiece {
    struct FreePiece *next;
} FreePiece;

struct MappedHeap {
    SpillFile *file;
    size_t resident_bytes;
    pthread_t pager;
    bool has_pager;
    atomic_bool is_closing;
    atomic_uint slab_count; // Those below it can be read without the lock.
    Slab slabs[MAX_SLABS];

    pthread_mutex_t lock;
    Slab unused;
    FreePiece *free_pieces[CLASS_COUNT];
};

// ---- Paging out

// How much of all files the process has resident, or SIZE_MAX if the system does not tell.
static size_t resident_file_bytes(int statm) {
    char text[128] = "";
    if (statm < 0 || pread(statm, text, sizeof text - 1, 0) <= 0) return SIZE_MAX;
    char *next = text;
    size_t pages = 0;
    for (int field = 0; field < 3; field++)
        pages = strtoull(next, &next, 10);
    return pages * (size_t)sysconf(_SC_PAGESIZE);
}

// The pages keep their contents in the system's cache, which writes them out when it needs room.
static void page_out(const MappedHeap *heap) {
    for (unsigned i = 0, count = heap->slab_count; i < count; i++)
        (void)madvise(heap->slabs[i].start, heap->slabs[i].bytes, MADV_DONTNEED);
}

static void *run_pager(void *context) {
    const MappedHeap *heap = context;
    int statm = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    size_t lowest = resident_file_bytes(statm);
    while (!heap->is_closing) {
        (void)nanosleep(&(struct timespec){.tv_nsec = WATCH_NS}, NULL);
        size_t bytes = resident_file_bytes(statm);
        lowest = MIN(lowest, bytes);
        if (bytes == SIZE_MAX || bytes - lowest > heap->resident_bytes) page_out(heap);
    }
    if (statm >= 0) close(statm);
    return NULL;
}

static bool start_pager(MappedHeap *heap, Error *err) {
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    int failure = pthread_create(&heap->pager, NULL, run_pager, heap);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (failure)
        return FAIL(err, SQLSTATE_INSUFFICIENT_RESOURCES, "could not start a thread to spill: %s",
                    strerror(failure));
    heap->has_pager = true;
    return true;
}

// ---- Pieces

// Rounds `*bytes` up to its class.
static size_t size_class(size_t *bytes) {
    size_t pages = divide_up(*bytes, POOL_PAGE_BYTES);
    unsigned shift = MAX(bit_width(pages), CLASS_STEP_BITS + 1) - (CLASS_STEP_BITS + 1);
    size_t steps = divide_up(pages, (size_t)1 << shift);
    *bytes = (steps << shift) * POOL_PAGE_BYTES;
    return ((size_t)shift << CLASS_STEP_BITS) + steps;
}

static bool add_slab(MappedHeap *heap, size_t min_bytes, Error *err) {
    size_t growth = spill_file_size(heap->file) / SLAB_GROWTH_DIVISOR;
    size_t bytes = round_up(MAX(min_bytes, growth), SLAB_UNIT_BYTES);
    void *start;
    TRY(spill_file_map(heap->file, bytes, &start, err));
    assert(heap->slab_count < MAX_SLABS);
    heap->unused = heap->slabs[heap->slab_count] = (Slab){start, bytes};
    heap->slab_count++;
    if (heap->has_pager || spill_file_size(heap->file) <= heap->resident_bytes) return true;
    return start_pager(heap, err);
}

static void *take_locked(MappedHeap *heap, size_t bytes, Error *err) {
    FreePiece **list = &heap->free_pieces[size_class(&bytes)];
    void *piece = *list;
    if (piece) {
        *list = (*list)->next;
        return piece;
    }
    if (bytes > heap->unused.bytes && !add_slab(heap, bytes, err)) return NULL;
    piece = heap->unused.start;
    heap->unused.start += bytes;
    heap->unused.bytes -= bytes;
    return piece;
}

void *mapped_heap_take(MappedHeap *heap, size_t bytes, Error *err) {
    pthread_mutex_lock(&heap->lock);
    void *piece = take_locked(heap, bytes, err);
    pthread_mutex_unlock(&heap->lock);
    return piece;
}

static bool holds(const MappedHeap *heap, const void *piece) {
    for (unsigned i = 0, count = heap->slab_count; i < count; i++)
        if ((uintptr_t)piece - (uintptr_t)heap->slabs[i].start < heap->slabs[i].bytes) return true;
    return false;
}

bool mapped_heap_give(MappedHeap *heap, void *piece, size_t bytes) {
    if (!holds(heap, piece)) return false;
    FreePiece **list = &heap->free_pieces[size_class(&bytes)];
    UNPOISON(piece, bytes);
    pthread_mutex_lock(&heap->lock);
    *(FreePiece *)piece = (FreePiece){.next = *list};
    *list = piece;
    pthread_mutex_unlock(&heap->lock);
    return true;
}

// ---- Making

static void close_heap(void *context) {
    MappedHeap *heap = context;
    heap->is_closing = true;
    if (heap->has_pager) pthread_join(heap->pager, NULL);
    for (unsigned i = 0; i < heap->slab_count; i++)
        (void)munmap(heap->slabs[i].start, heap->slabs[i].bytes);
    pthread_mutex_destroy(&heap->lock);
}

bool mapped_heap_new(SpillFile *file, size_t resident_bytes, Arena *arena, MappedHeap **out,
                     Error *err) {
    MappedHeap *heap = arena_alloc(arena, sizeof *heap, err);
    TRY(*out = heap);
    heap->file = file;
    heap->resident_bytes = resident_bytes;
    pthread_mutex_init(&heap->lock, NULL);
    return arena_defer(arena, close_heap, heap, err);
}

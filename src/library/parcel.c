#include "library/parcel.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

#define HUGE_PAGE_BYTES (2 * MIB)

// Enough for the batches that are being filled, waiting and being read.
enum { SPARE_COUNT = 8 };

struct Parcel {
    atomic_size_t holders;
    size_t used_bytes, bytes;
};

// They need no lock, which a fork() could leave held.
static _Atomic(Parcel *) spares[SPARE_COUNT];

// ---- Memory

static size_t padded_size(size_t bytes) {
    return round_up(bytes, CACHE_LINE_BYTES);
}

static bool is_mapped(size_t bytes) {
    return bytes >= HUGE_PAGE_BYTES;
}

static void *map_huge_pages(size_t bytes) {
    char *start = mmap(NULL, bytes + HUGE_PAGE_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) return NULL;
    size_t lead = -(uintptr_t)start & (HUGE_PAGE_BYTES - 1);
    if (lead > 0) munmap(start, lead);
    munmap(start + lead + bytes, HUGE_PAGE_BYTES - lead);
    madvise(start + lead, bytes, MADV_HUGEPAGE);
    return start + lead;
}

static Parcel *allocate(size_t bytes) {
    for (size_t i = 0; bytes == PARCEL_USUAL_BYTES && i < SPARE_COUNT; i++) {
        Parcel *spare = atomic_exchange(&spares[i], NULL);
        if (spare) return spare;
    }
    return is_mapped(bytes) ? map_huge_pages(bytes) : aligned_alloc(CACHE_LINE_BYTES, bytes);
}

bool parcel_new(size_t bytes, Parcel **out, Error *err) {
    size_t header_bytes = padded_size(sizeof(Parcel));
    bytes = header_bytes + padded_size(bytes);
    // Pages that are never touched cost nothing.
    if (is_mapped(bytes)) bytes = MAX(round_up(bytes, HUGE_PAGE_BYTES), PARCEL_USUAL_BYTES);
    *out = allocate(bytes);
    if (!*out) return fail_out_of_memory(err);
    **out = (Parcel){.holders = 1, .used_bytes = header_bytes, .bytes = bytes};
    return true;
}

void parcel_release(Parcel *parcel) {
    if (--parcel->holders > 0) return;
    size_t bytes = parcel->bytes;
    for (size_t i = 0; bytes == PARCEL_USUAL_BYTES && i < SPARE_COUNT; i++) {
        Parcel *none = NULL;
        if (atomic_compare_exchange_strong(&spares[i], &none, parcel)) return;
    }
    if (is_mapped(bytes))
        munmap(parcel, bytes);
    else
        free(parcel);
}

void parcels_free_spares(void) {
    for (size_t i = 0; i < SPARE_COUNT; i++) {
        Parcel *spare = atomic_exchange(&spares[i], NULL);
        if (spare) munmap(spare, PARCEL_USUAL_BYTES);
    }
}

// ---- Contents

size_t parcel_room(const Parcel *parcel) {
    return parcel->bytes - parcel->used_bytes;
}

void *parcel_take(Parcel *parcel, size_t bytes) {
    char *start = (char *)parcel + parcel->used_bytes;
    size_t padded_bytes = padded_size(bytes);
    parcel->used_bytes += padded_bytes;
    assert(parcel->used_bytes <= parcel->bytes);
    memset(start + bytes, 0, padded_bytes - bytes); // Readers may write the padding to a file.
    return start;
}

size_t parcel_array_bytes(int64_t buffer_count, int64_t child_count) {
    return padded_size((size_t)(buffer_count + child_count) * sizeof(void *) +
                       (size_t)child_count * sizeof(struct ArrowArray));
}

// The caller may have moved a child elsewhere, to keep it for longer.
static void release_array(struct ArrowArray *array) {
    for (int64_t i = 0; i < array->n_children; i++)
        if (array->children[i]->release) array->children[i]->release(array->children[i]);
    array->release = NULL;
    parcel_release(array->private_data);
}

void parcel_array(Parcel *parcel, int64_t length, int64_t buffer_count, int64_t child_count,
                  struct ArrowArray *out) {
    size_t bytes = parcel_array_bytes(buffer_count, child_count);
    struct ArrowArray *children = memset(parcel_take(parcel, bytes), 0, bytes);
    struct ArrowArray **links = (struct ArrowArray **)(children + child_count);
    for (int64_t i = 0; i < child_count; i++)
        links[i] = &children[i];
    parcel->holders++;
    *out = (struct ArrowArray){.length = length,
                               .n_buffers = buffer_count,
                               .n_children = child_count,
                               .buffers = (const void **)(links + child_count),
                               .children = links,
                               .release = release_array,
                               .private_data = parcel};
}

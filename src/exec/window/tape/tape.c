#include "exec/window/tape/tape.h"

#include "base/arena_lock.h"
#include "exec/allowance.h"
#include "kernel/gather.h"
#include "kernel/pack.h"
#include "kernel/sort.h"

// A tape of this size always stays in memory.
enum { SMALL_TAPE_BYTES = 256 };

// Items are read together if no more than a gap lies between them, which is cheaper than a call.
#define MAX_GAP_BYTES (4 * KIB)
#define MAX_READ_BYTES (128 * KIB)

// ---- The store

bool tape_store_init(TapeStore *store, Operator *shared, Error *err) {
    *store = (TapeStore){.shared = shared};
    return arena_lock_init(shared->arena, &store->lock, err) &&
           operator_spill_file(shared, shared->arena, &store->file, err);
}

bool tape_store_has_room(const TapeStore *store, size_t bytes) {
    return !store || operator_bytes(store->shared) + bytes <= operator_allowance(store->shared) >>
                         store->is_halved;
}

typedef struct Reservation {
    TapeStore *store;
    uint64_t offset, bytes;
} Reservation;

static void give_up_reservation(void *context) {
    const Reservation *part = context;
    pthread_mutex_lock(&part->store->lock);
    spill_file_discard(part->store->file, part->offset, part->bytes);
    pthread_mutex_unlock(&part->store->lock);
}

bool tape_store_reserve(TapeStore *store, uint64_t bytes, Arena *arena, uint64_t *offset,
                        Error *err) {
    Reservation *part = arena_alloc(arena, sizeof *part, err);
    TRY(part);
    pthread_mutex_lock(&store->lock);
    *offset = spill_file_size(store->file);
    bool ok = spill_file_extend(store->file, bytes, err);
    pthread_mutex_unlock(&store->lock);
    *part = (Reservation){.store = store, .offset = *offset, .bytes = bytes};
    return ok && arena_defer(arena, give_up_reservation, part, err);
}

// ---- Stretches

bool tape_init(Tape *tape, TapeStore *store, size_t count, size_t width, Arena *arena, Error *err) {
    *tape = (Tape){.store = store, .count = count, .width = width};
    size_t bytes = count * width;
    if (!store || bytes <= SMALL_TAPE_BYTES) {
        tape->items = arena_buffer(arena, count, width, err);
        return tape->items != NULL;
    }
    // Even where there is room, the pool may have no run that is long enough.
    Error ignored = {0};
    if (tape_store_has_room(store, bytes))
        tape->items = arena_buffer(arena, count, width, &ignored);
    return tape->items || tape_store_reserve(store, bytes, arena, &tape->offset, err);
}

void tape_zero(const Tape *tape) {
    if (tape->items) memset(tape->items, 0, tape->count * tape->width);
}

Tape tape_from(const Tape *tape, size_t first) {
    Tape rest = *tape;
    if (!tape_exists(tape)) return rest;
    if (rest.items) rest.items += first * rest.width;
    rest.offset += first * rest.width;
    rest.count -= first;
    return rest;
}

bool tape_copy(const Tape *tape, size_t first, size_t count, void *out, Error *err) {
    assert(first + count <= tape->count);
    size_t start = first * tape->width;
    size_t bytes = count * tape->width;
    if (!tape->items)
        return spill_file_read(tape->store->file, tape->offset + start, bytes, out, err);
    memcpy(out, tape->items + start, bytes);
    return true;
}

void *tape_draft(const Tape *tape, size_t first, size_t count, Arena *scratch, Error *err) {
    assert(first + count <= tape->count);
    if (tape->items) return tape->items + first * tape->width;
    return arena_buffer(scratch, count, tape->width, err);
}

const void *tape_read(const Tape *tape, size_t first, size_t count, Arena *scratch, Error *err) {
    void *items = tape_draft(tape, first, count, scratch, err);
    return tape->items || (items && tape_copy(tape, first, count, items, err)) ? items : NULL;
}

bool tape_write(const Tape *tape, size_t first, size_t count, const void *items, Error *err) {
    assert(first + count <= tape->count);
    size_t start = first * tape->width;
    size_t bytes = count * tape->width;
    if (!tape->items)
        return spill_file_write(tape->store->file, tape->offset + start, items, bytes, err);
    if (items != tape->items + start) memcpy(tape->items + start, items, bytes);
    return true;
}

// ---- Lists of places

static void gather_items(const void *items, size_t width, const uint32_t *places, uint32_t count,
                         void *out) {
    size_t words = width / sizeof(uint64_t);
    if (words > 2)
        pack_kernels()->take_rows(items, words, words, places, count, false, out);
    else
        gather_kernels()->gather(items, width, places, count, out);
}

// Reads each cluster of places at once. An entry's row holds its number in the list.
static bool gather_clusters(const Tape *tape, const uint32_t *places, uint32_t count, uint8_t *out,
                            Arena *scratch, Error *err) {
    size_t width = tape->width;
    size_t max_items = divide_up(MAX_READ_BYTES, width);
    SortEntry *entries = arena_buffer(scratch, count, 2 * sizeof *entries, err);
    uint64_t *numbers = entries ? arena_buffer(scratch, count, sizeof *numbers, err) : NULL;
    uint8_t *items = numbers ? arena_buffer(scratch, max_items, width, err) : NULL;
    TRY(items);
    for (uint32_t i = 0; i < count; i++) {
        numbers[i] = i;
        entries[i] = (SortEntry){.digit = places[i], .row = &numbers[i]};
    }
    sort_kernels()->sort(entries, entries + count, count);
    for (uint32_t start = 0, end = 1; start < count; start = end++) {
        uint64_t first = entries[start].digit;
        while (end < count && entries[end].digit - first < max_items &&
               (entries[end].digit - entries[end - 1].digit) * width <= MAX_GAP_BYTES)
            end++;
        TRY(tape_copy(tape, first, entries[end - 1].digit - first + 1, items, err));
        for (uint32_t i = start; i < end; i++)
            memcpy(out + *entries[i].row * width, items + (entries[i].digit - first) * width,
                   width);
    }
    return true;
}

static bool gather_from_disk(const Tape *tape, const uint32_t *places, uint32_t count, void *out,
                             Arena *scratch, Error *err) {
    uint32_t first = UINT32_MAX;
    uint32_t last = 0;
    for (uint32_t i = 0; i < count; i++) {
        first = MIN(first, places[i]);
        last = MAX(last, places[i]);
    }
    size_t span = (size_t)last - first + 1;
    if (span > 2 * (size_t)count && span * tape->width > MAX_READ_BYTES)
        return gather_clusters(tape, places, count, out, scratch, err);
    const void *items = tape_read(tape, first, span, scratch, err);
    uint32_t *near_places = items ? arena_buffer(scratch, count, sizeof *near_places, err) : NULL;
    TRY(near_places);
    for (uint32_t i = 0; i < count; i++)
        near_places[i] = places[i] - first;
    gather_items(items, tape->width, near_places, count, out);
    return true;
}

bool tape_gather(const Tape *tape, const uint32_t *places, uint32_t count, void *out,
                 Arena *scratch, Error *err) {
    if (count == 0) return true;
    if (tape->items) {
        gather_items(tape->items, tape->width, places, count, out);
        return true;
    }
    Arena own;
    arena_init(&own, scratch->account);
    bool ok = gather_from_disk(tape, places, count, out, &own, err);
    arena_release(&own);
    return ok;
}

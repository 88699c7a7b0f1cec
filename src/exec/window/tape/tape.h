// A tape is an array of a window's block or index. It lies in memory if the operator's allowance
// has room for it, and otherwise in a spill file. Methods read and write tapes a stretch or a list
// of places at a time, so each of them works on a partition of any size.
// Ownership: the arena that it is given, which also frees its part of the file. Threads: any, while
// none reads what another is writing.
#pragma once

#include <pthread.h>

#include "exec/operator.h"
#include "io/spill.h"

// Where one operator's tapes go. A NULL store keeps everything in memory.
typedef struct TapeStore {
    Operator *shared;
    bool is_halved;       // It leaves half of the allowance for reading spilled rows back.
    atomic_bool has_text; // Some column's text is in the file.
    pthread_mutex_t lock; // For the file's size.
    SpillFile *file;
} TapeStore;

// Must come before the arenas of its tapes are made.
MUST_USE bool tape_store_init(TapeStore *store, Operator *shared, Error *err);

bool tape_store_has_room(const TapeStore *store, size_t bytes);

// Sets aside a part of the file, full of zeros, for as long as `arena` lives.
MUST_USE bool tape_store_reserve(TapeStore *store, uint64_t bytes, Arena *arena, uint64_t *offset,
                                 Error *err);

// A zeroed one is absent.
typedef struct Tape {
    uint8_t *items; // NULL if they are in the store's file.
    TapeStore *store;
    uint64_t offset;
    size_t count, width; // The width is 1, 2, 4 or a multiple of 8 bytes.
} Tape;

MUST_USE bool tape_init(Tape *tape, TapeStore *store, size_t count, size_t width, Arena *arena,
                        Error *err);

// Makes all the items of a new tape zero.
void tape_zero(const Tape *tape);

static inline bool tape_exists(const Tape *tape) {
    return tape->width > 0;
}

// The same tape without the items before `first`.
Tape tape_from(const Tape *tape, size_t first);

MUST_USE bool tape_copy(const Tape *tape, size_t first, size_t count, void *out, Error *err);

// The items where they lie, or else a copy in `scratch`. NULL on failure.
MUST_USE const void *tape_read(const Tape *tape, size_t first, size_t count, Arena *scratch,
                               Error *err);

// Copies the items at some places, which may come in any order. `out` has buffer slack.
MUST_USE bool tape_gather(const Tape *tape, const uint32_t *places, uint32_t count, void *out,
                          Arena *scratch, Error *err);

// Room in which to make items for tape_write, which then need not copy them. NULL on failure.
MUST_USE void *tape_draft(const Tape *tape, size_t first, size_t count, Arena *scratch, Error *err);

MUST_USE bool tape_write(const Tape *tape, size_t first, size_t count, const void *items,
                         Error *err);

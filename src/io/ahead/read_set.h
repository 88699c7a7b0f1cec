// Ranges that are read ahead together and let go together. Each request is a piece, which starts
// when its window has room. A file knows its pieces, so file_read finds the bytes there and formats
// need not know of any of this. A read that no piece serves is slower, never wrong.
// Ownership: whoever holds a set clears it before its window ends. Threads: any.
#pragma once

#include "io/ahead/read_list.h"
#include "io/ahead/read_window.h"

// Only `window` is the holder's to set. The rest starts out zeroed.
typedef struct ReadSet {
    ReadWindow *window;
    Arena arena;
    struct ReadPiece *first, *last;
    struct ReadPiece *unstarted; // None before it is waiting for room.
    atomic_uint awaited_count, visitor_count;
} ReadSet;

MUST_USE bool read_set_add(ReadSet *set, ReadList *list, Error *err);

// Whether a list of this size is held whole, so that it may have several readers.
bool read_set_holds_whole(size_t window_bytes, uint64_t bytes);

// Starts the pieces that there is room for, and returns whether none is left waiting.
bool read_set_start(ReadSet *set, bool is_urgent);

// Whether those have arrived, or failed. A failure shows when its bytes are read.
static inline bool read_set_has_arrived(const ReadSet *set) {
    return set->awaited_count == 0;
}

// Counts a wait for the set in its file's traffic.
void read_set_note_wait(ReadSet *set, uint64_t waited_ns);

// Abandons what has not arrived. The set can be used again.
void read_set_clear(ReadSet *set);

// Gives the first bytes of the range, as far as one piece has them, and none if no piece does.
MUST_USE bool read_sets_serve(const File *file, uint64_t offset, size_t bytes, uint8_t *out,
                              size_t *length, Error *err);

bool read_sets_cover(const File *file, uint64_t offset, uint64_t bytes);

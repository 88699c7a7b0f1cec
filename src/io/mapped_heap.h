// Memory that lies in a spill file, for structures that are read at any place and are too large for
// the budget. The system pages it in as it is touched, and a thread pages it out again, so that
// only a little of it is resident and the code that uses it need not know.
// Ownership: the arena given to mapped_heap_new. Threads: any.
#pragma once

#include "io/spill.h"

typedef struct MappedHeap MappedHeap;

// Takes over `file`, which must be empty and outlive it. Costs nothing until the first take.
MUST_USE bool mapped_heap_new(SpillFile *file, size_t resident_bytes, Arena *arena,
                              MappedHeap **out, Error *err);

// Returns page-aligned memory with arbitrary contents. Fails as spill_file_append does.
MUST_USE void *mapped_heap_take(MappedHeap *heap, size_t bytes, Error *err);

// Returns false, and does nothing, if the piece is not the heap's.
bool mapped_heap_give(MappedHeap *heap, void *piece, size_t bytes);

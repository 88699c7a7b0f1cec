// The spill file that all versions of some rows in memory share, so that a table needs only one
// descriptor. A part gives its range back when the last version that has it goes.
// Ownership: its holders. Threads: as for SharedArena.
#pragma once

#include "table/memory/memory.h"

typedef struct PartFile PartFile;

MUST_USE bool part_file_new(SpillSpace *space, Arena *holder, PartFile **out, Error *err);
MUST_USE bool part_file_hold(PartFile *file, Arena *holder, Error *err);

// Writes a column of a part, which is flat, and gives what MemoryPart.spilled has for it. The
// part's `arena` holds the file from then on, and has to have the children of the column's type.
MUST_USE bool part_file_write(PartFile *file, const Vector *column, Arena *arena, Arena *scratch,
                              const SpilledBatch **out, Error *err);

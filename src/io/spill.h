// A spill file holds what does not fit in the memory budget. It has no name on disk, so neither an
// error nor a crash leaves anything behind.
#pragma once

#include "base/arena.h"

// Where a database's spill files go, and how much they hold together.
// Ownership: the database. Threads: any.
typedef struct SpillFolder {
    const char *path;     // NULL for the system's folder for temporary files.
    uint64_t limit_bytes; // 0 for most of what is free there.
    _Atomic uint64_t used_bytes, written_bytes;
} SpillFolder;

// Fails if a folder that was chosen could neither be written nor created. Changes nothing.
MUST_USE bool spill_folder_check(const SpillFolder *folder, Error *err);

// One connection's use of the folder. Threads: any.
typedef struct SpillSpace {
    SpillFolder *folder;
    _Atomic uint64_t written_bytes;
} SpillSpace;

// Ownership: the arena given to spill_file_new. Threads: one writer; any may read what is written.
typedef struct SpillFile SpillFile;

// Touches the disk only at the first write. Adds what it writes to `*counter`, unless NULL.
MUST_USE bool spill_file_new(SpillSpace *space, _Atomic uint64_t *counter, Arena *arena,
                             SpillFile **out, Error *err);

// Where the next write goes.
uint64_t spill_file_size(const SpillFile *file);

// Fails with 53100 if the folder is full or at its limit, and otherwise with 58030.
MUST_USE bool spill_file_append(SpillFile *file, const void *data, size_t bytes, Error *err);

// Adds `bytes` that read as zeros. Fails as an append does.
MUST_USE bool spill_file_extend(SpillFile *file, uint64_t bytes, Error *err);

// Overwrites a part of the file. Any thread may, while no other uses that part.
MUST_USE bool spill_file_write(const SpillFile *file, uint64_t offset, const void *data,
                               size_t bytes, Error *err);

MUST_USE bool spill_file_read(const SpillFile *file, uint64_t offset, size_t bytes, void *out,
                              Error *err);

// Gives up a range that will not be read again, where the file system can free part of a file.
void spill_file_discard(SpillFile *file, uint64_t offset, uint64_t bytes);

// The file keeps it. There is none before the first write.
int spill_file_descriptor(const SpillFile *file);

// Frees all that it holds. It can be written again.
void spill_file_clear(SpillFile *file);

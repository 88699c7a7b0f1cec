// Ranges of remote files that are about to be read, and how they are cut and merged into requests.
// Ownership: `arena`. Threads: one at a time.
#pragma once

#include "io/file.h"

typedef struct FileRange {
    const File *file;
    uint64_t start, end;
} FileRange;

typedef struct ReadList {
    Arena *arena;
    ARRAY(FileRange) ranges;
    uint64_t bytes;
    bool may_stop_early; // Its readers may want only the start of each range.
    // Set for such a list, and for one that is too large to hold. A long range is then fetched as
    // its one reader advances, and what that has passed is let go.
    bool is_gradual;
} ReadList;

// Leaves out a local file, and whatever lies beyond a file's end.
MUST_USE bool read_list_add(ReadList *list, const File *file, uint64_t offset, uint64_t bytes,
                            Error *err);

typedef struct PlannedRead {
    FileRange range;
    uint64_t wanted_bytes; // Without the gaps between the ranges that it merges.
    // If it is a piece of a long range in a gradual list: that range. Otherwise zeroed.
    FileRange whole;
} PlannedRead;

typedef ARRAY(PlannedRead) PlannedReads;

// Requests of at most `max_bytes` for what the disk cache lacks. They rise within each file.
MUST_USE bool read_list_plan(ReadList *list, size_t max_bytes, PlannedReads *out, Error *err);

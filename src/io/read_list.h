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
    // Each range has one reader, which goes through it once and may stop early. So a long one is
    // fetched as that reader advances, and what it has passed is let go.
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

// The files in a table's _delta_log, and which of them make up a version.
// Ownership: the arena given to delta_log_new. Threads: one at a time.
#pragma once

#include "io/file.h"
#include "lake/access.h"

typedef struct LogFile {
    const char *name;
    int64_t version;
    uint32_t part, part_count; // Of a checkpoint. Parts count from 1.
    bool is_link;
    ObjectInfo object; // If the log is remote.
} LogFile;

typedef ARRAY(LogFile) LogFiles;

typedef struct DeltaLog {
    const LakeAccess *access;
    const char *root, *name; // The table's.
    const char *folder;
    Arena *arena;
    LogFiles commits;     // By version.
    LogFiles checkpoints; // The same, with the parts of each together. Only the complete ones.
    bool is_whole;        // If not, only the files from a recent checkpoint on have been listed.
} DeltaLog;

// What has to be replayed for a version: a checkpoint, or none, and the commits after it.
typedef struct LogSegment {
    int64_t version;
    LogFiles checkpoint, commits;
} LogSegment;

MUST_USE bool delta_log_new(const LakeAccess *access, const char *root, const char *name,
                            Arena *arena, DeltaLog *out, Error *err);

// Does nothing if that has been done. Fails with 58P01 if the log is missing or empty.
MUST_USE bool delta_log_list_all(DeltaLog *log, Error *err);

// Lists as much as it needs. `version` may be DELTA_NEWEST.
MUST_USE bool delta_log_segment(DeltaLog *log, int64_t version, LogSegment *out, Error *err);

// Moves a segment's start back to an older checkpoint, or to the first commit, if the log allows.
MUST_USE bool delta_log_extend_back(DeltaLog *log, LogSegment *segment, bool *has_moved,
                                    Error *err);

// Fixes the files' versions without asking a store. The guard sees only the links among them.
MUST_USE bool delta_log_find_files(const DeltaLog *log, LogFiles files, Arena *arena, File ***out,
                                   Error *err);

// Has the guard see files that have been found, before they are read.
MUST_USE bool delta_log_admit_files(const DeltaLog *log, File *const *files, uint32_t count,
                                    Arena *arena, Error *err);

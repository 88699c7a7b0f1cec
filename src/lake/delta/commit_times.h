// When a table's versions were made. A commit may record that itself, as an in-commit timestamp.
// Otherwise it is when its file was last modified, but at least a millisecond after the one before.
// Ownership: the log's arena. Threads: as parallel_for.
#pragma once

#include "lake/delta/log.h"
#include "vector/text/text_cursor.h"

typedef struct CommitInfo {
    int64_t version;
    int64_t time; // In microseconds since 1970.
    bool has_own_time;
    TextCursor json; // Of its commitInfo action, or empty.
} CommitInfo;

typedef ARRAY(CommitInfo) CommitInfos;

// Reads all the commits that the log still has, oldest first.
MUST_USE bool delta_read_history(DeltaLog *log, CommitInfos *out, Error *err);

// The version that was the newest at that instant. Fails with 22023 if the log does not reach back
// so far. `zone` is for the message.
MUST_USE bool delta_version_at(DeltaLog *log, int64_t instant, const TimeZone *zone, int64_t *out,
                               Error *err);

// INSERT, UPDATE, DELETE, MERGE and COPY FROM, on temporary and stored tables alike. One query
// finds the changes. The files (or a temporary table's parts) that hold a changed row are then
// written again without it. Nothing is visible before the last step. Ownership: the statement's
// arena.
#pragma once

#include "engine/write/change_target.h"
#include "engine/write/stored.h"

typedef struct Modification {
    Job job;
    ChangeSubject subject;
    const TempRelation *temp; // NULL for a stored table.
    StoredWrite stored;
    DataFiles files; // As they were, unless the statement only adds rows.
    ChangeTarget changes;
    RowTarget target;
    struct CopyStream *stream; // Of COPY FROM, for text.
} Modification;

// Finds the statement's table, and checks that it may be changed.
MUST_USE bool modification_open(Statement *statement, Modification **out, Error *err);

// Plans the statement, and makes `target` for its rows.
MUST_USE bool modification_plan(Modification *modification, Error *err);

// The step that follows the plan's last run.
MUST_USE bool modification_finish(Job *job, Error *err);

// ---- copy/copy_from.c

MUST_USE bool start_copy_from(Statement *statement, FileOptions *options, Error *err);

// INSERT, UPDATE, DELETE and MERGE.
MUST_USE bool start_change(Statement *statement, Error *err);
MUST_USE bool describe_change(Statement *statement, Error *err);

// Takes the rows of a change's plan (plan/change.h) on the workers. It marks the old rows, drops
// repeats of one, checks the new rows and hands them on, and keeps what RETURNING gives.
// Ownership: the caller's, with all that it points to.
#pragma once

#include "plan/change.h"
#include "sql/ast_statement.h"
#include "table/memory/memory.h"
#include "table/write/row_target.h"

typedef struct ChangeTarget {
    AstStatementKind kind;
    const ChangeSubject *subject;
    RowMarks *marks;        // NULL if the statement only adds rows.
    MemoryWriter *returned; // NULL without RETURNING.

    // New rows stay in `held` for as long as they fit, and then go to `files`. Either may be NULL.
    MemoryWriter *held;
    const RowTarget *files;
    size_t max_held_bytes;
    atomic_size_t offered_bytes;

    uint64_t changed_rows;
} ChangeTarget;

// It has no `publish`.
RowTarget change_row_target(ChangeTarget *target);

// A writer of rows with the subject's columns.
MUST_USE bool subject_row_writer(const ChangeSubject *subject, Arena *arena, MemoryWriter **out,
                                 Error *err);

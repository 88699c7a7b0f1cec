// What the planner is told about a table whose rows are written, and what its plans then give.
// Ownership: the statement's arena.
#pragma once

#include "plan/plan.h"
#include "table/row_marks.h"

typedef struct TargetColumn {
    const char *name;
    Type type;
    const struct AstColumn *definition; // May be NULL, and may lack its type.
} TargetColumn;

// A table with two hidden columns that say where each row lies.
typedef struct AddressedTable {
    const Table *table;
    uint32_t file_column;     // An integer.
    uint32_t position_column; // A bigint that counts from 0 in each file.
} AddressedTable;

// The plan of INSERT, UPDATE, DELETE, MERGE or COPY FROM gives a row for each change, with:
//
//     the columns of RETURNING
//     the new row, in the columns' types        not for DELETE
//     the file and position of the old row      for UPDATE, DELETE and MERGE; NULL if it inserts
//     whether there is a new row                for MERGE
//
// A join may give one old row several times.
typedef struct ChangeSubject {
    const char *datastore, *schema, *name; // A temporary table has no datastore.
    uint32_t oid;
    TargetColumn *columns; // Binding may give a bare `numeric` a finer scale.
    uint32_t column_count;
    AddressedTable rows; // For UPDATE, DELETE and MERGE.

    const Table *input; // For COPY FROM.
    bool input_is_by_name;

    uint32_t returned_count; // Set by binding.
} ChangeSubject;

// The plan of a rewrite gives rows that a table has already, in all of its visible columns.
typedef struct Rewrite {
    AddressedTable rows;
    const RowMarks *dropped; // May be NULL.
    const Table *appended;   // Rows that follow. May be NULL.
    ARRAY(SortKey) order;    // Each `column` is a position in the table.
    // If not 0, only the first key is given, and only of one row in so many of each file.
    uint64_t sample_step;
    // If set, only the rows whose first key is not before `from`, and is before `until`, are given.
    const Value *from, *until;
} Rewrite;

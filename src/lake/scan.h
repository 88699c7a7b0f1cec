// Data files as a table that queries can scan. Columns are found by field id, and one that a file
// lacks is NULL there. A file is opened only if its metrics and partition do not rule it out.
// Ownership: the statement's arena, which the definition and the files must outlive.
#pragma once

#include "lake/data_file.h"
#include "sched/parallel.h"

// The hidden columns that follow the definition's. They say where each row lies.
enum {
    LAKE_COLUMN_FILE,        // `_file`, text: the file's full path.
    LAKE_COLUMN_POSITION,    // `_pos`, bigint: counts from 0 in each file.
    LAKE_COLUMN_FILE_NUMBER, // `_file_number`, integer: the file's place in the list.
    LAKE_HIDDEN_COLUMNS
};

// The rows come in the order of the files, which may be none. `label` is for EXPLAIN.
MUST_USE bool lake_table(const LakePlace *place, const LakeDefinition *definition, DataFiles files,
                         const char *label, Workers workers, Arena *arena, const Table **out,
                         Error *err);

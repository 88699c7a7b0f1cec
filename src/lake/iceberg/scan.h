// Data files as a table that queries can scan. Columns are found by field id, and one that a file
// lacks is NULL there. A file is opened only if its metrics and partition do not rule it out.
// Ownership: the statement's arena, which the definition and the files must outlive.
#pragma once

#include "lake/iceberg/data_file.h"
#include "lake/listed/hidden_columns.h"
#include "sched/parallel.h"

// The rows come in the order of the files, which may be none. `label` is for EXPLAIN.
MUST_USE bool lake_table(const LakePlace *place, const LakeDefinition *definition, DataFiles files,
                         const char *label, Workers workers, Arena *arena, const Table **out,
                         Error *err);

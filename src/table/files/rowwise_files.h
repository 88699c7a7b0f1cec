// What a table of row-wise files is made of, for table/files/shares.c to choose from.
#pragma once

#include "table/files/file_set.h"

typedef struct FileStretch {
    const TableFile *file;
    PartRange parts;
} FileStretch;

typedef ARRAY(FileStretch) FileStretches; // At most one for each file, in their order.

typedef struct RowwiseTable {
    Table table;
    const FileSet *set;
    FileStretches stretches;
} RowwiseTable;

MUST_USE bool stretches_table(const FileSet *set, FileStretches stretches, Arena *arena,
                              const Table **out, Error *err);

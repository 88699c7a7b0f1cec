// What a table of columnar files is made of, for table/files/shares.c to choose from.
#pragma once

#include "table/files/file_set.h"

typedef struct FilePart {
    const TableFile *file;
    uint32_t number; // In the file.
    uint64_t first_row, rows;
    uint64_t deleted_rows; // By the file's bitmap.
} FilePart;

typedef struct FilesSource {
    const FileSet *set;
    ARRAY(FilePart) parts;
    const uint32_t *part_ids; // As in ColumnarSource.
    ColumnarSource columnar;
} FilesSource;

// Sets `columnar` from the rest.
MUST_USE bool files_source_table(FilesSource *source, Arena *arena, const Table **out, Error *err);

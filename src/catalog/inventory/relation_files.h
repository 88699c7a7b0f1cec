// The files of a relation and their sizes, as their footers give them.
// Ownership: the arena given. Threads: one at a time.
#pragma once

#include "catalog/relation.h"

typedef struct Sizes {
    uint64_t bytes, uncompressed_bytes;
} Sizes;

typedef struct RelationFile {
    const char *path;
    const DataFile *described;       // NULL for plain files.
    const struct ListedFile *listed; // NULL unless it is a Delta table's.
    uint64_t rows;
    Sizes sizes;
} RelationFile;

typedef struct RelationFiles {
    ARRAY(RelationFile) files;
    uint64_t rows;
    Sizes sizes;
    Sizes *columns; // For each column of the definition, or of the table that plain files make.
} RelationFiles;

// For a loaded relation that is a stored or foreign table, or plain files. Unless it
// `reads_footers` it leaves out the uncompressed and the columns' sizes, and opens only files that
// are not described.
MUST_USE bool relation_measure_files(const CatalogSession *session, const CatalogRelation *relation,
                                     bool reads_footers, Arena *arena, RelationFiles *out,
                                     Error *err);

MUST_USE bool relation_files_add(RelationFiles *all, const LakePlace *place, DataFiles files,
                                 Arena *arena, Error *err);

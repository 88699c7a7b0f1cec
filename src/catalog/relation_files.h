// The files of a relation and their sizes, as their footers give them.
// Ownership: the arena given. Threads: one at a time.
#pragma once

#include "catalog/relation.h"

typedef struct Sizes {
    uint64_t bytes, uncompressed_bytes;
} Sizes;

typedef struct RelationFile {
    const char *path;
    const DataFile *described; // NULL unless the table is a stored one.
    uint64_t rows;
    Sizes sizes;
} RelationFile;

typedef struct RelationFiles {
    ARRAY(RelationFile) files;
    uint64_t rows;
    Sizes sizes;
    Sizes *columns; // For each column of the definition, or of the table that plain files make.
} RelationFiles;

// Reads the footers of a loaded relation that is a stored table or plain files.
MUST_USE bool relation_measure_files(const CatalogSession *session, const CatalogRelation *relation,
                                     Arena *arena, RelationFiles *out, Error *err);

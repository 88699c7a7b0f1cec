// Reads the table that a keeper has pointed to, in whichever format it has.
// Ownership: the arena given to foreign_load. Threads: one at a time.
#pragma once

#include "catalog/inventory/relation_files.h"

// Sets the relation's `definition` and `foreign`. The functions below need that.
MUST_USE bool foreign_load(const CatalogSession *session, CatalogRelation *relation, Arena *arena,
                           Error *err);

typedef struct ForeignFacts {
    const char *id, *folder;
    const LakeVersion *version; // NULL unless it is an Iceberg table.
    const IoContext *io;        // For its files.
    // Set if only the catalog knows which of the folder's metadata files this is.
    const char *current_metadata;
} ForeignFacts;

ForeignFacts foreign_facts(const CatalogRelation *relation);

MUST_USE bool foreign_open_table(const CatalogRelation *relation, Arena *arena, const Table **out,
                                 Error *err);

// The past of an Iceberg table, and that of a Delta table as in relation_open_past.
MUST_USE bool foreign_open_snapshot(const CatalogRelation *relation, const LakeSnapshot *snapshot,
                                    Arena *arena, const Table **out, Error *err);
MUST_USE bool foreign_open_version(const CatalogRelation *relation, bool is_time, int64_t value,
                                   Arena *arena, const Table **out, Error *err);

// Appends the files, without opening any.
MUST_USE bool foreign_list_files(const CatalogRelation *relation, Arena *arena, RelationFiles *out,
                                 Error *err);

// What a Delta table's log says of a column in a file that has `listed`.
void foreign_file_stats(const CatalogRelation *relation, const RelationFile *file, uint32_t column,
                        Arena *scratch, ChunkStats *out);

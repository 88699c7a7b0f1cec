// Presents Iceberg's columns and data files as a listing, for tarn's own tables and for those of
// other engines.
// Ownership: the arena given. Threads: any.
#pragma once

#include "lake/iceberg/data_file.h"
#include "lake/listed/listing.h"

// The details of its columns are LakeColumns, and those of its files LakeFiles.
typedef struct LakeListing {
    Listing listing;
    LakePlace place;
    const Table *table; // The listing's. Only for finding deletes.
} LakeListing;

typedef struct LakeFile {
    const DataFile *data;
    const struct DeleteIndex *deletes; // NULL if the table has none.
} LakeFile;

static inline const LakeFile *lake_file_of(const ListedFile *file) {
    return file->details;
}

// Sets all but the ops, the label and the files.
MUST_USE bool lake_listing_init(LakeListing *lake, const LakePlace *place,
                                const LakeDefinition *definition, Workers workers, Arena *arena,
                                Error *err);

// Describes files of the listing's table. `deletes` may be NULL.
MUST_USE bool lake_listing_describe(const Listing *listing, DataFiles files,
                                    const struct DeleteIndex *deletes, Arena *arena,
                                    ListedFiles *out, Error *err);

// For a listing that has its files.
extern const ListingOps lake_listing_ops;

// As in ListingOps.
MUST_USE bool lake_listing_locate(const Listing *listing, const ListedFile *file, Arena *arena,
                                  const char **out, Error *err);
void lake_listing_stats(const Listing *listing, const ListedFile *file, const ListedColumn *column,
                        Arena *scratch, ChunkStats *out);
bool lake_listing_lacks(const Listing *listing, const ListedFile *file, const ListedColumn *column,
                        const Value *value, Arena *scratch);
MUST_USE bool lake_listing_find_deletes(const Listing *listing, FileDeletes *files, uint32_t count,
                                        Workers workers, Arena *arena, Error *err);

// ---- listing_carry.c

ListingCarrier lake_listing_carry;

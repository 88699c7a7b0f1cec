// Finds which of a snapshot's delete files apply to a data file, by the specification's rules of
// partitions and sequence numbers.
// Ownership: the arena given. It borrows the files. Threads: any.
#pragma once

#include "lake/iceberg/version.h"

typedef struct DeleteIndex DeleteIndex;

// Some of the index's files, in its own memory. Later ones come first.
typedef struct DeleteRun {
    const DataFile *const *items;
    uint32_t count;
} DeleteRun;

MUST_USE bool delete_index_new(const LakeVersion *version, DataFiles deletes, Arena *arena,
                               const DeleteIndex **out, Error *err);

// What an index is made of.
typedef struct DeleteFiles {
    DataFiles local;
    DataFiles global; // Equalities for all partitions.
} DeleteFiles;

// It reorders the lists.
MUST_USE bool delete_index_of(DeleteFiles files, Arena *arena, const DeleteIndex **out, Error *err);

// Appends those that may apply to the file. An index of them gives the same answers for it.
MUST_USE bool delete_index_select(const DeleteIndex *index, const DataFile *file, Arena *arena,
                                  DeleteFiles *out, Error *err);

// Leaves each file in the list once, in no particular order.
void data_files_drop_repeats(DataFiles *files);

// As ListedFile.deleted_rows.
uint64_t delete_index_count(const DeleteIndex *index, const DataFile *file);

// NULL if it has none.
const DataFile *delete_index_vector(const DeleteIndex *index, const DataFile *file);

// Appends the files of positions that may name it. There are none if it has a vector.
MUST_USE bool delete_index_positions(const DeleteIndex *index, const DataFile *file, Arena *arena,
                                     DataFiles *out, Error *err);

// Whether the positions that a delete file has under the data file's path apply to it.
bool delete_positions_apply(const DataFile *deletes, const DataFile *file);

typedef ARRAY(DeleteRun) DeleteRuns;

// Appends a run for each set of fields by which its rows are deleted. A run has all the files of
// its partition that compare those, also the ones that are too old to apply, and so is the same for
// every data file.
MUST_USE bool delete_index_equalities(const DeleteIndex *index, const DataFile *file, Arena *arena,
                                      DeleteRuns *out, Error *err);

// How tables of files are split and sent. A share of columnar files is some of their row groups,
// and one of row-wise files is a run of their parts. Only the files that a share reads are sent.
#pragma once

#include "table/files/file_set.h"
#include "table/travel.h"

// The files of a set that a share reads.
typedef struct FileChoice {
    const FileSet *set;    // The reader's has just those files.
    const uint32_t *files; // Their places in the writer's set.
    uint32_t count;
    PartRange *parts; // For each of them, if they are row-wise.
} FileChoice;

// Carries a set by its recipe. When reading, it comes with `count` and `parts`, and sets `set`.
typedef bool FileSetCarrier(Crate *crate, FileChoice *choice);

// ---- shares.c. As in TableTravel.

MUST_USE bool columnar_files_split(const Table *table, const SplitRequest *request, Arena *arena,
                                   TableShares *out, Error *err);
MUST_USE bool columnar_files_carry(Crate *crate, FileSetCarrier *carry_set, const Table **table);

MUST_USE bool rowwise_files_split(const Table *table, const SplitRequest *request, Arena *arena,
                                  TableShares *out, Error *err);
MUST_USE bool rowwise_files_carry(Crate *crate, FileSetCarrier *carry_set, const Table **table);

// ---- recipe.c, for the sets that file_table_open makes

typedef struct FileRecipe FileRecipe;

// Has the request note the types that its options name, since the reader of a crate has no binder.
MUST_USE bool file_recipe_new(const FileReader *reader, ReadRequest *request, Arena *arena,
                              FileRecipe **out, Error *err);

// Lets a complete set travel, if all its files can.
void file_recipe_attach(FileRecipe *recipe, FileSet *set);

extern const TableTravel columnar_files_travel, rowwise_files_travel;

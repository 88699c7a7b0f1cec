// Chooses which of a table's files are worth writing again, and with which others.
// Ownership: `arena`; the groups borrow the files. Threads: any.
#pragma once

#include "lake/iceberg/version.h"

typedef struct CompactionRules {
    uint64_t file_bytes; // A file under half of this is small.
    // A partition's small files are merged once they are this many, or this large together.
    uint32_t min_files;
    uint64_t merge_bytes;
    // Instead merges all that it can, and leaves no overlap between files of a sorted table.
    bool is_final;
} CompactionRules;

typedef ARRAY(DataFiles) FileGroups;

// Each group lies in one partition. `version` may be NULL.
MUST_USE bool compaction_choose(const LakeDefinition *definition, const LakeVersion *version,
                                DataFiles files, CompactionRules rules, Arena *arena,
                                FileGroups *out, Error *err);

// Rules data files out by what their manifests say: metrics, and the buckets that they lie in.
#pragma once

#include "lake/data_file.h"

typedef ARRAY(uint32_t) FileNumbers;

// The places in `files` of those that may have a row that passes the request's filters. `columns`
// has one for each of the table's, with an id of 0 if the files do not hold it.
MUST_USE bool lake_prune_files(DataFiles files, const LakeColumn *columns,
                               const ScanRequest *request, Arena *arena, FileNumbers *out,
                               Error *err);

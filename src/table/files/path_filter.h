// Rules out files by those of a scan's conditions that their paths decide.
// Ownership: `arena`. Threads: one.
#pragma once

#include "table/files/file_set.h"
#include "table/scan_filter.h"

typedef struct PathFilter {
    const FileSet *set;
    const ScanRequest *request;
    Filter *conditions; // NULL if the paths decide none.
    Arena *scratch;
} PathFilter;

MUST_USE bool path_filter_init(PathFilter *filter, const FileSet *set, const ScanRequest *request,
                               Arena *arena, Error *err);

// A condition that fails rules nothing out: whether a row reaches it shows when the file is read.
bool path_filter_rules_out(const PathFilter *filter, const TableFile *file);

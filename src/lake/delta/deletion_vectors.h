// Finds the deletion vectors that the log describes, in the log itself or in files beside the data.
// Threads: any.
#pragma once

#include "lake/access.h"
#include "lake/listed/listing.h"

// As ListingOps.find_deletes, for the table at `root`. The files' `details` are FileActions.
MUST_USE bool delta_find_deletes(const LakeAccess *access, const char *root, FileDeletes *files,
                                 uint32_t count, Arena *arena, Error *err);

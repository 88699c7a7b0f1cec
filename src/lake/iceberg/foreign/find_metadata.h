// Finds the metadata file that a call means, when it names that file or the table's folder.
#pragma once

#include "lake/access.h"

typedef struct FoundMetadata {
    const char *path;
    const char *folder; // The table's, which has the folder of that file.
} FoundMetadata;

// Asks for the options that choose among a folder's files, and must be the last to ask for any.
MUST_USE bool find_metadata(const LakeCall *call, const char *function, Arena *arena,
                            FoundMetadata *out, Error *err);

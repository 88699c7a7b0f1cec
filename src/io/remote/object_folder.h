// An OutputFolder in a bucket, which cannot rename. No file appears before the folder is published;
// then the new ones appear, several at a time, and last the replaced ones go.
// Ownership: `arena`. Threads: one at a time.
#pragma once

#include "io/output_folder.h"

typedef struct ObjectFolder ObjectFolder;

MUST_USE bool object_folder_create(const IoContext *io, const char *url, FolderMode mode,
                                   Arena *arena, ObjectFolder **out, Error *err);
MUST_USE bool object_folder_add(ObjectFolder *folder, const char *relative_path, Output **out,
                                Error *err);

MUST_USE bool object_folder_hand_over(ObjectFolder *folder, HandedFiles *out, Error *err);
MUST_USE bool object_folder_take_over(ObjectFolder *folder, const HandedFile *file, Error *err);

// If it fails, it removes the new files that replaced none, as far as it can.
MUST_USE bool object_folder_publish(ObjectFolder *folder, Error *err);

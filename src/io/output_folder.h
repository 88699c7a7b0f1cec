// A folder of partitions that is being written. Its files are made in a hidden folder, and move to
// their places only once they are all whole and synced. What a killed process has left is removed
// by the next one that stages a folder there. For a bucket, see io/remote/object_folder.h.
// Ownership: `arena`; releasing it removes what was not published. Threads: one at a time.
#pragma once

#include "base/array.h"
#include "io/output.h"
#include "io/remote/upload.h"

typedef struct OutputFolder OutputFolder;

// What becomes of the things in a folder that is there already.
typedef enum FolderMode {
    FOLDER_MUST_BE_EMPTY,
    FOLDER_REPLACE_PARTITIONS, // Its folders named key=value go, with all that they hold.
    FOLDER_REPLACE_FILES,      // A new file takes the place of one with its name.
    FOLDER_ADD_FILES,          // Nothing is replaced.
} FolderMode;

MUST_USE bool output_folder_create(const IoContext *io, const char *path, FolderMode mode,
                                   Arena *arena, OutputFolder **out, Error *err);

// A staged file at `relative_path`, which has no `.` or `..` in it. The caller finishes it.
MUST_USE bool output_folder_add(OutputFolder *folder, const char *relative_path, Output **out,
                                Error *err);

MUST_USE bool output_folder_publish(OutputFolder *folder, Error *err);

// ---- Files that other processes write. They appear with the rest, and only if they are taken
// over.

typedef struct HandedFile {
    const char *relative_path;
    const char *staged_path; // On a disk, with its size.
    uint64_t bytes;
    UploadTicket ticket; // In a bucket.
} HandedFile;

typedef ARRAY(HandedFile) HandedFiles;

// What another process needs to join it.
const char *output_folder_address(const OutputFolder *folder);

// A folder to add files to and hand over, instead of publishing it. Messages call it `label`.
MUST_USE bool output_folder_join(const IoContext *io, const char *address, const char *label,
                                 Arena *arena, OutputFolder **out, Error *err);

// Its files, which must be finished, then outlast it. `out` lasts only as long as it does.
MUST_USE bool output_folder_hand_over(OutputFolder *folder, HandedFiles *out, Error *err);

MUST_USE bool output_folder_take_over(OutputFolder *folder, const HandedFile *file, Error *err);

// Fails with 58P01 unless this process, too, sees a file of that size. All see the same buckets.
MUST_USE bool output_check_shared(const char *path, uint64_t bytes, Error *err);

// Fails with 58P02.
bool output_folder_fail_as_not_empty(const char *path, Error *err);

// The new files of one transaction. Each gets a name that no other file ever has, and that shows
// that tarn wrote it and whether its writer is still at work. They are synced together at commit,
// and removed unless the commit keeps them.
// Ownership: the arena given to staging_new, which also owns the paths. Threads: any may add files.
#pragma once

#include "io/output.h"
#include "io/store/batch.h"

typedef struct Staging Staging;

typedef struct Writer {
    int64_t id;    // No other transaction has it.
    int64_t start; // The log entry that it began at, or 0 to leave that out of the names.
    // Not 0 in a process that writes for another's transaction: the number of the piece of work,
    // and one that no other attempt at any part of it has. Both go into the names.
    uint32_t errand;
    int64_t attempt;
} Writer;

// Without `syncs`, nothing is made durable.
MUST_USE bool staging_new(const IoContext *io, Writer writer, bool syncs, Arena *arena,
                          Staging **out, Error *err);

// Starts the file `folder`/tarn-WRITER-NUMBER`ending`, making the folder if need be. `arena` owns
// the Output, which the caller finishes with output_finish.
MUST_USE bool staging_create(Staging *staging, const char *folder, const char *ending, Arena *arena,
                             Output **out, const char **path, Error *err);

// ---- For the transaction

typedef struct StagedName {
    char text[96];
} StagedName;

// A new tarn-WRITER-NUMBER or tarn-WRITER-eSTART-NUMBER, with which to start the names of files for
// the next two.
StagedName staging_name(Staging *staging);
MUST_USE bool staging_create_at(Staging *staging, const char *path, Arena *arena, Output **out,
                                Error *err);
MUST_USE bool staging_put_all(Staging *staging, StoredFiles files, Error *err);
MUST_USE bool staging_make_folder(Staging *staging, const char *path, Error *err);

// ---- For a transaction that has others write its files

// The writer for those others, but for its `attempt`. Each call begins another errand.
Writer staging_new_errand(Staging *staging);

// Counts a file of theirs among its own.
MUST_USE bool staging_adopt(Staging *staging, const char *path, Error *err);

// Removes the errand's files in `folder` that were not adopted, as far as it can.
void staging_end_errand(Staging *staging, Writer errand, const char *folder);

// ---- Names, marks and syncing

// Whether the name is one that staging gives, and to which writer.
bool staging_parse_name(const char *name, Writer *writer);

// staging_undo removes the files and folders that were added after the mark was taken.
uint32_t staging_mark(Staging *staging);
void staging_undo(Staging *staging, uint32_t mark);

// Makes every file so far durable, with its name.
MUST_USE bool staging_sync(Staging *staging, Error *err);

// No file so far will be removed.
void staging_keep(Staging *staging);

// The next three are for a disk. Readers see a whole file or none, and it is not removed again. The
// first two fail with 58P02 if the name is taken. Only the first syncs the bytes, and none syncs
// the name.
MUST_USE bool staging_put_if_absent(Staging *staging, const char *path, const void *data,
                                    size_t bytes, Error *err);
MUST_USE bool staging_copy_if_absent(Staging *staging, const char *source, const char *path,
                                     Error *err);
MUST_USE bool staging_replace(Staging *staging, const char *path, const void *data, size_t bytes,
                              Error *err);

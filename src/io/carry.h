// Files, and the means to reach them, in a crate.
//
// The reader gets the version that the writer had, or an error that names the file. An object is
// held to its ETag. A local file is held to its size and modification time, which are the same on
// every machine that shares or mirrors it; where both processes see it on one device of one
// machine, also to its inode and change time.
//
// The reader signs with its own environment and files, and the writer's are never sent. What is
// sent is each secret of the writer's configuration that covers a URL in the crate, and the keys
// that a catalog has vended for a table in it. So a crate is as secret as those, and is never
// shown. A secret that names a profile, a file or a metadata service means the reader's.
#pragma once

#include "base/crate.h"
#include "io/file.h"

// The writer's notes, for Crate.secrets.
typedef struct UsedSecrets {
    const IoContext *io;
    ARRAY(const BucketSecret *) list;
} UsedSecrets;

// When writing, notes that the reader may have to reach this path or URL.
MUST_USE bool crate_note_path(Crate *crate, const char *path);

// Carries the writer's working directory, and the secrets that were noted. When
// reading, `io` is a copy of the reader's own context, and takes them on.
MUST_USE bool crate_io(Crate *crate, const UsedSecrets *used, IoContext *io);

// The same for a table's vended keys.
MUST_USE bool crate_vended_secrets(Crate *crate, IoContext *io);

// False for what came from a pipe, or had to be downloaded.
bool file_can_travel(const File *file);

// The reader finds it through `io`, from crate_io.
MUST_USE bool crate_file(Crate *crate, const IoContext *io, File **file);

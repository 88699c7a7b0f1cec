// What tables need of the place that keeps them: small files that are read and written whole, and
// names that can be claimed only once. Files are listed with path_list. A bucket has no folders to
// make or delete and nothing to sync; its names are claimed with object_put, and never by the last
// two.
// Ownership: results belong to the arena given. Threads: any.
#pragma once

#include "io/paths.h"

typedef struct StoredBytes {
    const char *data; // Followed by a NUL.
    size_t length;
} StoredBytes;

// Fails with 58P01 if there is no such file.
MUST_USE bool store_read(const IoContext *io, const char *path, Arena *arena, StoredBytes *out,
                         Error *err);

// Gives a number that differs between two files that have had this name, or 0 if none has it.
MUST_USE bool store_tag(const IoContext *io, const char *path, uint64_t *out, Error *err);

// A file that is missing already is no fault.
MUST_USE bool store_delete(const IoContext *io, const char *path, Error *err);

// Does nothing to a folder that is not empty.
void store_delete_folder(const char *path);

// Makes the folder and those above it. Adds those that were missing to `made`, outermost first.
MUST_USE bool store_make_folder(const IoContext *io, const char *path, Arena *arena, PathList *made,
                                Error *err);

// Makes a file's bytes, or the names in a folder, outlast a loss of power.
MUST_USE bool store_sync(const char *path, Error *err);

// Gives a file another name in place of its own. Unless it `replaces`, fails with 58P02 if the name
// is taken.
MUST_USE bool store_rename(const char *path, const char *target, bool replaces, Error *err);

// Gives a file a second name. Fails with 58P02 if the name is taken, and with 0A000 if the file
// system cannot.
MUST_USE bool store_link(const char *path, const char *target, Error *err);

// The remote half of a File: one version of an object, read by offset.
// Ownership: the arena given to remote_file_new. Threads: any.
#pragma once

#include "io/file.h"

typedef struct RemoteFile RemoteFile;

// Borrows `io`.
MUST_USE bool remote_file_new(const IoContext *io, const char *url, ObjectInfo info, Arena *arena,
                              RemoteFile **out, FileIdentity *identity, Error *err);

// What finds the same version again.
typedef struct RemoteVersion {
    const char *url;
    ObjectInfo info;
    uint64_t first_read; // Stands for the ETag that the first read met. 0 before that.
} RemoteVersion;

RemoteVersion remote_file_version(const RemoteFile *file);

// Before any read: holds the file to the version that another process's first read met.
void remote_file_expect(RemoteFile *file, uint64_t first_read);

MUST_USE bool remote_file_start_read(RemoteFile *file, uint64_t offset, size_t bytes, void *into,
                                     IoNotice notice, Arena *arena, ObjectCall **out, Error *err);
MUST_USE bool remote_file_finish_read(RemoteFile *file, const char *name, ObjectCall *call,
                                      Error *err);

// For an object that `is_sequential`: copies it to a spill file. Borrows `name`.
MUST_USE bool remote_file_download(const IoContext *io, const char *url, const char *name,
                                   Arena *arena, File **out, Error *err);

// One version of a file, read by offset. Finding a file fixes the version; whatever is read later
// belongs to that version, or the read fails.
// Ownership: the arena given to file_find. Threads: any.
#pragma once

#include "io/remote/object.h"

typedef struct File File;
struct SpillSpace;

// Differs between any two files, and between two versions of one file.
typedef struct FileIdentity {
    uint64_t words[5];
} FileIdentity;

// Opens nothing, so a table may have more files than the process may have descriptors.
MUST_USE bool file_find(const IoContext *io, const char *path, Arena *arena, File **out,
                        Error *err);

// The same, but asks a store nothing, since a listing or a manifest has told of the object. If
// `known.etag` is NULL, the first read fixes the version, and the identity follows from the URL and
// the size alone: that is for files which are never rewritten. A local file is found as above.
MUST_USE bool file_find_known(const IoContext *io, const char *path, ObjectInfo known, Arena *arena,
                              File **out, Error *err);

// Bytes that can be read only once, from start to end.
typedef struct ByteStream {
    // Gives up to `bytes`, and none only at the end.
    bool (*read)(void *context, char *out, size_t bytes, size_t *length, Error *err);
    void *context;
} ByteStream;

// Reads the stream to its end, into a spill file that only messages know by `name`.
MUST_USE bool file_from_stream(ByteStream stream, const char *name, struct SpillSpace *space,
                               Arena *arena, File **out, Error *err);

// The same for a pipe, which must not be empty. `cancelled` may be NULL.
MUST_USE bool file_from_pipe(const char *path, const atomic_bool *cancelled,
                             struct SpillSpace *space, Arena *arena, File **out, Error *err);

// A regular file that the caller keeps open. `name` is borrowed.
MUST_USE bool file_from_descriptor(int descriptor, const char *name, Arena *arena, File **out,
                                   Error *err);

// Changes only what file_path gives, so that a file is called as the user did. Borrows `name`.
void file_rename(File *file, const char *name);

// Whether they are one file, by whatever links and in whatever versions.
bool file_is_same(const File *a, const File *b);

const char *file_path(const File *file);
uint64_t file_size(const File *file);
int64_t file_modified_ms(const File *file); // Since 1970, or 0 if it is not known.
FileIdentity file_identity(const File *file);

// Keeps the file open until `holder` is released. All holders share one descriptor.
MUST_USE bool file_open(File *file, Arena *holder, Error *err);

// Reads exactly `bytes` from an open file. The range lies within file_size.
MUST_USE bool file_read(const File *file, uint64_t offset, size_t bytes, void *out, Error *err);

// The same for `needed` bytes, and as many more within `capacity` as cost no further request.
MUST_USE bool file_read_some(const File *file, uint64_t offset, size_t needed, size_t capacity,
                             void *out, size_t *length, Error *err);

// ---- For remote files, which need no opening

bool file_is_remote(const File *file);

// Answers the reads of a file in its place.
typedef struct FileBuffer {
    bool (*read)(void *context, uint64_t offset, size_t bytes, void *out, Error *err);
    void *context;
} FileBuffer;

// The same file, but read through `buffer`.
MUST_USE File *file_read_through(const File *file, FileBuffer buffer, Arena *arena, Error *err);

// Zeroed if it has none.
FileBuffer file_buffer(const File *file);

// Starts to read at least one byte. Releasing `arena` abandons the read. `notice` tells of its
// end.
MUST_USE bool file_start_read(const File *file, uint64_t offset, size_t bytes, void *into,
                              IoNotice notice, Arena *arena, ObjectCall **out, Error *err);
MUST_USE bool file_finish_read(const File *file, ObjectCall *call, Error *err);

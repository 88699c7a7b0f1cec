// Reads, writes and removes many small files as one step. In a bucket their requests are in flight
// together; on a disk they are done in order.
// Ownership: results belong to the arena given. Threads: any.
#pragma once

#include "io/store/store.h"

// So many requests cost one round trip.
enum { STORE_BATCH_FILES = 64 };

typedef struct StoredFile {
    const char *path;
    StoredBytes bytes;
    uint64_t tag; // Of the version that was read from a bucket. Otherwise 0.
} StoredFile;

// All are URLs, or none is.
typedef ARRAY(StoredFile) StoredFiles;

uint64_t store_tag_of_object(ObjectInfo object);

// Fills in the bytes and the tags. Fails with 58P01 if a file is missing.
MUST_USE bool store_read_all(const IoContext *io, StoredFiles files, Arena *arena, Error *err);

// Only for a bucket, where each appears whole, in place of any that has its name.
MUST_USE bool store_put_all(const IoContext *io, StoredFiles files, Account *account, Error *err);

// A file that is missing already is no fault.
MUST_USE bool store_delete_all(const IoContext *io, StoredFiles files, Account *account,
                               Error *err);

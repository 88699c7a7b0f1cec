// Objects at s3://, s3a://, gs://, http:// and https:// URLs. In the first three the key stands as
// it is, without percent-encoding. The last two can only be read.
//
// A missing object fails with 58P01 and a refusal with 42501. A missing bucket, a wrong region and
// a service that stays unreachable fail with 58030.
// Ownership: results and calls belong to the arena given. Threads: any; one at a time for a call.
#pragma once

#include "base/array.h"
#include "io/remote/http.h"

typedef struct ObjectInfo {
    uint64_t size;
    const char *etag;   // Differs between versions. Empty if the server tells none apart.
    int64_t modified_s; // Since 1970, by the service's clock. 0 if it does not say.
    bool is_sequential; // A web server cannot give ranges of one version of it.
} ObjectInfo;

MUST_USE bool object_stat(const IoContext *io, const char *url, Arena *arena, ObjectInfo *out,
                          Error *err);

// The whole object, followed by a NUL.
MUST_USE bool object_get(const IoContext *io, const char *url, Arena *arena, const char **data,
                         ObjectInfo *info, Error *err);

MUST_USE bool object_download(const IoContext *io, const char *url, HttpSink sink, Arena *arena,
                              Error *err);

// Fails with 55000.
bool object_fail_as_changed(const char *name, Error *err);

// ---- Listing

typedef struct ObjectEntry {
    const char *name; // What follows the folder and its slash.
    bool is_folder;
    ObjectInfo info;
} ObjectEntry;

typedef ARRAY(ObjectEntry) ObjectEntries;

typedef struct ObjectListing {
    const char *folder;
    const char *prefix, *after; // Only names that start so, or sort later. Either may be NULL.
    bool is_recursive;          // Gives the objects at every depth, and no folders.
    uint32_t limit;             // 0 for all.
    int64_t *now_s; // Gets the time by the service's clock, or 0 if it does not say. May be NULL.
} ObjectListing;

// In byte order. A folder that is missing has nothing.
MUST_USE bool object_list(const IoContext *io, ObjectListing listing, Arena *arena,
                          ObjectEntries *out, Error *err);

// ---- Writing

// Zeroed, it takes the place of whatever is there.
typedef struct PutCondition {
    bool if_absent;      // Fails with 58P02 if there is an object.
    const char *if_etag; // Fails with 40001 unless the object is this version.
} PutCondition;

// A write with a condition cannot be cancelled once it is sent. If its reply is lost, the object
// shows whose write it was; if that cannot be learnt, it fails with 08007. `etag` may be NULL.
MUST_USE bool object_put(const IoContext *io, const char *url, const void *data, size_t bytes,
                         PutCondition condition, Arena *arena, const char **etag, Error *err);

// An object that is missing already is no fault.
MUST_USE bool object_delete(const IoContext *io, const char *url, Arena *arena, Error *err);

// ---- Many at once. Releasing the arena abandons a call. What it is given is borrowed until then.

typedef struct ObjectCall ObjectCall;

typedef struct ObjectRange {
    const char *etag; // If the object is another version, the call fails with 55000. May be NULL.
    uint64_t offset;
    size_t bytes; // At least 1. Fewer arrive only if the object ends first.
    void *into;
} ObjectRange;

MUST_USE bool object_start_read(const IoContext *io, const char *url, ObjectRange range,
                                IoNotice notice, Arena *arena, ObjectCall **out, Error *err);
MUST_USE bool object_start_stat(const IoContext *io, const char *url, Arena *arena,
                                ObjectCall **out, Error *err);
MUST_USE bool object_start_get(const IoContext *io, const char *url, Arena *arena, ObjectCall **out,
                               Error *err);
MUST_USE bool object_start_put(const IoContext *io, const char *url, const void *data, size_t bytes,
                               Arena *arena, ObjectCall **out, Error *err);
MUST_USE bool object_start_delete(const IoContext *io, const char *url, Arena *arena,
                                  ObjectCall **out, Error *err);

typedef struct ObjectResult {
    ObjectInfo info;  // Of the whole object. A put gives only the ETag, and a delete nothing.
    const char *data; // Of a get, followed by a NUL.
} ObjectResult;

// Once for each call. Waits, and allocates in the call's arena.
MUST_USE bool object_finish(ObjectCall *call, ObjectResult *out, Error *err);

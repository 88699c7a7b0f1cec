// Lists a log that lies at a URL. In a bucket, _last_checkpoint says where to start. A web server
// lists nothing, so it is asked for the names that a log would have.
// Ownership: the arena given.
#pragma once

#include "io/remote/object.h"

// If _last_checkpoint names a version up to `wanted_version`, it may leave out the files before
// that one. Otherwise it sets `*is_whole`. Commits come in the order of their versions.
MUST_USE bool remote_log_list(const IoContext *io, const char *folder, int64_t wanted_version,
                              Arena *arena, ObjectEntries *out, bool *is_whole, Error *err);

// The version that _last_checkpoint names, or 0 if it is missing or makes no sense.
MUST_USE bool remote_log_hinted_version(const IoContext *io, const char *folder, Arena *arena,
                                        int64_t *out, Error *err);

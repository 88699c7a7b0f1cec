// What io/carry.c needs to know of a file, and nothing else should.
#pragma once

#include "io/remote/remote_file.h"

// The path that the system knows it by. NULL for a remote file, or one with only a descriptor.
const char *file_location(const File *file);

// NULL for a local file.
RemoteFile *file_remote_half(const File *file);

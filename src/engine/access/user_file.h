// The YAML file whose section "users" CREATE USER writes: the metastore, or one in a datastore.
// Ownership: the arena given to user_file_read. Threads: one at a time.
#pragma once

#include "engine/config/access.h"
#include "engine/config/yaml/tree.h"

typedef struct UserFile {
    const char *path, *text;
    const YamlNode *root;
    UserList users;        // The configured ones, and then the file's.
    PathList secret_files; // Those that its passwords came from.
} UserFile;

// Keeps other processes from changing it until `holder` is released.
MUST_USE bool user_file_lock(const char *path, Arena *holder, Error *err);

// A file that is missing has no users.
MUST_USE bool user_file_read(const char *path, UserList configured, const ScramKey *salt_seed,
                             Arena *arena, UserFile *out, Error *err);

// Replaces its users with those of the list that are USER_STORED, atomically. Only its owner can
// read the new file.
MUST_USE bool user_file_write(const UserFile *file, UserList users, Arena *arena, Error *err);

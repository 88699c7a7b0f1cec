// The part of the configuration that says who may connect, and what they may reach.
// Ownership: the Config that holds it.
#pragma once

#include "catalog/users/users.h"
#include "io/paths.h"

typedef struct SecretField {
    const char *key, *value;
} SecretField;

// Credentials for an object store or a table catalog.
typedef struct Secret {
    const char *name, *type;
    const char *scope; // NULL for all of its scheme.
    ARRAY(SecretField) fields;
} Secret;

typedef struct AccessConfig {
    UserList users;         // Those of `users_file` too.
    const char *users_file; // Where CREATE USER writes. NULL if there is nowhere.
    bool allow_remote_trust;
    ScramKey salt_seed; // For the salts of plain passwords and of users who do not exist.
    ARRAY(Secret) secrets;

    const char *tls_cert, *tls_key; // NULL without TLS.
    bool requires_tls;

    PathList allowed_paths;   // Folders in which SQL may name files, besides the usual.
    PathList protected_files; // Those that it may never name.
} AccessConfig;

// Finds who a request for a URL is made as, and where it goes. What is read from files or fetched
// is kept until it is about to expire.
// Ownership: results belong to the arena given. Threads: any.
#pragma once

#include "io/context.h"
#include "io/paths.h"

// Any text may be NULL. Without keys or a token, requests are anonymous.
typedef struct Credentials {
    const char *source; // Where they came from, as a hint names it.
    const char *access_key_id, *secret_access_key, *session_token;
    const char *token, *billed_project; // For GCS.

    const char *endpoint, *region;
    const char *region_setting; // What names the region. NULL if that is only a first guess.
    bool is_virtual_hosted;

    int64_t expires_s;   // Since 1970, or 0 if nothing says.
    uint64_t generation; // Differs after each renewal.
} Credentials;

typedef struct Identities Identities;

MUST_USE bool identities_new(BucketSecrets secrets, Arena *arena, Identities **out, Error *err);

// `refused` is the generation of some that a service has just turned down, or 0.
MUST_USE bool credentials_find(const IoContext *io, StoreService service, const char *url,
                               uint64_t refused, Arena *arena, Credentials *out, Error *err);

// The configuration's secret that covers the URL, or NULL.
const BucketSecret *credentials_configured(const IoContext *io, StoreService service,
                                           const char *url);

// Adds the standard files that credentials may be read from.
MUST_USE bool credentials_list_files(Arena *arena, PathList *out, Error *err);

// ---- aws_credentials.c and google_credentials.c. A secret with no name is the process's identity.

MUST_USE bool aws_credentials_load(const IoContext *io, const BucketSecret *secret, Arena *arena,
                                   Credentials *out, Error *err);
MUST_USE bool google_credentials_load(const IoContext *io, const BucketSecret *secret, Arena *arena,
                                      Credentials *out, Error *err);

typedef enum CredentialFile {
    AWS_KEYS_FILE,
    AWS_CONFIG_FILE,
    AWS_IDENTITY_TOKEN_FILE,
    GOOGLE_NAMED_FILE,
    GOOGLE_DEFAULT_FILE,
    CREDENTIAL_FILE_COUNT,
} CredentialFile;

// Where it would be, or NULL if nothing says.
MUST_USE bool credential_file_path(CredentialFile file, Arena *arena, const char **out, Error *err);

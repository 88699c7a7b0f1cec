// How to reach and sign for the buckets within a scope.
#pragma once

#include "base/array.h"

typedef enum StoreService { SERVICE_S3, SERVICE_GCS, SERVICE_WEB } StoreService;

// Any text may be NULL. One with no keys, token or file uses the process's own identity.
typedef struct BucketSecret {
    const char *name; // For messages.
    StoreService service;
    const char *scope; // A URL, matched on whole names. NULL for the whole service.
    const char *endpoint;
    bool is_anonymous;
    const char *metadata_endpoint; // The instance-metadata service, which is otherwise never asked.

    const char *region, *profile;
    const char *access_key_id, *secret_access_key, *session_token;
    bool is_virtual_hosted; // The bucket goes before the endpoint's host instead of into the path.

    const char *credentials_file, *token; // For GCS.
} BucketSecret;

typedef ARRAY(BucketSecret) BucketSecrets;

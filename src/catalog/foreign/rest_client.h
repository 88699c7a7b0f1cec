// Requests to an Iceberg REST catalog. The first one fetches the catalog's configuration. Each
// carries the login, whose token is renewed as needed and goes only to the configured host.
// Ownership: the arena given to rest_client_new. Threads: any.
#pragma once

#include "catalog/foreign/rest_options.h"
#include "io/context.h"
#include "lake/document.h"

typedef struct RestClient RestClient;

// What /v1/config has settled. It never changes.
typedef struct RestSetup {
    LakeProperties overrides, given, defaults; // By falling precedence. The second are the user's.
    const char *base_url;                      // Up to `/namespaces`.
    const char *separator;                     // Between a namespace's parts, percent-encoded.
} RestSetup;

MUST_USE bool rest_client_new(const RestOptions *options, Arena *arena, RestClient **out,
                              Error *err);

MUST_USE bool rest_setup(RestClient *client, const IoContext *io, Arena *scratch,
                         const RestSetup **out, Error *err);

// NULL if nobody has set it.
const char *rest_property(const RestSetup *setup, const char *key);

typedef struct RestReply {
    int status; // 0 if there was no reply.
    Node body;
} RestReply;

// `path` follows the base URL, and is percent-encoded. Fails unless the reply is a JSON object with
// status 200. `action` completes "could not ...".
MUST_USE bool rest_get(RestClient *client, const IoContext *io, const char *path,
                       const char *action, Arena *arena, RestReply *out, Error *err);

// The members of an object, which may be NULL. Those that are not text, a number or a Boolean are
// left out.
MUST_USE bool rest_read_properties(const Document *document, const Node *object,
                                   LakeProperties *out);

// The bearer token for a REST catalog: the one that was given, or one that an OAuth2 server issues
// for client credentials (RFC 6749, section 4.4).
// Ownership: the arena given to rest_login_new. Threads: any.
#pragma once

#include "catalog/foreign/rest_options.h"
#include "io/remote/http.h"

typedef struct RestLogin RestLogin;

// `base_uri` is the catalog's, with no slash at its end. Both are borrowed.
MUST_USE bool rest_login_new(const RestOptions *options, const char *base_uri, Arena *arena,
                             RestLogin **out, Error *err);

// Gives NULL if there is no login. A token that is near its end is renewed, and so is `rejected`,
// unless that is NULL. One that cannot be renewed is given again.
MUST_USE bool rest_login_token(RestLogin *login, const IoContext *io, const char *rejected,
                               Arena *arena, const char **out, Error *err);

// What an error's body says, in the catalog's form or in OAuth2's, after its status:
// "HTTP 404: Table does not exist". It is left out if it repeats `secret`, which may be NULL. NULL
// on failure.
MUST_USE const char *rest_describe_failure(const HttpResponse *response, const char *secret,
                                           Arena *arena, Error *err);

// One request about an object or a bucket: addressed, signed, and sent again if the bucket proves
// to be in another region or the credentials have run out. GCS is spoken to through its XML API,
// which differs from S3's in a few headers.
// Ownership: `arena`, which outlives it. Threads: one at a time.
#pragma once

#include "io/remote/credentials.h"
#include "io/remote/http.h"
#include "io/remote/url.h"

typedef struct Exchange {
    IoContext io;
    const char *url;
    ObjectName name;
    const char *action; // For messages: "read".
    Arena *arena;

    // The caller fills these in, but for the request's URL. Headers have their names in lower case.
    HttpRequest request;
    const char *query; // As signature_add needs it. May be NULL.
    bool is_about_bucket;

    Credentials credentials;
    HttpCall *call;
    HttpResponse response;
    // From the body of a refusal. They are empty if it has none.
    const char *code, *message, *right_region;
} Exchange;

MUST_USE bool exchange_init(Exchange *exchange, const IoContext *io, HttpMethod method,
                            const char *url, const char *action, Arena *arena, Error *err);
MUST_USE bool exchange_add_header(Exchange *exchange, const char *name, const char *value,
                                  Error *err);

// Makes it depend on the object's being this version.
MUST_USE bool exchange_require_version(Exchange *exchange, const char *etag, Error *err);

MUST_USE bool exchange_start(Exchange *exchange, Error *err);

// Succeeds on any reply, as http_finish does.
MUST_USE bool exchange_finish(Exchange *exchange, Error *err);

// The version, size and time that a successful reply tells of.
MUST_USE bool exchange_read_info(const Exchange *exchange, ObjectInfo *out, Error *err);

// ETags are kept in their quotes, which some servers leave out.
MUST_USE const char *etag_quoted(const char *etag, Arena *arena, Error *err);

// The http:// or https:// URL that a bucket's object has.
MUST_USE const char *exchange_address(ObjectName name, const Credentials *credentials, Arena *arena,
                                      Error *err);

// ---- refusal.c

// Fails, unless the reply is a success, with its cause and the setting to change.
MUST_USE bool exchange_check(const Exchange *exchange, Error *err);

// Whether other credentials might do better.
bool refusal_blames_credentials(const Exchange *exchange);

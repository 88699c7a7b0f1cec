// URLs as text: their parts, their encoding, and how they are shown. Nothing here uses the network.
// Ownership: results belong to the arena given. Threads: any.
#pragma once

#include "io/remote/secret.h"

// Fails with 0A000 unless the scheme is one that tarn speaks.
MUST_USE bool url_service(const char *url, StoreService *out, Error *err);

// Whether it is an http:// or https:// URL.
bool url_is_web(const char *url);

// The length of the scheme and the bucket or host.
size_t url_origin_length(const char *url);
bool url_has_same_origin(const char *a, const char *b);

typedef struct ObjectName {
    StoreService service;
    const char *bucket, *key; // NULL for the web. The key of the bucket itself is empty.
} ObjectName;

// Fails with 22023 if there could be no such bucket.
MUST_USE bool url_split(const char *url, Arena *arena, ObjectName *out, Error *err);

// One spelling for each place: the scheme in lower case, s3:// for s3a://, and no slash at a key's
// end. Gives NULL if a server might take some name in it for `.` or `..`.
MUST_USE bool url_normalize(const char *url, Arena *arena, const char **out, Error *err);

// Whether `url` is `scope` or lies beneath it, by whole names and in any spelling of the scheme.
bool url_is_within(const char *url, const char *scope);

// A web URL without its user, password and query, which may be secret. Anything else stays as it
// is.
MUST_USE const char *url_shown(const char *url, Arena *arena, Error *err);

// Percent-encodes all but letters, digits, `-._~` and the characters of `kept`.
MUST_USE const char *url_encode(const char *text, const char *kept, Arena *arena, Error *err);

// Undoes the encoding of a form, in place.
void url_decode(char *text);

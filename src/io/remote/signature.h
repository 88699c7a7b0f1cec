// AWS Signature Version 4, for S3.
#pragma once

#include "io/remote/credentials.h"
#include "io/remote/http.h"

// Adds the headers that sign the request, its body and its own headers, whose names are in lower
// case. The URL has a path, and its query is sorted and has an `=` after every name.
MUST_USE bool signature_add(HttpRequest *request, const Credentials *credentials, int64_t now_s,
                            Arena *arena, Error *err);

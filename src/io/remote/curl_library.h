// libcurl, which is loaded at the first request. With the 30 libraries that Debian's brings,
// linking it would add 5.4 ms and 4.4 MiB to every start. Threads: any.
#pragma once

#define CURL_DISABLE_TYPECHECK // Its macros would stand in for the members below.
#include <curl/curl.h>

#include "base/error.h"

// clang-format off
#define CURL_FUNCTIONS(X) \
    X(global_init) X(getdate) X(slist_append) X(slist_free_all) \
    X(easy_init) X(easy_cleanup) X(easy_setopt) X(easy_getinfo) X(easy_strerror) \
    X(multi_init) X(multi_cleanup) X(multi_setopt) X(multi_add_handle) X(multi_remove_handle) \
    X(multi_perform) X(multi_poll) X(multi_wakeup) X(multi_info_read)
// clang-format on

typedef struct CurlLibrary {
#define MEMBER(name) __typeof__(curl_##name) *name; // NOLINT(bugprone-macro-parentheses)
    CURL_FUNCTIONS(MEMBER)
#undef MEMBER
} CurlLibrary;

// Filled by the first curl_library_load that succeeds, and constant from then on.
extern CurlLibrary curl;

MUST_USE bool curl_library_load(Error *err);

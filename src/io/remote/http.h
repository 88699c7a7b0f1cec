// HTTP requests, any number at once, over connections that are kept. One thread, which starts with
// the first request, runs them all, and repeats those that fail in passing.
// Ownership: a call belongs to the arena that it was started in; releasing that abandons it.
// Threads: any may start calls, and one at a time uses each.
#pragma once

#include "base/array.h"
#include "io/context.h"

typedef enum HttpMethod { HTTP_GET, HTTP_HEAD, HTTP_PUT, HTTP_POST, HTTP_DELETE } HttpMethod;

enum {
    HTTP_OK = 200,
    HTTP_PARTIAL_CONTENT = 206,
    HTTP_MOVED = 301,
    HTTP_BAD_REQUEST = 400,
    HTTP_UNAUTHORIZED = 401,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_REQUEST_TIMEOUT = 408,
    HTTP_CONFLICT = 409,
    HTTP_GONE = 410,
    HTTP_PRECONDITION_FAILED = 412,
    HTTP_RANGE_NOT_SATISFIABLE = 416,
    HTTP_TOO_MANY_REQUESTS = 429,
    HTTP_INTERNAL_ERROR = 500,
    HTTP_NOT_IMPLEMENTED = 501,
    HTTP_BAD_GATEWAY = 502,
    HTTP_UNAVAILABLE = 503,
    HTTP_GATEWAY_TIMEOUT = 504,
};

#define HTTP_FORM_TYPE "application/x-www-form-urlencoded"

static inline bool http_is_success(int status) {
    return status / 100 == HTTP_OK / 100;
}

const char *http_method_name(HttpMethod method);

typedef struct HttpHeader {
    const char *name, *value;
} HttpHeader;

typedef ARRAY(HttpHeader) HttpHeaders;

// Asks for part of a body, and has it put at `into`, even if the server sends the whole.
typedef struct HttpRange {
    uint64_t offset;
    size_t bytes; // 0 for no range.
    void *into;
} HttpRange;

// Takes the body of a success as it comes, on the network's thread. Each attempt starts at offset
// 0.
typedef struct HttpSink {
    bool (*write)(void *context, uint64_t offset, const char *data, size_t bytes, Error *err);
    void *context;
} HttpSink;

struct HttpResponse;

// All that it points to is borrowed until the call has ended.
typedef struct HttpRequest {
    HttpMethod method;
    const char *url;   // http:// or https://, percent-encoded.
    const char *label; // What messages call it. NULL for the URL without its query and password.
    HttpHeaders headers;
    const void *body;
    size_t body_bytes;
    HttpRange range;
    HttpSink sink;
    bool follows_redirects; // Of a GET or a HEAD. Another host is sent none of `headers`.
    bool is_single_attempt; // For a request that must not arrive twice.
    bool avoids_proxy;
    // Whether a reply is worth another attempt, as 408, 429, 500, 502, 503 and 504 are. May be
    // NULL.
    bool (*is_passing)(const struct HttpResponse *response);
    IoNotice notice;
} HttpRequest;

typedef struct HttpResponse {
    int status;
    HttpHeaders headers;
    const char *body; // Followed by a NUL. Empty if it went to the range's place.
    size_t body_bytes;
    size_t range_bytes; // How many went there: fewer than were asked for if the body ended first.
    bool was_repeated;  // An earlier attempt may have taken effect.
} HttpResponse;

typedef struct HttpCall HttpCall;

MUST_USE bool http_start(const IoContext *io, const HttpRequest *request, Arena *arena,
                         HttpCall **out, Error *err);

// Only waits, for as long as `io` allows.
MUST_USE bool http_await(const IoContext *io, HttpCall *call, Error *err);

// Once for each call. Waits. Any status is a success here, even one that every attempt got, such as
// 503. Fails with 58030 if there was no whole response, and with 57014 if the statement is
// cancelled; `was_repeated` then says whether the request may have arrived.
MUST_USE bool http_finish(HttpCall *call, HttpResponse *out, Error *err);

// Starts and finishes.
MUST_USE bool http_send(const IoContext *io, const HttpRequest *request, Arena *arena,
                        HttpResponse *out, Error *err);

MUST_USE bool http_add_header(HttpHeaders *headers, const char *name, const char *value,
                              Arena *arena, Error *err);

// The name is in any case. NULL if there is none.
const char *http_find_header(HttpHeaders headers, const char *name);

// What a response's headers say of its body.
typedef struct HttpExtent {
    bool is_part, has_size;
    uint64_t offset, size; // The size is of the whole.
} HttpExtent;

HttpExtent http_extent(const HttpResponse *response);

// Reads digits that are followed by `end`, and moves past both.
bool http_take_number(const char **text, char end, uint64_t *out);

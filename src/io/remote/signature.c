#include "io/remote/signature.h"

#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <stdlib.h>
#include <time.h>

#include "base/buffer.h"
#include "io/remote/url.h"

#define ALGORITHM "AWS4-HMAC-SHA256"
enum { DATE_DIGITS = 8 };

typedef struct Digest {
    uint8_t bytes[SHA256_DIGEST_LENGTH];
} Digest;

static bool fail_to_hash(Error *err) {
    return FAIL(err, SQLSTATE_OUT_OF_MEMORY, "could not sign a request: out of memory");
}

static const char *hexadecimal(const Digest *digest, Arena *arena, Error *err) {
    static const char digits[] = "0123456789abcdef";
    char text[2 * sizeof digest->bytes];
    for (size_t i = 0; i < sizeof digest->bytes; i++) {
        text[2 * i] = digits[digest->bytes[i] >> 4];
        text[2 * i + 1] = digits[digest->bytes[i] & 0xF];
    }
    return arena_text(arena, text, sizeof text, err);
}

static bool hash_to_text(const void *data, size_t bytes, Arena *arena, const char **out,
                         Error *err) {
    Digest digest;
    if (!SHA256(bytes ? data : "", bytes, digest.bytes)) return fail_to_hash(err);
    *out = hexadecimal(&digest, arena, err);
    return *out != NULL;
}

static int compare_headers(const void *a, const void *b) {
    return strcmp(((const HttpHeader *)a)->name, ((const HttpHeader *)b)->name);
}

// The hash of the "canonical request", and the names of the headers in it.
static bool summarize(const HttpRequest *request, const char *body_hash, Arena *arena,
                      const char **hash, const char **names, Error *err) {
    const char *path = request->url + url_origin_length(request->url);
    size_t path_length = strcspn(path, "?");
    Buffer text = buffer_new(arena), list = buffer_new(arena);
    buffer_format(&text, "%s\n%.*s\n%s\n", http_method_name(request->method), (int)path_length,
                  path, path[path_length] ? path + path_length + 1 : "");
    for (uint32_t i = 0; i < request->headers.count; i++) {
        HttpHeader header = request->headers.items[i];
        buffer_format(&text, "%s:%s\n", header.name, header.value);
        buffer_format(&list, "%s%s", i ? ";" : "", header.name);
    }
    TRY(*names = buffer_text(&list, err));
    buffer_format(&text, "\n%s\n%s", *names, body_hash);
    return buffer_check(&text, err) && hash_to_text(text.data, text.length, arena, hash, err);
}

// Each part of the scope, and then the text, is hashed with the result so far as its key.
static bool sign(const char *secret_key, const char *scope, const char *text, Arena *arena,
                 const char **out, Error *err) {
    const char *first_key = arena_format(arena, err, "AWS4%s", secret_key);
    char *rest = arena_text(arena, scope, strlen(scope), err);
    TRY(first_key && rest);
    const void *key = first_key;
    size_t key_bytes = strlen(first_key);
    Digest digest;
    for (const char *part = NULL; part != text;) {
        part = rest ? strsep(&rest, "/") : text;
        Digest next;
        if (!HMAC(EVP_sha256(), key, (int)key_bytes, (const uint8_t *)part, strlen(part),
                  next.bytes, NULL))
            return fail_to_hash(err);
        digest = next;
        key = digest.bytes;
        key_bytes = sizeof digest.bytes;
    }
    *out = hexadecimal(&digest, arena, err);
    return *out != NULL;
}

static bool add_signed_headers(HttpRequest *request, const Credentials *credentials,
                               const char *moment, const char *body_hash, Arena *arena,
                               Error *err) {
    HttpHeaders *headers = &request->headers;
    const char *host = strstr(request->url, "://") + strlen("://");
    TRY(host = arena_text(arena, host, strcspn(host, "/"), err));
    TRY(http_add_header(headers, "host", host, arena, err));
    TRY(http_add_header(headers, "x-amz-content-sha256", body_hash, arena, err));
    TRY(http_add_header(headers, "x-amz-date", moment, arena, err));
    if (credentials->session_token)
        TRY(http_add_header(headers, "x-amz-security-token", credentials->session_token, arena,
                            err));
    qsort(headers->items, headers->count, sizeof *headers->items, compare_headers);
    return true;
}

bool signature_add(HttpRequest *request, const Credentials *credentials, int64_t now_s,
                   Arena *arena, Error *err) {
    struct tm parts;
    char stamp[32];
    (void)strftime(stamp, sizeof stamp, "%Y%m%dT%H%M%SZ", gmtime_r(&(time_t){now_s}, &parts));
    const char *moment = arena_text(arena, stamp, strlen(stamp), err);
    const char *scope = arena_format(arena, err, "%.*s/%s/s3/aws4_request", DATE_DIGITS, stamp,
                                     credentials->region);
    const char *body_hash, *request_hash, *names, *signature;
    TRY(moment && scope &&
        hash_to_text(request->body, request->body_bytes, arena, &body_hash, err));
    TRY(add_signed_headers(request, credentials, moment, body_hash, arena, err));
    TRY(summarize(request, body_hash, arena, &request_hash, &names, err));
    const char *text =
        arena_format(arena, err, ALGORITHM "\n%s\n%s\n%s", moment, scope, request_hash);
    TRY(text && sign(credentials->secret_access_key, scope, text, arena, &signature, err));
    const char *value =
        arena_format(arena, err, ALGORITHM " Credential=%s/%s, SignedHeaders=%s, Signature=%s",
                     credentials->access_key_id, scope, names, signature);
    return value && http_add_header(&request->headers, "authorization", value, arena, err);
}

#include "io/remote/url.h"

#include <stdlib.h>
#include <strings.h>

#include "base/ascii.h"
#include "base/buffer.h"

#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

typedef struct Scheme {
    const char *prefix, *normal;
    StoreService service;
} Scheme;

static const Scheme *find_scheme(const char *url) {
    static const Scheme schemes[] = {
        {"s3://", "s3://", SERVICE_S3},      {"s3a://", "s3://", SERVICE_S3},
        {"gs://", "gs://", SERVICE_GCS},     {"gcs://", "gs://", SERVICE_GCS},
        {"http://", "http://", SERVICE_WEB}, {"https://", "https://", SERVICE_WEB},
    };
    for (const Scheme *scheme = schemes; scheme < schemes + COUNT_OF(schemes); scheme++)
        if (strncasecmp(url, scheme->prefix, strlen(scheme->prefix)) == 0) return scheme;
    return NULL;
}

static const char *after_scheme(const char *url) {
    const char *separator = strstr(url, "://");
    return separator ? separator + strlen("://") : url;
}

bool url_service(const char *url, StoreService *out, Error *err) {
    const Scheme *scheme = find_scheme(url);
    if (!scheme) {
        error_set(err, 0, SQLSTATE_FEATURE_NOT_SUPPORTED,
                  "the URL scheme \"%.*s\" is not supported", (int)strcspn(url, ":"), url);
        error_hint(err, "Use s3://, gs://, https://, http:// or file://.");
        return false;
    }
    *out = scheme->service;
    return true;
}

bool url_is_web(const char *url) {
    const Scheme *scheme = find_scheme(url);
    return scheme && scheme->service == SERVICE_WEB;
}

size_t url_origin_length(const char *url) {
    const char *host = after_scheme(url);
    return (size_t)(host - url) + strcspn(host, url_is_web(url) ? "/?#" : "/");
}

bool url_has_same_origin(const char *a, const char *b) {
    size_t length = url_origin_length(a);
    return url_origin_length(b) == length && strncasecmp(a, b, length) == 0;
}

bool url_split(const char *url, Arena *arena, ObjectName *out, Error *err) {
    *out = (ObjectName){0};
    TRY(url_service(url, &out->service, err));
    if (out->service == SERVICE_WEB) return true;
    const char *bucket = after_scheme(url);
    size_t length = strcspn(bucket, "/");
    // The name becomes part of a host's, so it must not be able to name another.
    if (strspn(bucket, ALPHANUMERIC) == 0 || strspn(bucket, ALPHANUMERIC "-._") != length) {
        error_set(err, 0, SQLSTATE_INVALID_PARAMETER_VALUE, "the URL has no valid bucket name");
        error_hint(err,
                   "Write %sBUCKET/KEY. A bucket's name has only letters, digits, dots, hyphens "
                   "and underscores.",
                   find_scheme(url)->normal);
        return false;
    }
    out->key = bucket + length + (bucket[length] == '/');
    out->bucket = arena_text(arena, bucket, length, err);
    return out->bucket != NULL;
}

// Some servers take a backslash for a slash, and drop what follows a semicolon.
static bool has_dot_name(const char *path) {
    for (const char *name = path; *name; name += strspn(name, "/\\")) {
        size_t dots = strspn(name, ".");
        if ((dots == 1 || dots == 2) && strchr("/\\;", name[dots])) return true;
        name += strcspn(name, "/\\");
    }
    return false;
}

bool url_normalize(const char *url, Arena *arena, const char **out, Error *err) {
    StoreService service;
    TRY(url_service(url, &service, err));
    const char *rest = after_scheme(url);
    size_t length = strlen(rest);
    char *path =
        arena_text(arena, rest, service == SERVICE_WEB ? strcspn(rest, "?#") : length, err);
    TRY(path);
    if (service == SERVICE_WEB) url_decode(path);
    *out = NULL;
    if (has_dot_name(path)) return true;
    while (service != SERVICE_WEB && length > 0 && rest[length - 1] == '/')
        length--;
    *out = arena_format(arena, err, "%s%.*s", find_scheme(url)->normal, (int)length, rest);
    return *out != NULL;
}

bool url_is_within(const char *url, const char *scope) {
    const Scheme *own = find_scheme(url), *wanted = find_scheme(scope);
    if (!own || !wanted || strcmp(own->normal, wanted->normal) != 0) return false;
    url = after_scheme(url);
    scope = after_scheme(scope);
    size_t length = strlen(scope);
    while (length > 0 && scope[length - 1] == '/')
        length--;
    if (length == 0) return true;
    if (strncmp(url, scope, length) != 0) return false;
    return url[length] == '/' || url[length] == '\0' ||
           (url[length] == '?' && own->service == SERVICE_WEB);
}

const char *url_shown(const char *url, Arena *arena, Error *err) {
    if (!url_is_web(url)) return url;
    const char *start = after_scheme(url);
    const char *at = memrchr(start, '@', strcspn(start, "/?#"));
    const char *host = at ? at + 1 : start;
    return arena_format(arena, err, "%.*s%.*s", (int)(start - url), url, (int)strcspn(host, "?#"),
                        host);
}

const char *url_encode(const char *text, const char *kept, Arena *arena, Error *err) {
    Buffer encoded = buffer_new(arena);
    for (const char *at = text; *at; at++) {
        if (strchr(ALPHANUMERIC "-._~", *at) || strchr(kept, *at))
            buffer_append_char(&encoded, *at);
        else
            buffer_format(&encoded, "%%%02X", (unsigned char)*at);
    }
    return buffer_text(&encoded, err);
}

void url_decode(char *text) {
    char *out = text;
    for (const char *at = text; *at; at++) {
        int byte = *at == '%' ? ascii_hex_byte(at + 1) : -1;
        if (byte > 0) // So %00 stays as it is.
            at += 2;
        else
            byte = *at == '+' ? ' ' : *at;
        *out++ = (char)byte;
    }
    *out = '\0';
}

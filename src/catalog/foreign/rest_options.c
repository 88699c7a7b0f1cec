#include "catalog/foreign/rest_options.h"

#include <strings.h>

#include "base/c_string.h"

#define INVALID(err, ...) FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE, __VA_ARGS__)

bool rest_check_uri(const char *uri, Error *err) {
    const char *host = NULL;
    if (text_starts_with(uri, "http://")) host = uri + strlen("http://");
    if (text_starts_with(uri, "https://")) host = uri + strlen("https://");
    size_t host_length = host ? strcspn(host, "/") : 0;
    if (host_length == 0)
        return INVALID(err, "expected a URL that starts with http:// or https://");
    if (memchr(host, '@', host_length))
        return INVALID(err, "the URL cannot hold a user name or a password");
    return !strpbrk(host, "?# \t\r\n") ||
           INVALID(err, "the URL cannot hold a query, a fragment or a space");
}

bool rest_check_header_text(const char *text, const char *what, Error *err) {
    return !strpbrk(text, "\r\n") || INVALID(err, "%s cannot hold a line break", what);
}

static bool check_authentication(LakeProperties properties, Error *err) {
    const char *signs = lake_property(properties, "rest.sigv4-enabled");
    const char *type = lake_property(properties, "rest.auth.type");
    if (signs && strcasecmp(signs, "true") == 0) type = "sigv4";
    if (type && strcasecmp(type, "oauth2") != 0 && strcasecmp(type, "none") != 0) {
        error_set(err, 0, SQLSTATE_FEATURE_NOT_SUPPORTED,
                  "logging in to a catalog by \"%s\" is not supported", type);
        error_hint(err, "Use a token, or OAuth2 client credentials.");
        return false;
    }
    const char *token = lake_property(properties, "token");
    const char *server = lake_property(properties, "oauth2-server-uri");
    if (token && lake_property(properties, "credential"))
        return INVALID(err, "a catalog takes a token or a credential, but not both");
    if (server && !rest_check_uri(server, err)) {
        error_context(err, "the OAuth2 server");
        return false;
    }
    return !token || rest_check_header_text(token, "the token", err);
}

bool rest_options_check(const RestOptions *options, Error *err) {
    return rest_check_uri(options->uri, err) && check_authentication(options->properties, err);
}

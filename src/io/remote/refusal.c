// Words a service's refusal so that it names the cause, and the setting to change.
#include <stdio.h>

#include "base/c_string.h"
#include "io/remote/environment.h"
#include "io/remote/exchange.h"

static bool has_code(const Exchange *exchange, const char *code) {
    return strcmp(exchange->code, code) == 0;
}

static bool is_anonymous(const Exchange *exchange) {
    return !exchange->credentials.access_key_id && !exchange->credentials.token;
}

static bool has_bad_token(const Exchange *exchange) {
    return has_code(exchange, "ExpiredToken") || has_code(exchange, "TokenRefreshRequired") ||
           has_code(exchange, "InvalidToken") || has_code(exchange, "InvalidTokenId") ||
           (exchange->response.status == HTTP_UNAUTHORIZED && exchange->credentials.token);
}

static bool has_bad_keys(const Exchange *exchange) {
    return has_code(exchange, "InvalidAccessKeyId") || has_code(exchange, "SignatureDoesNotMatch");
}

bool refusal_blames_credentials(const Exchange *exchange) {
    return has_bad_token(exchange) || has_bad_keys(exchange);
}

// A server may repeat what it was sent.
static bool is_quotable(const Exchange *exchange) {
    const Credentials *credentials = &exchange->credentials;
    const char *secrets[] = {credentials->access_key_id, credentials->secret_access_key,
                             credentials->session_token, credentials->token};
    for (size_t i = 0; i < COUNT_OF(secrets); i++)
        if (secrets[i] && strstr(exchange->message, secrets[i])) return false;
    return exchange->message[0] && !strpbrk(exchange->message, "\r\n");
}

// Fails with "could not ACTION "URL": CAUSE (what the service calls it)".
static bool fail(const Exchange *exchange, const char *sqlstate, const char *cause, Error *err) {
    return FAIL(err, sqlstate, "could not %s \"%.250s\": %.180s (HTTP %d%s%.40s)", exchange->action,
                exchange->request.label, cause, exchange->response.status,
                exchange->code[0] ? " " : "", exchange->code);
}

static bool fail_for_region(const Exchange *exchange, Error *err) {
    const Credentials *credentials = &exchange->credentials;
    char cause[160];
    (void)snprintf(cause, sizeof cause, "the bucket is in region \"%.40s\", not \"%.40s\"",
                   exchange->right_region, credentials->region);
    fail(exchange, SQLSTATE_IO_ERROR, cause, err);
    error_hint(err, "Set %s to %s, or leave it out.",
               text_or(credentials->region_setting, "the secret's \"region\""),
               exchange->right_region);
    return false;
}

static bool fail_as_denied(const Exchange *exchange, Error *err) {
    fail(exchange, SQLSTATE_INSUFFICIENT_PRIVILEGE, "access is denied", err);
    if (exchange->name.service == SERVICE_WEB) return false;
    if (!is_anonymous(exchange))
        error_hint(err,
                   "Check what %s may do there, or add a secret whose \"scope\" covers the URL.",
                   exchange->credentials.source);
    else
        error_hint(err,
                   "The request was anonymous. Set %s, or add an entry with credentials to "
                   "\"secrets\" whose \"scope\" covers the URL.",
                   exchange->name.service == SERVICE_S3
                       ? "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
                       : "GOOGLE_APPLICATION_CREDENTIALS");
    return false;
}

static bool fail_by_status(const Exchange *exchange, Error *err) {
    int status = exchange->response.status;
    bool is_read = exchange->request.method == HTTP_GET && !exchange->is_about_bucket;
    if (is_read && (status == HTTP_NOT_FOUND || status == HTTP_GONE))
        return fail(exchange, SQLSTATE_UNDEFINED_FILE, "there is no such object", err);
    if (status == HTTP_UNAUTHORIZED || status == HTTP_FORBIDDEN)
        return fail_as_denied(exchange, err);
    if (status == HTTP_NOT_IMPLEMENTED)
        return fail(exchange, SQLSTATE_FEATURE_NOT_SUPPORTED,
                    "the server does not support the request", err);
    if (status >= HTTP_INTERNAL_ERROR || status == HTTP_TOO_MANY_REQUESTS) {
        fail(exchange, SQLSTATE_IO_ERROR, "the server is failing or overloaded", err);
        error_hint(err, "Try again later. TARN_HTTP_ATTEMPTS sets how often a request is made.");
        return false;
    }
    if (status / 100 == HTTP_MOVED / 100 && exchange->name.service != SERVICE_WEB) {
        fail(exchange, SQLSTATE_IO_ERROR, "the bucket is in another region or at another endpoint",
             err);
        error_hint(
            err,
            "Check \"region\" and \"endpoint\" in the secret, or AWS_REGION and AWS_ENDPOINT_URL.");
        return false;
    }
    return fail(exchange, SQLSTATE_IO_ERROR,
                is_quotable(exchange) ? exchange->message : "the server refused", err);
}

bool exchange_check(const Exchange *exchange, Error *err) {
    const char *source = text_or(exchange->credentials.source, "the secret");
    if (http_is_success(exchange->response.status) && !exchange->code[0]) return true;
    if (exchange->right_region[0]) return fail_for_region(exchange, err);
    if (has_code(exchange, "NoSuchBucket")) {
        fail(exchange, SQLSTATE_IO_ERROR, "the bucket does not exist", err);
        error_hint(err,
                   "Check its name in the URL or the datastore's \"location\", and the secret's "
                   "\"endpoint\"%s.",
                   exchange->name.service == SERVICE_S3 ? " or AWS_ENDPOINT_URL" : "");
    } else if (has_bad_token(exchange)) {
        fail(exchange, SQLSTATE_INSUFFICIENT_PRIVILEGE, "the token has expired or is not valid",
             err);
        error_hint(err, "Renew %s from %s.",
                   exchange->credentials.token ? "the token" : "the keys and \"session_token\"",
                   source);
    } else if (has_bad_keys(exchange)) {
        fail(exchange, SQLSTATE_INSUFFICIENT_PRIVILEGE,
             "access is denied, because the keys are not valid", err);
        error_hint(err, "Check the \"access_key_id\" and \"secret_access_key\" from %s.", source);
    } else if (has_code(exchange, "RequestTimeTooSkewed")) {
        fail(exchange, SQLSTATE_IO_ERROR, "this machine's clock is too far from the server's", err);
    } else if (has_code(exchange, "InvalidObjectState")) {
        fail(exchange, SQLSTATE_IO_ERROR, "the object is archived, and must be restored first",
             err);
    } else {
        return fail_by_status(exchange, err);
    }
    return false;
}

#include "io/remote/exchange.h"

#include "base/c_string.h"
#include "base/clock.h"
#include "io/remote/curl_library.h"
#include "io/remote/environment.h"
#include "io/remote/flat_document.h"
#include "io/remote/remote.h"
#include "io/remote/signature.h"
#include "io/remote/url.h"

#define FIRST_REGION "us-east-1" // It tells where any other bucket is.
#define GCS_ENDPOINT "https://storage.googleapis.com"
#define LABEL_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789-"
#define URL_PUNCTUATION "%/:?#[]@!$&'()*+,;="

// Whether it can stand between two dots of a host's name.
static bool is_label(const char *text) {
    return text[0] && !text[strspn(text, LABEL_CHARACTERS)];
}

// ---- Addressing

// A certificate for *.s3.REGION.amazonaws.com does not cover a bucket with a dot in its name.
const char *exchange_address(ObjectName name, const Credentials *credentials, Arena *arena,
                             Error *err) {
    const char *key = url_encode(name.key, "/", arena, err);
    const char *endpoint = credentials->endpoint, *region = credentials->region;
    bool is_virtual = credentials->is_virtual_hosted;
    if (!endpoint && name.service == SERVICE_GCS) endpoint = GCS_ENDPOINT;
    if (!endpoint) {
        assert(region); // S3's credentials always get one.
        if (!is_label(region)) {
            error_set(err, 0, SQLSTATE_INVALID_PARAMETER_VALUE,
                      "\"%s\" is not the name of a region", region);
            return NULL;
        }
        bool is_chinese = text_starts_with(region, "cn-");
        endpoint = arena_format(arena, err, "https://s3.%s.amazonaws.com%s", region,
                                is_chinese ? ".cn" : "");
        is_virtual = is_label(name.bucket);
    }
    if (!key || !endpoint) return NULL;
    const char *host = path_is_url(endpoint) ? strstr(endpoint, "://") + strlen("://") : endpoint;
    const char *scheme =
        host == endpoint ? "https://" : arena_text(arena, endpoint, (size_t)(host - endpoint), err);
    int length = (int)strlen(host);
    while (length > 0 && host[length - 1] == '/')
        length--;
    if (!scheme) return NULL;
    if (is_virtual)
        return arena_format(arena, err, "%s%s.%.*s/%s", scheme, name.bucket, length, host, key);
    return arena_format(arena, err, "%s%.*s/%s%s%s", scheme, length, host, name.bucket,
                        *key ? "/" : "", key);
}

static KnownRegion bucket_place(const Exchange *exchange, const char *region) {
    return (KnownRegion){text_or(exchange->credentials.endpoint, ""), exchange->name.bucket,
                         region};
}

static bool find_credentials(Exchange *exchange, Error *err) {
    Credentials *credentials = &exchange->credentials;
    TRY(credentials_find(&exchange->io, exchange->name.service, exchange->url,
                         credentials->generation, exchange->arena, credentials, err));
    if (exchange->name.service != SERVICE_S3 || credentials->region_setting) return true;
    credentials->region =
        text_or(remote_find_region(exchange->io.remote, bucket_place(exchange, NULL)),
                text_or(credentials->region, FIRST_REGION));
    return true;
}

// ---- Sending

// S3 has faults that pass under other statuses than 5xx, and even under 200 at an upload's end.
static bool is_passing(const HttpResponse *response) {
    if (response->status == HTTP_CONFLICT)
        return strstr(response->body, "<Code>ConditionalRequestConflict<") ||
               strstr(response->body, "<Code>OperationAborted<");
    return response->status == HTTP_BAD_REQUEST && strstr(response->body, "<Code>RequestTimeout<");
}

static bool is_passing_after_post(const HttpResponse *response) {
    return is_passing(response) || strstr(response->body, "<Code>InternalError<") ||
           strstr(response->body, "<Code>SlowDown<");
}

bool exchange_init(Exchange *exchange, const IoContext *io, HttpMethod method, const char *url,
                   const char *action, Arena *arena, Error *err) {
    TRY(remote_check(io, err));
    *exchange = (Exchange){.io = *io,
                           .url = url,
                           .action = action,
                           .arena = arena,
                           .request = {.method = method, .label = url_shown(url, arena, err)}};
    TRY(exchange->request.label && url_split(url, arena, &exchange->name, err));
    bool is_web = exchange->name.service == SERVICE_WEB;
    exchange->request.follows_redirects = is_web;
    if (!is_web)
        exchange->request.is_passing = method == HTTP_POST ? is_passing_after_post : is_passing;
    if (method == HTTP_GET) return true;
    if (is_web)
        return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                    "cannot %s \"%s\": a web URL can only be read", action,
                    exchange->request.label);
    // The same request would make or remove the bucket itself.
    return exchange->name.key[0] ||
           FAIL(err, SQLSTATE_WRONG_OBJECT_TYPE, "cannot %s \"%s\": it is a bucket", action, url);
}

bool exchange_add_header(Exchange *exchange, const char *name, const char *value, Error *err) {
    return http_add_header(&exchange->request.headers, name, value, exchange->arena, err);
}

// GCS heeds If-Match only on reads, so its versions are generations, which have no quotes.
bool exchange_require_version(Exchange *exchange, const char *etag, Error *err) {
    bool is_generation = exchange->name.service == SERVICE_GCS && etag[0] != '"';
    return exchange_add_header(exchange, is_generation ? "x-goog-if-generation-match" : "if-match",
                               etag, err);
}

static bool authorize(const Exchange *exchange, HttpRequest *request, Error *err) {
    const Credentials *credentials = &exchange->credentials;
    Arena *arena = exchange->arena;
    if (credentials->access_key_id)
        return signature_add(request, credentials, clock_unix_ms() / 1000, arena, err);
    if (!credentials->token) return true;
    const char *value = arena_format(arena, err, "Bearer %s", credentials->token);
    TRY(value && http_add_header(&request->headers, "authorization", value, arena, err));
    return !credentials->billed_project || http_add_header(&request->headers, "x-goog-user-project",
                                                           credentials->billed_project, arena, err);
}

static bool send_request(Exchange *exchange, Error *err) {
    Arena *arena = exchange->arena;
    HttpRequest request = exchange->request;
    request.headers = (HttpHeaders){0};
    for (uint32_t i = 0; i < exchange->request.headers.count; i++)
        TRY(ARRAY_PUSH(arena, &request.headers, exchange->request.headers.items[i], err));
    ObjectName name = exchange->name;
    if (exchange->is_about_bucket) name.key = "";
    request.url = name.service == SERVICE_WEB
                      ? url_encode(exchange->url, URL_PUNCTUATION, arena, err)
                      : exchange_address(name, &exchange->credentials, arena, err);
    TRY(request.url);
    if (exchange->query)
        TRY(request.url = arena_format(arena, err, "%s?%s", request.url, exchange->query));
    return authorize(exchange, &request, err) &&
           http_start(&exchange->io, &request, arena, &exchange->call, err);
}

bool exchange_start(Exchange *exchange, Error *err) {
    exchange->credentials = (Credentials){0};
    bool ok = find_credentials(exchange, err) && send_request(exchange, err);
    exchange->request.notice = (IoNotice){0}; // Whoever sends it again waits for it.
    return ok;
}

// ---- Receiving

static bool read_refusal(Exchange *exchange, Error *err) {
    const HttpResponse *response = &exchange->response;
    FlatDocument reply = {0};
    bool may_refuse = !http_is_success(response->status) || exchange->request.method == HTTP_POST;
    if (may_refuse && exchange->name.service != SERVICE_WEB &&
        !flat_document_read_xml(response->body, response->body_bytes, exchange->arena, &reply, err))
        TRY(error_is(err, SQLSTATE_IO_ERROR)); // A proxy may answer in HTML.
    exchange->code = text_or(flat_document_find(reply, "Error", "Code"), "");
    exchange->message = text_or(flat_document_find(reply, "Error", "Message"), "");
    exchange->right_region = "";
    if (exchange->name.service != SERVICE_S3 || http_is_success(response->status)) return true;
    const char *region = text_or(http_find_header(response->headers, "x-amz-bucket-region"),
                                 flat_document_find(reply, "Error", "Region"));
    bool is_about_region = response->status < HTTP_BAD_REQUEST ||
                           strcmp(exchange->code, "AuthorizationHeaderMalformed") == 0 ||
                           strcmp(exchange->code, "IllegalLocationConstraintException") == 0 ||
                           strcmp(exchange->code, "InvalidRegion") == 0;
    if (is_about_region && region && is_label(region) &&
        strcmp(region, exchange->credentials.region) != 0)
        exchange->right_region = region;
    return true;
}

static bool receive(Exchange *exchange, Error *err) {
    bool was_repeated = exchange->response.was_repeated;
    bool ok = http_finish(exchange->call, &exchange->response, err);
    exchange->response.was_repeated |= was_repeated;
    return ok && read_refusal(exchange, err);
}

static bool are_same_texts(const char *a, const char *b) {
    return strcmp(text_or(a, ""), text_or(b, "")) == 0;
}

static bool renew_credentials(Exchange *exchange, bool *are_new, Error *err) {
    Credentials old = exchange->credentials;
    TRY(find_credentials(exchange, err));
    const Credentials *fresh = &exchange->credentials;
    *are_new = !are_same_texts(old.token, fresh->token) ||
               !are_same_texts(old.session_token, fresh->session_token) ||
               !are_same_texts(old.secret_access_key, fresh->secret_access_key);
    return true;
}

bool exchange_finish(Exchange *exchange, Error *err) {
    bool has_moved = false, has_renewed = false;
    for (;;) {
        TRY(receive(exchange, err));
        if (exchange->right_region[0] && !exchange->credentials.region_setting && !has_moved) {
            has_moved = true;
            exchange->credentials.region = exchange->right_region;
            TRY(remote_note_region(exchange->io.remote,
                                   bucket_place(exchange, exchange->right_region), err));
        } else if (refusal_blames_credentials(exchange) && !has_renewed) {
            TRY(renew_credentials(exchange, &has_renewed, err));
            if (!has_renewed) return true;
        } else {
            return true;
        }
        TRY(send_request(exchange, err));
    }
}

const char *etag_quoted(const char *etag, Arena *arena, Error *err) {
    const char *quote = !etag[0] || strchr(etag, '"') ? "" : "\"";
    return arena_format(arena, err, "%s%s%s", quote, etag, quote);
}

// A web server that has no ETags tells versions apart by their time.
bool exchange_read_info(const Exchange *exchange, ObjectInfo *out, Error *err) {
    HttpHeaders headers = exchange->response.headers;
    const char *modified = http_find_header(headers, "Last-Modified");
    const char *etag = text_or(http_find_header(headers, "ETag"), text_or(modified, ""));
    time_t modified_s = modified ? curl.getdate(modified, NULL) : 0;
    *out = (ObjectInfo){.size = http_extent(&exchange->response).size,
                        .modified_s = MAX(modified_s, 0)};
    if (exchange->name.service == SERVICE_GCS)
        out->etag = http_find_header(headers, "x-goog-generation");
    if (!out->etag) out->etag = etag_quoted(etag, exchange->arena, err);
    return out->etag != NULL;
}

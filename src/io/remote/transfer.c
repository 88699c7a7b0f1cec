#include "io/remote/transfer.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "base/c_string.h"
#include "base/clock.h"
#include "base/hash.h"
#include "io/remote/environment.h"
#include "io/remote/url.h"

enum {
    DEFAULT_ATTEMPTS = 8,
    DEFAULT_STALL_MS = 10000,
    MAX_SETTING = 3600000,
    WRITE_PATIENCE = 3,  // A store answers a write only once it is durable.
    LOOKUP_ATTEMPTS = 3, // A host that is not found has most likely been misspelt.
    FIRST_BACKOFF_MS = 50,
    MAX_BACKOFF_MS = 10000,
    // An attempt repeats the signature, which S3 accepts for 15 minutes.
    RETRY_WINDOW_MS = 120000,
    MAX_REDIRECTS = 8,
    RECEIVE_BUFFER_BYTES = 64 * 1024,
    MAX_DRAINED_BYTES =
        64 * 1024, // Reading this much for nothing is cheaper than a new connection.
};

// ---- Settings

static bool read_number(const char *name, uint32_t *out, Error *err) {
    const char *text = environment_text(name);
    if (!text) return true;
    char *end;
    unsigned long number = strtoul(text, &end, 10);
    if (*end || number < 1 || number > MAX_SETTING)
        return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE, "%s must be a whole number from 1 to %d",
                    name, MAX_SETTING);
    *out = (uint32_t)number;
    return true;
}

// A libcurl that came in a wheel knows only the place of the system that it was built on.
static const char *find_ca_file(void) {
    static const char *const variables[] = {"AWS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE"};
    static const char *const places[] = {
        "/etc/ssl/certs/ca-certificates.crt",                // Debian, Ubuntu, Arch
        "/etc/pki/tls/certs/ca-bundle.crt",                  // Red Hat, Amazon Linux
        "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", // Fedora
        "/etc/ssl/ca-bundle.pem",                            // SUSE
        "/etc/ssl/cert.pem",                                 // Alpine
    };
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        if (environment_text(variables[i])) return environment_text(variables[i]);
    for (size_t i = 0; i < COUNT_OF(places); i++)
        if (access(places[i], R_OK) == 0) return places[i];
    return NULL;
}

bool transfer_settings_read(Arena *arena, TransferSettings *out, Error *err) {
    *out = (TransferSettings){.max_attempts = DEFAULT_ATTEMPTS,
                              .stall_ms = DEFAULT_STALL_MS,
                              .ca_file = find_ca_file(),
                              .ca_folder = environment_text("SSL_CERT_DIR")};
    return read_number("TARN_HTTP_ATTEMPTS", &out->max_attempts, err) &&
           read_number("TARN_HTTP_STALL_MS", &out->stall_ms, err) &&
           arena_keep_text(arena, &out->ca_file, err) &&
           arena_keep_text(arena, &out->ca_folder, err);
}

// ---- Receiving

static bool take_header(Transfer *transfer, const char *data, size_t bytes) {
    Error *err = &transfer->error;
    HttpResponse *response = &transfer->response;
    char *line = arena_text(&transfer->arena, data, bytes, err);
    TRY(line);
    while (bytes > 0 && strchr(" \t\r\n", line[bytes - 1]))
        line[--bytes] = '\0';
    if (text_starts_with(line, "HTTP/")) { // Interim replies may have come before.
        *response = (HttpResponse){.status = (int)strtol(line + strcspn(line, " "), NULL, 10)};
        return true;
    }
    char *colon = strchr(line, ':');
    if (!colon) return true;
    *colon = '\0';
    HttpHeader header = {line, colon + 1 + strspn(colon + 1, " \t")};
    return ARRAY_PUSH(&transfer->arena, &response->headers, header, err);
}

static size_t on_header(const char *data, size_t size, size_t count, void *context) {
    Transfer *transfer = context;
    transfer->moved_ns = clock_now_ns();
    transfer->has_failed = !take_header(transfer, data, size * count);
    return transfer->has_failed ? 0 : size * count;
}

static bool is_kept_whole(const Transfer *transfer) {
    const HttpRequest *request = &transfer->request;
    return !http_is_success(transfer->response.status) ||
           (request->range.bytes == 0 && !request->sink.write);
}

static bool begin_body(Transfer *transfer) {
    transfer->has_body_begun = true;
    HttpExtent extent = http_extent(&transfer->response);
    if (is_kept_whole(transfer)) {
        if (http_is_success(transfer->response.status) && extent.has_size && !extent.is_part)
            (void)buffer_room(&transfer->body, extent.size); // A failure shows at the first append.
        return true;
    }
    transfer->body_offset = extent.offset;
    bool is_readable = extent.is_part == (transfer->response.status == HTTP_PARTIAL_CONTENT);
    return (is_readable && extent.offset <= transfer->request.range.offset) ||
           FAIL(&transfer->error, SQLSTATE_IO_ERROR,
                "the server of \"%s\" sent another range than was asked for",
                transfer->request.label);
}

static void take_range(Transfer *transfer, const char *data, size_t bytes) {
    HttpRange range = transfer->request.range;
    uint64_t offset = transfer->body_offset, range_end = range.offset + range.bytes;
    uint64_t start = MAX(offset, range.offset), end = MIN(offset + bytes, range_end);
    if (start < end) {
        memcpy((char *)range.into + (start - range.offset), data + (start - offset), end - start);
        transfer->response.range_bytes += end - start;
    }
    transfer->is_satisfied = offset + bytes > range_end + MAX_DRAINED_BYTES;
}

static bool take_body(Transfer *transfer, const char *data, size_t bytes) {
    if (!transfer->has_body_begun) TRY(begin_body(transfer));
    HttpSink sink = transfer->request.sink;
    if (is_kept_whole(transfer))
        buffer_append(&transfer->body, data, bytes);
    else if (sink.write)
        TRY(sink.write(sink.context, transfer->body_offset, data, bytes, &transfer->error));
    else
        take_range(transfer, data, bytes);
    transfer->body_offset += bytes;
    return buffer_check(&transfer->body, &transfer->error);
}

static size_t on_body(const char *data, size_t size, size_t count, void *context) {
    Transfer *transfer = context;
    size_t bytes = size * count;
    for (IoCounters *counters = transfer->counters; counters; counters = counters->parent)
        counters->received_bytes += bytes;
    transfer->has_failed = !take_body(transfer, data, bytes);
    return transfer->has_failed || transfer->is_satisfied ? 0 : bytes;
}

static int on_progress(void *context, curl_off_t to_receive, curl_off_t received,
                       curl_off_t to_send, curl_off_t sent) {
    UNUSED(to_receive);
    UNUSED(to_send);
    Transfer *transfer = context;
    uint64_t moved_bytes = (uint64_t)(received + sent);
    if (moved_bytes != transfer->moved_bytes) transfer->moved_ns = clock_now_ns();
    transfer->moved_bytes = moved_bytes;
    return 0;
}

// Sends are counted here, since libcurl sends again by itself if a kept connection proves dead.
static int on_send(void *context, const char *peer, const char *own, int peer_port, int own_port) {
    UNUSED(peer);
    UNUSED(own);
    UNUSED(peer_port);
    UNUSED(own_port);
    Transfer *transfer = context;
    transfer->sends++;
    for (IoCounters *counters = transfer->counters; counters; counters = counters->parent) {
        counters->requests++;
        counters->sent_bytes += transfer->request.body_bytes;
    }
    return CURL_PREREQFUNC_OK;
}

// ---- Sending

#define SET(option, value)                                                                         \
    TRY(curl.easy_setopt(transfer->easy, CURLOPT_##option, value) == CURLE_OK)

static bool add_line(Transfer *transfer, const char *name, const char *value) {
    const char *line = arena_format(&transfer->arena, &transfer->error, "%s: %s", name, value);
    struct curl_slist *lines = line ? curl.slist_append(transfer->header_lines, line) : NULL;
    if (lines) transfer->header_lines = lines;
    return lines != NULL;
}

static bool set_request(Transfer *transfer) {
    const HttpRequest *request = &transfer->request;
    SET(URL, request->url);
    SET(PATH_AS_IS, (long)!request->follows_redirects); // A key may have `..` in it.
    SET(NOBODY, (long)(request->method == HTTP_HEAD));
    if (request->method == HTTP_PUT || request->method == HTTP_POST) {
        SET(POSTFIELDSIZE_LARGE, (curl_off_t)request->body_bytes);
        SET(POSTFIELDS, request->body_bytes ? request->body : "");
        TRY(add_line(transfer, "Expect", "")); // Waiting for leave to send costs a round trip.
        if (!http_find_header(request->headers, "Content-Type"))
            TRY(add_line(transfer, "Content-Type", "application/octet-stream"));
    }
    SET(CUSTOMREQUEST, http_method_name(request->method));
    if (request->range.bytes > 0) {
        char range[64];
        (void)snprintf(range, sizeof range, "bytes=%" PRIu64 "-%" PRIu64, request->range.offset,
                       request->range.offset + request->range.bytes - 1);
        TRY(add_line(transfer, "Range", range));
    }
    for (uint32_t i = 0; i < request->headers.count; i++)
        TRY(add_line(transfer, request->headers.items[i].name, request->headers.items[i].value));
    SET(HTTPHEADER, transfer->header_lines);
    SET(USERAGENT, "tarn");
    return true;
}

static bool set_connection(Transfer *transfer) {
    const TransferSettings *settings = transfer->settings;
    SET(NOSIGNAL, 1L);
    SET(TCP_KEEPALIVE, 1L);
    SET(BUFFERSIZE, (long)RECEIVE_BUFFER_BYTES);
    // A store limits the speed of each connection, so requests should not share one.
    SET(HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    SET(FRESH_CONNECT, (long)transfer->request.is_single_attempt);
    SET(SUPPRESS_CONNECT_HEADERS, 1L);
    if (transfer->request.avoids_proxy) SET(NOPROXY, "*");
    // Without a folder, libcurl parses the file once instead of for each connection.
    if (settings->ca_file || settings->ca_folder) {
        SET(CAINFO, settings->ca_file);
        (void)curl.easy_setopt(transfer->easy, CURLOPT_CAPATH, settings->ca_folder);
    }
#if CURL_AT_LEAST_VERSION(7, 87, 0)
    // Abandoning a request then does not wait for the look-up of its host.
    (void)curl.easy_setopt(transfer->easy, CURLOPT_QUICK_EXIT, 1L);
#endif
    return true;
}

static bool set_callbacks(Transfer *transfer, void *owner) {
    SET(PRIVATE, owner);
    SET(ERRORBUFFER, transfer->reason);
    SET(HEADERFUNCTION, on_header);
    SET(HEADERDATA, transfer);
    SET(WRITEFUNCTION, on_body);
    SET(WRITEDATA, transfer);
    SET(XFERINFOFUNCTION, on_progress);
    SET(XFERINFODATA, transfer);
    SET(NOPROGRESS, 0L);
    SET(PREREQFUNCTION, on_send);
    SET(PREREQDATA, transfer);
    return true;
}

static void free_handle(Transfer *transfer) {
    curl.easy_cleanup(transfer->easy);
    curl.slist_free_all(transfer->header_lines);
    transfer->easy = NULL;
    transfer->header_lines = NULL;
}

bool transfer_begin_attempt(Transfer *transfer, void *owner) {
    transfer->moved_ns = clock_now_ns();
    if (transfer->first_start_ns == 0) transfer->first_start_ns = transfer->moved_ns;
    transfer->response = (HttpResponse){0};
    transfer->body.length = 0;
    transfer->body_offset = transfer->moved_bytes = 0;
    transfer->has_body_begun = transfer->is_satisfied = false;
    transfer->reason[0] = '\0';
    transfer->easy = curl.easy_init();
    if (transfer->easy && set_callbacks(transfer, owner) && set_connection(transfer) &&
        set_request(transfer))
        return true;
    free_handle(transfer);
    transfer->has_failed = true;
    return FAIL(&transfer->error, SQLSTATE_OUT_OF_MEMORY,
                "could not set up a request: memory is short, or libcurl is older than 7.80");
}

// ---- What comes next

static uint64_t patience_ms(const Transfer *transfer) {
    bool is_read = transfer->request.method == HTTP_GET || transfer->request.method == HTTP_HEAD;
    return (uint64_t)transfer->settings->stall_ms * (is_read ? 1 : WRITE_PATIENCE);
}

bool transfer_is_stalled(const Transfer *transfer, uint64_t now_ns) {
    return now_ns > transfer->moved_ns + patience_ms(transfer) * NS_PER_MS;
}

static bool is_passing_fault(CURLcode result) {
    switch (result) {
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_OPERATION_TIMEDOUT:
    case CURLE_SEND_ERROR:
    case CURLE_SEND_FAIL_REWIND:
    case CURLE_RECV_ERROR:
    case CURLE_GOT_NOTHING:
    case CURLE_PARTIAL_FILE: return true;
    default: return false;
    }
}

static bool is_passing_reply(const Transfer *transfer) {
    switch (transfer->response.status) {
    case HTTP_REQUEST_TIMEOUT:
    case HTTP_TOO_MANY_REQUESTS:
    case HTTP_INTERNAL_ERROR:
    case HTTP_BAD_GATEWAY:
    case HTTP_UNAVAILABLE:
    case HTTP_GATEWAY_TIMEOUT: return true;
    default:
        return transfer->request.is_passing && transfer->request.is_passing(&transfer->response);
    }
}

// The wait doubles each time. Half of it is random, so that requests which failed together part.
static bool plan_retry(Transfer *transfer, uint32_t max_attempts) {
    uint64_t now_ns = clock_now_ns();
    if (++transfer->failures >= max_attempts || transfer->request.is_single_attempt ||
        now_ns - transfer->first_start_ns > (uint64_t)RETRY_WINDOW_MS * NS_PER_MS)
        return false;
    uint64_t doublings = MIN(transfer->failures - 1, bit_width(MAX_BACKOFF_MS));
    uint64_t longest_ms = MIN((uint64_t)FIRST_BACKOFF_MS << doublings, MAX_BACKOFF_MS);
    uint64_t wait_ms = longest_ms - hash_word(now_ns) % (longest_ms / 2);
    const char *asked = http_find_header(transfer->response.headers, "Retry-After");
    uint64_t asked_s = asked ? strtoull(asked, NULL, 10) : 0;
    wait_ms = MAX(wait_ms, MIN(asked_s, MAX_BACKOFF_MS / 1000) * 1000);
    transfer->next_start_ns = now_ns + wait_ms * NS_PER_MS;
    return true;
}

static bool fail_to_reach(Transfer *transfer, CURLcode result) {
    Error *err = &transfer->error;
    if (result == CURLE_OUT_OF_MEMORY) return FAIL(err, SQLSTATE_OUT_OF_MEMORY, "out of memory");
    if (result == CURLE_OPERATION_TIMEDOUT)
        (void)snprintf(transfer->reason, sizeof transfer->reason,
                       "the server sent nothing for %" PRIu64 " ms", patience_ms(transfer));
    error_set(err, 0, SQLSTATE_IO_ERROR, "could not reach \"%.250s\": %s", transfer->request.label,
              transfer->reason[0] ? transfer->reason : curl.easy_strerror(result));
    if (result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CACERT_BADFILE)
        error_hint(err, "To trust a private authority, set SSL_CERT_FILE to its certificate.");
    else if (transfer->failures > 1)
        error_hint(err, "It was tried %u times. Check the network and the endpoint.",
                   transfer->failures);
    return false;
}

static bool follow_redirect(Transfer *transfer, const char *target) {
    HttpRequest *request = &transfer->request;
    Error *err = &transfer->error;
    bool was_secure = strncasecmp(request->url, "https:", strlen("https:")) == 0;
    bool is_secure = strncasecmp(target, "https:", strlen("https:")) == 0;
    if (!url_is_web(target) || (was_secure && !is_secure))
        return FAIL(err, SQLSTATE_IO_ERROR, "\"%s\" redirects to a URL that is not https://",
                    request->label);
    if (++transfer->redirects > MAX_REDIRECTS)
        return FAIL(err, SQLSTATE_IO_ERROR, "\"%s\" redirects more than %d times", request->label,
                    MAX_REDIRECTS);
    if (!url_has_same_origin(target, request->url)) request->headers = (HttpHeaders){0};
    request->url = arena_text(&transfer->arena, target, strlen(target), err);
    return request->url != NULL;
}

static bool judge(Transfer *transfer, CURLcode result, bool *is_repeated) {
    uint32_t attempts = transfer->settings->max_attempts;
    if (result == CURLE_COULDNT_RESOLVE_HOST) attempts = MIN(attempts, LOOKUP_ATTEMPTS);
    if (result != CURLE_OK && !transfer->is_satisfied) {
        *is_repeated = is_passing_fault(result) && plan_retry(transfer, attempts);
        return *is_repeated || fail_to_reach(transfer, result);
    }
    HttpResponse *response = &transfer->response;
    response->body_bytes = transfer->body.length;
    response->was_repeated = transfer->sends > transfer->redirects + 1;
    TRY(response->body = buffer_text(&transfer->body, &transfer->error));

    char *target = NULL;
    if (transfer->request.follows_redirects)
        (void)curl.easy_getinfo(transfer->easy, CURLINFO_REDIRECT_URL, &target);
    *is_repeated = target || (is_passing_reply(transfer) && plan_retry(transfer, attempts));
    return !target || follow_redirect(transfer, target);
}

bool transfer_end_attempt(Transfer *transfer, CURLcode result) {
    bool is_repeated = false;
    transfer->has_failed = transfer->has_failed || !judge(transfer, result, &is_repeated);
    free_handle(transfer);
    return is_repeated && !transfer->has_failed;
}

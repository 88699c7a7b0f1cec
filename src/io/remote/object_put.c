// Writes with a condition, and what became of one whose reply was lost.
#include "base/cancel_watch.h"
#include "io/paths.h"
#include "io/remote/write_mark.h"

static const char *mark_header(const Exchange *exchange) {
    return exchange->name.service == SERVICE_GCS ? "x-goog-meta-tarn-write"
                                                 : "x-amz-meta-tarn-write";
}

bool write_mark_add(Exchange *exchange, const char **mark, Error *err) {
    *mark = path_unique_name("", exchange->arena, err);
    return *mark && exchange_add_header(exchange, mark_header(exchange), *mark, err);
}

bool write_mark_find(const IoContext *io, const char *url, const char *mark, Arena *arena,
                     const char **etag, Error *err) {
    Exchange exchange;
    *etag = NULL;
    TRY(exchange_init(&exchange, io, HTTP_HEAD, url, "read", arena, err));
    TRY(exchange_start(&exchange, err) && exchange_finish(&exchange, err));
    if (exchange.response.status == HTTP_NOT_FOUND) return true;
    ObjectInfo info;
    TRY(exchange_check(&exchange, err) && exchange_read_info(&exchange, &info, err));
    const char *found = http_find_header(exchange.response.headers, mark_header(&exchange));
    if (!found) return FAIL(err, SQLSTATE_IO_ERROR, "file \"%s\" has no mark of its writer", url);
    if (strcmp(found, mark) == 0) *etag = info.etag;
    return true;
}

static bool add_condition(Exchange *exchange, PutCondition condition, Error *err) {
    if (condition.if_etag) return exchange_require_version(exchange, condition.if_etag, err);
    if (exchange->name.service == SERVICE_GCS) return exchange_require_version(exchange, "0", err);
    return exchange_add_header(exchange, "if-none-match", "*", err);
}

static bool is_unmet(const Exchange *exchange) {
    return exchange->response.status == HTTP_PRECONDITION_FAILED ||
           (exchange->response.status == HTTP_NOT_FOUND &&
            strcmp(exchange->code, "NoSuchKey") == 0);
}

static bool take_reply(Exchange *exchange, PutCondition condition, const char **etag, Error *err) {
    TRY(exchange_finish(exchange, err));
    if (is_unmet(exchange) && condition.if_absent)
        return FAIL(err, SQLSTATE_DUPLICATE_FILE, "file \"%s\" exists already", exchange->url);
    if (is_unmet(exchange))
        return FAIL(err, SQLSTATE_SERIALIZATION_FAILURE,
                    "file \"%s\" was changed by another writer", exchange->url);
    ObjectInfo info;
    TRY(exchange_check(exchange, err) && exchange_read_info(exchange, &info, err));
    *etag = info.etag;
    return true;
}

// Another's object proves that a write for an absent one has failed for good. Nothing else does: a
// request may still be on its way, and a replacement may have been replaced in its turn.
static bool settle(const Exchange *exchange, const char *mark, const char **etag, Error *err) {
    Error cause = *err, ignored;
    if (write_mark_find(&exchange->io, exchange->url, mark, exchange->arena, etag, &ignored)) {
        if (*etag) return true;
        if (error_is(&cause, SQLSTATE_DUPLICATE_FILE)) return false;
    }
    return FAIL(err, SQLSTATE_TRANSACTION_RESOLUTION_UNKNOWN,
                "it is not known whether the write took effect: %s", cause.message);
}

static bool put_on_condition(Exchange *exchange, PutCondition condition, const char **etag,
                             Error *err) {
    const char *mark;
    TRY(add_condition(exchange, condition, err) && write_mark_add(exchange, &mark, err));
    TRY(exchange_start(exchange, err));
    if (take_reply(exchange, condition, etag, err)) return true;
    const HttpResponse *response = &exchange->response;
    bool is_refused = response->status < HTTP_INTERNAL_ERROR && !http_is_success(response->status);
    bool is_in_doubt =
        response->was_repeated || (!is_refused && response->status != HTTP_NOT_IMPLEMENTED);
    return is_in_doubt && settle(exchange, mark, etag, err);
}

static bool put(const IoContext *io, const char *url, const void *data, size_t bytes,
                PutCondition condition, Arena *scratch, const char **etag, Error *err) {
    if (!condition.if_absent && !condition.if_etag) {
        ObjectCall *call;
        ObjectResult result;
        TRY(object_start_put(io, url, data, bytes, scratch, &call, err) &&
            object_finish(call, &result, err));
        *etag = result.info.etag;
        return true;
    }
    Exchange exchange;
    TRY(exchange_init(&exchange, io, HTTP_PUT, url, "write", scratch, err) &&
        io_check_cancelled(io, err));
    exchange.io.cancelled = NULL;
    exchange.request.body = data;
    exchange.request.body_bytes = bytes;
    CancelWatch outer = cancel_watch_begin((CancelWatch){0});
    return cancel_watch_end(outer, put_on_condition(&exchange, condition, etag, err), err);
}

bool object_put(const IoContext *io, const char *url, const void *data, size_t bytes,
                PutCondition condition, Arena *arena, const char **etag, Error *err) {
    // The room is taken first, so that nothing can fail once the object is there.
    enum { MAX_ETAG_BYTES = 256 };
    char *kept = etag ? arena_alloc(arena, MAX_ETAG_BYTES, err) : NULL;
    TRY(kept || !etag);
    Arena scratch;
    arena_init(&scratch, arena->account);
    const char *written = "";
    bool ok = put(io, url, data, bytes, condition, &scratch, &written, err);
    if (ok && etag) *etag = memcpy(kept, written, strnlen(written, MAX_ETAG_BYTES - 1));
    arena_release(&scratch);
    return ok;
}

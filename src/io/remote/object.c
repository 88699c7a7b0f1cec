// The requests about one object, but for writes with a condition.
#include "io/remote/object.h"

#include "io/remote/exchange.h"

typedef enum Operation {
    OPERATION_READ,
    OPERATION_STAT,
    OPERATION_GET,
    OPERATION_PUT,
    OPERATION_DELETE
} Operation;

struct ObjectCall {
    Operation operation;
    Exchange exchange;
    const char *etag; // What a read expects, or NULL.
    char first_byte;
};

static bool new_call(const IoContext *io, Operation operation, const char *url, Arena *arena,
                     ObjectCall **out, Error *err) {
    ObjectCall *call = *out = arena_alloc(arena, sizeof *call, err);
    TRY(call);
    call->operation = operation;
    Exchange *exchange = &call->exchange;
    if (operation == OPERATION_PUT)
        return exchange_init(exchange, io, HTTP_PUT, url, "write", arena, err);
    if (operation == OPERATION_DELETE)
        return exchange_init(exchange, io, HTTP_DELETE, url, "remove", arena, err);
    TRY(exchange_init(exchange, io, HTTP_GET, url, "read", arena, err));
    if (exchange->name.key && !exchange->name.key[0])
        return FAIL(err, SQLSTATE_WRONG_OBJECT_TYPE, "cannot read \"%s\": it is a bucket", url);
    // GCS would otherwise unpack an object that is stored with gzip, and ignore the range.
    return exchange->name.service != SERVICE_GCS ||
           exchange_add_header(exchange, "accept-encoding", "gzip", err);
}

// A web server's versions are only compared: its ETags may be weak, and never match in a condition.
bool object_start_read(const IoContext *io, const char *url, ObjectRange range, IoNotice notice,
                       Arena *arena, ObjectCall **out, Error *err) {
    assert(range.bytes > 0);
    TRY(new_call(io, OPERATION_READ, url, arena, out, err));
    Exchange *exchange = &(*out)->exchange;
    exchange->request.range = (HttpRange){range.offset, range.bytes, range.into};
    exchange->request.notice = notice;
    (*out)->etag = range.etag;
    if (range.etag && range.etag[0] == '"' && exchange->name.service != SERVICE_WEB)
        TRY(exchange_require_version(exchange, range.etag, err));
    return exchange_start(exchange, err);
}

// It asks for one byte. The refusal of a HEAD has no body to say why, and a signed URL allows none.
bool object_start_stat(const IoContext *io, const char *url, Arena *arena, ObjectCall **out,
                       Error *err) {
    TRY(new_call(io, OPERATION_STAT, url, arena, out, err));
    (*out)->exchange.request.range = (HttpRange){.bytes = 1, .into = &(*out)->first_byte};
    return exchange_start(&(*out)->exchange, err);
}

bool object_start_get(const IoContext *io, const char *url, Arena *arena, ObjectCall **out,
                      Error *err) {
    return new_call(io, OPERATION_GET, url, arena, out, err) &&
           exchange_start(&(*out)->exchange, err);
}

bool object_start_put(const IoContext *io, const char *url, const void *data, size_t bytes,
                      Arena *arena, ObjectCall **out, Error *err) {
    TRY(new_call(io, OPERATION_PUT, url, arena, out, err));
    (*out)->exchange.request.body = data;
    (*out)->exchange.request.body_bytes = bytes;
    return exchange_start(&(*out)->exchange, err);
}

bool object_start_delete(const IoContext *io, const char *url, Arena *arena, ObjectCall **out,
                         Error *err) {
    return new_call(io, OPERATION_DELETE, url, arena, out, err) &&
           exchange_start(&(*out)->exchange, err);
}

// ---- Finishing

bool object_fail_as_changed(const char *name, Error *err) {
    error_set(err, 0, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE,
              "file \"%s\" changed while it was being read", name);
    error_hint(err, "Run the query again.");
    return false;
}

static bool finish_read(const ObjectCall *call, ObjectInfo *out, Error *err) {
    const Exchange *exchange = &call->exchange;
    const HttpResponse *response = &exchange->response;
    const char *name = exchange->request.label;
    if (response->status == HTTP_PRECONDITION_FAILED ||
        response->status == HTTP_RANGE_NOT_SATISFIABLE)
        return object_fail_as_changed(name, err);
    TRY(exchange_check(exchange, err) && exchange_read_info(exchange, out, err));
    if (call->etag && strcmp(call->etag, out->etag) != 0) return object_fail_as_changed(name, err);
    if (!http_extent(response).has_size)
        return FAIL(err, SQLSTATE_IO_ERROR, "the server of \"%s\" does not tell its size", name);
    HttpRange range = exchange->request.range;
    return response->range_bytes == MIN(range.bytes, out->size - MIN(out->size, range.offset)) ||
           FAIL(err, SQLSTATE_IO_ERROR, "the server of \"%s\" sent less than was asked for", name);
}

static bool finish_stat(Exchange *exchange, ObjectInfo *out, Error *err) {
    if (exchange->response.status == HTTP_RANGE_NOT_SATISFIABLE) { // It is empty.
        exchange->request.range = (HttpRange){0};
        TRY(exchange_start(exchange, err) && exchange_finish(exchange, err));
    }
    TRY(exchange_check(exchange, err) && exchange_read_info(exchange, out, err));
    HttpExtent extent = http_extent(&exchange->response);
    out->is_sequential = exchange->name.service == SERVICE_WEB &&
                         (!extent.is_part || !extent.has_size || !out->etag[0]);
    return true;
}

bool object_finish(ObjectCall *call, ObjectResult *out, Error *err) {
    Exchange *exchange = &call->exchange;
    *out = (ObjectResult){0};
    TRY(exchange_finish(exchange, err));
    switch (call->operation) {
    case OPERATION_READ: return finish_read(call, &out->info, err);
    case OPERATION_STAT: return finish_stat(exchange, &out->info, err);
    case OPERATION_DELETE:
        return strcmp(exchange->code, "NoSuchKey") == 0 || exchange_check(exchange, err);
    case OPERATION_GET:
    case OPERATION_PUT: break;
    }
    TRY(exchange_check(exchange, err) && exchange_read_info(exchange, &out->info, err));
    out->data = exchange->response.body;
    out->info.size = exchange->response.body_bytes;
    return true;
}

// ---- One at a time

bool object_stat(const IoContext *io, const char *url, Arena *arena, ObjectInfo *out, Error *err) {
    Arena scratch;
    arena_init(&scratch, arena->account);
    ObjectCall *call;
    ObjectResult result;
    bool ok = object_start_stat(io, url, &scratch, &call, err) &&
              object_finish(call, &result, err) && arena_keep_text(arena, &result.info.etag, err);
    if (ok) *out = result.info;
    arena_release(&scratch);
    return ok;
}

bool object_get(const IoContext *io, const char *url, Arena *arena, const char **data,
                ObjectInfo *info, Error *err) {
    ObjectCall *call;
    ObjectResult result;
    TRY(object_start_get(io, url, arena, &call, err) && object_finish(call, &result, err));
    *data = result.data;
    *info = result.info;
    return true;
}

bool object_download(const IoContext *io, const char *url, HttpSink sink, Arena *arena,
                     Error *err) {
    ObjectCall *call;
    TRY(new_call(io, OPERATION_GET, url, arena, &call, err));
    call->exchange.request.sink = sink;
    return exchange_start(&call->exchange, err) && object_finish(call, &(ObjectResult){0}, err);
}

bool object_delete(const IoContext *io, const char *url, Arena *arena, Error *err) {
    Arena scratch;
    arena_init(&scratch, arena->account);
    ObjectCall *call;
    bool ok = object_start_delete(io, url, &scratch, &call, err) &&
              object_finish(call, &(ObjectResult){0}, err);
    arena_release(&scratch);
    return ok;
}

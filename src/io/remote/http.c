// A call as its caller sees it, and the reading of headers.
#include "io/remote/http.h"

#include <stdlib.h>
#include <strings.h>

#include "io/remote/network.h"
#include "io/remote/remote.h"
#include "io/remote/url.h"
#include "sched/scheduler.h"

enum { CANCEL_CHECK_MS = 5 };

static void drop(void *context) {
    HttpCall *call = context;
    network_withdraw(call);
    pthread_cond_destroy(&call->ended);
    arena_release(&call->transfer.arena);
}

bool http_start(const IoContext *io, const HttpRequest *request, Arena *arena, HttpCall **out,
                Error *err) {
    TRY(remote_check(io, err) && io_check_cancelled(io, err));
    if (!url_is_web(request->url))
        return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                    "an endpoint must start with https:// or http://");
    HttpCall *call = *out = arena_alloc(arena, sizeof *call, err);
    TRY(call);
    call->io = *io;
    Transfer *transfer = &call->transfer;
    transfer->request = *request;
    transfer->counters = io->counters;
    if (!request->label) TRY(transfer->request.label = url_shown(request->url, arena, err));
    arena_init(&transfer->arena, arena->account);
    transfer->body = buffer_new(&transfer->arena);
    return network_submit(io->remote->network, call, err) && arena_defer(arena, drop, call, err);
}

bool http_await(const IoContext *io, HttpCall *call, Error *err) {
    if (call->is_done) return true;
    bool ok = true;
    scheduler_step_aside();
    while (ok && !network_wait(call, CANCEL_CHECK_MS))
        ok = io_check_cancelled(io, err);
    scheduler_step_back();
    return ok;
}

bool http_finish(HttpCall *call, HttpResponse *out, Error *err) {
    const Transfer *transfer = &call->transfer;
    bool ok = http_await(&call->io, call, err);
    if (!ok) network_withdraw(call);
    if (ok && !transfer->has_failed) {
        *out = transfer->response;
        return true;
    }
    if (ok) *err = transfer->error;
    *out = (HttpResponse){.was_repeated = transfer->sends > 0};
    return false;
}

bool http_send(const IoContext *io, const HttpRequest *request, Arena *arena, HttpResponse *out,
               Error *err) {
    HttpCall *call;
    *out = (HttpResponse){0};
    return http_start(io, request, arena, &call, err) && http_finish(call, out, err);
}

// ---- Headers

const char *http_method_name(HttpMethod method) {
    static const char *const names[] = {"GET", "HEAD", "PUT", "POST", "DELETE"};
    return names[method];
}

bool http_add_header(HttpHeaders *headers, const char *name, const char *value, Arena *arena,
                     Error *err) {
    if (strpbrk(name, "\r\n") || strpbrk(value, "\r\n"))
        return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                    "the HTTP header \"%.*s\" cannot have a line break in it",
                    (int)strcspn(name, "\r\n"), name);
    return ARRAY_PUSH(arena, headers, ((HttpHeader){name, value}), err);
}

const char *http_find_header(HttpHeaders headers, const char *name) {
    for (uint32_t i = 0; i < headers.count; i++)
        if (strcasecmp(headers.items[i].name, name) == 0) return headers.items[i].value;
    return NULL;
}

bool http_take_number(const char **text, char end, uint64_t *out) {
    enum { MAX_DIGITS = 18 };
    size_t digits = strspn(*text, "0123456789");
    TRY(digits > 0 && digits <= MAX_DIGITS && (*text)[digits] == end);
    *out = strtoull(*text, NULL, 10);
    *text += digits + (end != '\0');
    return true;
}

HttpExtent http_extent(const HttpResponse *response) {
    HttpExtent extent = {0};
    if (response->status != HTTP_PARTIAL_CONTENT) {
        const char *length = http_find_header(response->headers, "Content-Length");
        extent.has_size = length && http_take_number(&length, '\0', &extent.size);
        return extent;
    }
    const char *range = http_find_header(response->headers, "Content-Range");
    if (!range || strncasecmp(range, "bytes ", strlen("bytes ")) != 0) return extent;
    range += strlen("bytes ");
    uint64_t last;
    extent.is_part =
        http_take_number(&range, '-', &extent.offset) && http_take_number(&range, '/', &last);
    extent.has_size = extent.is_part && http_take_number(&range, '\0', &extent.size);
    return extent;
}

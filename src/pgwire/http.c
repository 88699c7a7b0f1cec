#include "pgwire/http.h"

#include "base/c_string.h"
#include "pgwire/metrics.h"

static bool is_path(const char *target, const char *path) {
    return text_take_prefix(&target, path) && (*target == ' ' || *target == '?');
}

// Returns the status.
static const char *route(Database *database, Roster *roster, const char *request, Buffer *body) {
    if (!text_take_prefix(&request, "GET ") && !text_take_prefix(&request, "HEAD "))
        return "405 Method Not Allowed";
    if (is_path(request, "/metrics")) {
        metrics_write(database, roster, body);
        return "200 OK";
    }
    if (!is_path(request, "/healthz")) return "404 Not Found";
    bool is_draining = roster->is_draining;
    buffer_append_text(body, is_draining ? "draining\n" : "ok\n");
    return is_draining ? "503 Service Unavailable" : "200 OK";
}

bool http_is_complete(const char *request) {
    return strstr(request, "\n\r\n") || strstr(request, "\n\n");
}

void http_answer(Database *database, Roster *roster, const char *request, Buffer *response) {
    char room[HTTP_RESPONSE_BYTES];
    Buffer body = {.data = room, .capacity = sizeof room, .arena = response->arena};
    const char *status = http_is_complete(request) ? route(database, roster, request, &body)
                                                   : "431 Request Header Fields Too Large";
    buffer_format(response,
                  "HTTP/1.1 %s\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\n"
                  "Content-Length: %zu\r\nAllow: GET, HEAD\r\nConnection: close\r\n\r\n",
                  status, body.length);
    if (!text_take_prefix(&request, "HEAD ")) buffer_append(response, body.data, body.length);
}

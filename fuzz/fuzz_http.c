// The metrics endpoint must answer any request, with a body of the length that it states.
#include "pgwire/http.h"
#include "sandbox.h"

FUZZ_TARGET(http) {
    Error err;
    const char *request =
        arena_text(arena, (const char *)data, MIN(bytes, HTTP_MAX_REQUEST_BYTES), &err);
    REQUIRE(request);
    Buffer response = buffer_new(arena);
    http_answer(sandbox()->database, &sandbox()->roster, request, &response);
    REQUIRE(buffer_text(&response, &err) && response.length < HTTP_RESPONSE_BYTES);

    const char *header = strstr(response.data, "\r\nContent-Length:");
    const char *blank_line = strstr(response.data, "\r\n\r\n");
    REQUIRE(header && blank_line);
    bool is_head = strncmp(request, "HEAD ", strlen("HEAD ")) == 0;
    size_t stated = strtoul(strchr(header, ':') + 1, NULL, 10);
    REQUIRE(strlen(blank_line + strlen("\r\n\r\n")) == (is_head ? 0 : stated));
}

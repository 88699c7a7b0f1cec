// Whatever a client sends, from its start-up packet to COPY data, the server must answer with
// well-formed messages and no internal error. They talk over a socket pair. The first byte picks
// the framing of the rest.
#include <sys/socket.h>
#include <sys/timerfd.h>

#include "base/big_endian.h"
#include "base/utf8.h"
#include "sandbox.h"

// Where the messages come with separators, their lengths are filled in and so survive a mutation.
typedef enum Framing { FRAMING_RAW, FRAMING_SEPARATED, FRAMING_LOGGED_IN, FRAMING_COUNT } Framing;

#define SEPARATOR "\xF8\xF8"

// The input has to fit in the socket's buffer. Nobody reads the output until the server is done.
enum { MAX_INPUT_BYTES = 32 * KIB, MAX_OUTPUT_BYTES = 256 * KIB, MAX_WAIT_NS = 200000000 };

// NOLINTBEGIN(bugprone-reserved-identifier,cert-*,readability-identifier-naming)
// The linker puts this in scram_random's place, so that an input can know the server's nonce.
bool __wrap_scram_random(void *out, size_t bytes, Error *err);
bool __wrap_scram_random(void *out, size_t bytes, Error *err) {
    UNUSED(err);
    memset(out, 0, bytes);
    return true;
}
// NOLINTEND(bugprone-reserved-identifier,cert-*,readability-identifier-naming)

static void append_counted(Buffer *out, const char *body, size_t length) {
    buffer_append_be32(out, (uint32_t)length + 4);
    buffer_append(out, body, length);
}

static void frame(Framing framing, const char *at, const char *end, Buffer *out) {
    static const char greeting[] = "\0\3\0\0user\0guest\0";
    if (framing == FRAMING_RAW) {
        buffer_append(out, at, (size_t)(end - at));
        return;
    }
    if (framing == FRAMING_LOGGED_IN) append_counted(out, greeting, sizeof greeting);
    while (at < end) {
        if (out->length > 0) buffer_append_char(out, *at++); // The first message has no type.
        const char *separator = memmem(at, (size_t)(end - at), SEPARATOR, strlen(SEPARATOR));
        append_counted(out, at, (size_t)((separator ? separator : end) - at));
        at = separator ? separator + strlen(SEPARATOR) : end;
    }
}

static void serve(int socket) {
    static Client client;
    Sandbox *box = sandbox();
    memset(&client, 0, offsetof(Client, wire));
    client.config = &box->config;
    client.database = box->database;
    client.gate = box->gate;
    client.roster = &box->roster;
    client.stop_event = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    struct itimerspec timer = {.it_value.tv_nsec = MAX_WAIT_NS};
    REQUIRE(timerfd_settime(client.stop_event, 0, &timer, NULL) == 0);
    account_init(&client.account, box->database->pool, NULL);
    wire_open(&client.wire, socket, client.stop_event, &client.account);
    client_serve(&client);
    close(client.stop_event);
    REQUIRE(client.account.used_bytes == 0 && box->roster.admitted_count == 0);
}

static void check_report(Body body) {
    for (char field = body_take_byte(&body); field; field = body_take_byte(&body)) {
        const char *text = body_take_string(&body);
        REQUIRE(utf8_is_valid(text, strlen(text)));
        REQUIRE(field != 'C' || (strlen(text) == 5 && strcmp(text, SQLSTATE_INTERNAL_ERROR) != 0));
    }
    REQUIRE(!body.is_short && body.next == body.end);
}

static void check_row(Body body) {
    for (uint16_t left = body_take_u16(&body); left > 0; left--) {
        uint32_t length = body_take_u32(&body);
        if (length != UINT32_MAX) body_take_bytes(&body, length);
    }
    REQUIRE(!body.is_short && body.next == body.end);
}

// The last message may be cut off.
static void check_output(Body output) {
    while (output.end - output.next > 1 && *output.next == 'N' && output.next[1] != 0)
        output.next++; // It declines an encryption request.
    for (;;) {
        char type = body_take_byte(&output);
        uint32_t length = body_take_u32(&output);
        if (output.is_short) return;
        REQUIRE(type && strchr("123ACDEGHIKNRSTZcdnstv", type) && length >= 4);
        const char *body = body_take_bytes(&output, length - 4);
        if (!body) return;
        if (type == 'E' || type == 'N') check_report((Body){.next = body, .end = output.next});
        if (type == 'D') check_row((Body){.next = body, .end = output.next});
    }
}

FUZZ_TARGET(wire) {
    if (bytes == 0) return;
    Buffer input = buffer_new(arena);
    frame(data[0] % FRAMING_COUNT, (const char *)data + 1, (const char *)data + bytes, &input);
    if (input.length > MAX_INPUT_BYTES) return;

    int sockets[2];
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, sockets) == 0);
    REQUIRE(write(sockets[0], input.data, input.length) == (ssize_t)input.length);
    REQUIRE(shutdown(sockets[0], SHUT_WR) == 0);
    serve(sockets[1]);

    static char output[MAX_OUTPUT_BYTES];
    ssize_t length = read(sockets[0], output, sizeof output);
    if (length > 0) check_output((Body){.next = output, .end = output + length});
    close(sockets[0]);
}

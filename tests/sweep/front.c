#include "front.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/big_endian.h"
#include "base/hash.h"
#include "faults.h"
#include "pgwire/gate.h"
#include "pgwire/roster.h"

// The whole of each side's talk has to fit in the sockets' buffers.
enum { MAX_TALK_BYTES = 128 * KIB };

struct Front {
    Config config;
    Database *database;
    Gate *gate;
    Roster roster;
    Client client;
    char replies[MAX_TALK_BYTES];
};

Front *front_open(Database *database, const char *users_file) {
    static User admin = {FIRST_USER_ID,     "tarn",
                         USER_CONFIGURED,   .is_admin = true,
                         .can_login = true, .method = AUTH_TRUST};
    static Front front;
    front.database = database;
    front.config.access =
        (AccessConfig){.users = {.items = &admin, .count = 1}, .users_file = users_file};
    front.config.bind.is_loopback = true;
    Error err;
    if (!gate_open(&front.config, database, &front.gate, &err) ||
        !roster_init(&front.roster, 1, &err))
        give_up("opening the server", &err);
    return &front;
}

void front_close(Front *front) {
    roster_destroy(&front->roster);
    gate_close(front->gate);
}

// ---- Requests

// The body is some text, and then `tail`. The start-up packet has no type.
static void add_message(Buffer *out, char type, const char *text, size_t length, const char *tail,
                        size_t tail_bytes) {
    if (type) buffer_append_char(out, type);
    buffer_append_be32(out, (uint32_t)(sizeof(uint32_t) + length + tail_bytes));
    buffer_append(out, text, length);
    buffer_append(out, tail, tail_bytes);
}

#define ADD_FIXED(out, type, body) add_message(out, type, "", 0, body, sizeof(body) - 1)

// Uses the unnamed statement and portal, and asks for the results in binary.
static void add_extended(Buffer *out, const char *line, size_t length) {
    Buffer text = buffer_new(out->arena);
    buffer_append_char(&text, '\0');
    buffer_append(&text, line, length);
    add_message(out, 'P', text.data, text.length, "\0\0\0", 3);
    ADD_FIXED(out, 'D', "S\0");
    ADD_FIXED(out, 'B', "\0\0\0\0\0\0\0\1\0\1");
    ADD_FIXED(out, 'D', "P\0");
    if (strncmp(line, "SELECT", strlen("SELECT")) == 0) ADD_FIXED(out, 'E', "\0\0\0\0\1");
    ADD_FIXED(out, 'E', "\0\0\0\0\0");
}

static void add_requests(Buffer *out, const Case *subject) {
    ADD_FIXED(out, 0, "\0\3\0\0user\0tarn\0options\0-c hash_seed=1\0\0");
    bool is_extended = subject->protocol == PROTOCOL_EXTENDED;
    if (!is_extended) add_message(out, 'Q', subject->sql, strlen(subject->sql), "\0", 1);
    for (const char *line = subject->sql; is_extended && *line; line = strchr(line, '\n') + 1)
        add_extended(out, line, strcspn(line, "\n"));
    if (subject->standard_input) {
        add_message(out, 'd', subject->standard_input, strlen(subject->standard_input), "", 0);
        ADD_FIXED(out, 'c', "");
    }
    if (is_extended) ADD_FIXED(out, 'S', "");
    ADD_FIXED(out, 'X', "");
}

static void send_requests(const Front *front, const Case *subject, int socket) {
    Arena arena;
    arena_init(&arena, &front->database->account);
    Buffer requests = buffer_new(&arena);
    add_requests(&requests, subject);
    if (send(socket, requests.data, requests.length, 0) != (ssize_t)requests.length) abort();
    arena_release(&arena);
}

// ---- Replies

static Answer read_error(Body fields) {
    Answer answer = {0};
    for (char field; (field = body_take_byte(&fields));) {
        const char *text = body_take_string(&fields);
        if (field == 'C')
            (void)snprintf(answer.err.sqlstate, sizeof answer.err.sqlstate, "%s", text);
        if (field == 'M') (void)snprintf(answer.err.message, sizeof answer.err.message, "%s", text);
    }
    return answer;
}

static Answer read_replies(Body replies) {
    Answer answer = {0};
    while (replies.next < replies.end) {
        char type = body_take_byte(&replies);
        size_t length = body_take_u32(&replies) - sizeof(uint32_t);
        const char *body = body_take_bytes(&replies, length);
        if (!body) break;
        if (type == 'E') return read_error((Body){.next = body, .end = replies.next});
        // The cancel key is random.
        if (type != 'K') answer.digest = hash_bytes(body, length, answer.digest + (uint8_t)type);
        answer.ok = type == 'Z';
    }
    answer.ok &= !replies.is_short;
    if (!answer.ok)
        error_set(&answer.err, 0, SQLSTATE_PROTOCOL_VIOLATION, "the replies end without a reason");
    return answer;
}

// ---- A conversation

// Returns whether the client has let go of its memory and its place.
static bool serve(Front *front, int socket) {
    Client *client = &front->client;
    memset(client, 0, offsetof(Client, wire));
    client->config = &front->config;
    client->database = front->database;
    client->gate = front->gate;
    client->roster = &front->roster;
    client->stop_event = eventfd(0, EFD_CLOEXEC);
    account_init(&client->account, front->database->pool, NULL);
    wire_open(&client->wire, socket, client->stop_event, &client->account);
    client_serve(client);
    close(client->stop_event);
    return client->account.used_bytes == 0 && front->roster.admitted_count == 0;
}

Answer front_run(Front *front, const Case *subject) {
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, sockets) != 0) abort();
    fault_set_exempt(true);
    send_requests(front, subject, sockets[0]);
    fault_set_exempt(false);
    bool is_clean = serve(front, sockets[1]);
    ssize_t length = recv(sockets[0], front->replies, sizeof front->replies, 0);
    close(sockets[0]);
    Answer answer =
        read_replies((Body){.next = front->replies, .end = front->replies + MAX(length, 0)});
    if (!is_clean)
        answer.ok =
            FAIL(&answer.err, SQLSTATE_INTERNAL_ERROR, "the client has left something behind");
    return answer;
}

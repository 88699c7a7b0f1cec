#include "pgwire/server.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "pgwire/gate.h"
#include "pgwire/listener.h"
#include "pgwire/roster.h"

enum { ACCEPT_RETRY_MS = 50, MAX_IDLE_CHECK_MS = 10000 };

struct Server {
    const Config *config;
    Database *database;
    Gate *gate;
    Listener listener;
    Roster roster;
    int stop_event; // Every client's waits watch this.
};

static bool open_events(Server *server, Error *err) {
    server->stop_event = eventfd(0, EFD_CLOEXEC);
    if (server->stop_event < 0)
        return FAIL(err, SQLSTATE_SYSTEM_ERROR, "could not create an event: %s", strerror(errno));
    if (roster_init(&server->roster, server->config->max_connections, err)) return true;
    close(server->stop_event);
    return false;
}

bool server_open(const Config *config, Database *database, Server **out, Error *err) {
    Server *server = malloc(sizeof *server);
    if (!server) return FAIL(err, SQLSTATE_OUT_OF_MEMORY, "could not create the server");
    *server = (Server){.config = config, .database = database};
    if (!gate_open(config, database, &server->gate, err) ||
        !listener_open(&config->bind, &server->listener, err) || !open_events(server, err)) {
        gate_close(server->gate);
        listener_close(&server->listener);
        free(server);
        return false;
    }
    *out = server;
    return true;
}

const char *server_address(const Server *server) {
    return server->listener.address;
}

static void tune_socket(int socket) {
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    // Finds out, in time, about a client whose machine has gone without a word.
    setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
}

static void accept_client(Server *server, int listening_socket) {
    int socket = accept4(listening_socket, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (socket < 0) {
        // Without a descriptor or memory to spare, the client stays queued and poll would spin.
        if (errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM)
            poll(NULL, 0, ACCEPT_RETRY_MS);
        return;
    }
    tune_socket(socket);
    Client *client = malloc(sizeof *client);
    if (!client) {
        close(socket);
        return;
    }
    memset(client, 0, offsetof(Client, wire));
    client->config = server->config;
    client->database = server->database;
    client->gate = server->gate;
    account_init(&client->account, server->database->pool, NULL);
    wire_open(&client->wire, socket, server->stop_event, &client->account);

    Error err;
    if (roster_add(&server->roster, client, &err)) return;
    client_close(client, &err);
    free(client);
}

void server_run(Server *server, int stop_request) {
    enum { STOP, ENDED, LISTENING };
    struct pollfd watched[LISTENING + LISTENER_MAX_SOCKETS] = {
        [STOP] = {.fd = stop_request, .events = POLLIN},
        [ENDED] = {.fd = server->roster.ended_event, .events = POLLIN}};
    nfds_t count = LISTENING;
    for (uint32_t i = 0; i < server->listener.count; i++)
        watched[count++] = (struct pollfd){.fd = server->listener.sockets[i], .events = POLLIN};

    uint64_t idle_ms = server->config->idle_memory_timeout_ms;
    while (!watched[STOP].revents) {
        if (poll(watched, count, (int)MIN(idle_ms, MAX_IDLE_CHECK_MS)) < 0) continue;
        if (watched[ENDED].revents) roster_collect(&server->roster);
        for (nfds_t i = LISTENING; i < count; i++)
            if (watched[i].revents) accept_client(server, watched[i].fd);
        database_trim_if_idle(server->database, idle_ms);
    }
}

void server_close(Server *server) {
    listener_close(&server->listener);
    eventfd_write(server->stop_event, 1);
    roster_destroy(&server->roster);
    gate_close(server->gate);
    close(server->stop_event);
    free(server);
}

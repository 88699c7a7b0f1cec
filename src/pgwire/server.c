#include "pgwire/server.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/logger.h"
#include "base/thread.h"
#include "pgwire/gate.h"
#include "pgwire/listener.h"
#include "pgwire/monitor.h"
#include "pgwire/roster.h"

enum { MAX_IDLE_CHECK_MS = 10000 };

struct Server {
    const Config *config;
    Database *database;
    Gate *gate;
    Listener listener;
    Roster roster;
    Monitor *monitor; // May be NULL.
    uint64_t drain_end_ms;
};

static bool start_monitor(Server *server, Error *err) {
    const BindAddress *address = &server->config->metrics_bind;
    if (!*address->host) return true;
    TRY(monitor_start(address, server->database, &server->roster, &server->monitor, err));
    log_event(LOG_INFO, "server", "serving /metrics and /healthz",
              LOG_TEXT("address", monitor_address(server->monitor)));
    return true;
}

bool server_open(const Config *config, Database *database, Server **out, Error *err) {
    Server *server = malloc(sizeof *server);
    if (!server) return FAIL(err, SQLSTATE_OUT_OF_MEMORY, "could not create the server");
    *server = (Server){.config = config, .database = database};
    if (!roster_init(&server->roster, config->max_connections, err)) {
        free(server);
        return false;
    }
    if (!gate_open(config, database, &server->gate, err) ||
        !listener_open(&config->bind, "server.bind", &server->listener, err) ||
        !start_monitor(server, err)) {
        server_close(server);
        return false;
    }
    database->activity.slow_query_ms = config->slow_query_ms;
    *out = server;
    return true;
}

bool server_reload(Server *server, const Config *fresh, Error *err) {
    TRY(gate_reload(server->gate, fresh, err));
    logger_configure(&fresh->log);
    server->database->activity.slow_query_ms = fresh->slow_query_ms;
    return true;
}

const char *server_address(const Server *server) {
    return server->listener.address;
}

static void accept_client(Server *server, int listening_socket) {
    Peer peer;
    int socket = listener_accept(listening_socket, &peer);
    if (socket < 0) return;
    Client *client = malloc(sizeof *client);
    if (!client) {
        close(socket);
        return;
    }
    memset(client, 0, offsetof(Client, wire));
    client->config = server->config;
    client->database = server->database;
    client->gate = server->gate;
    client->peer = peer;
    account_init(&client->account, server->database->pool, &server->database->account);

    Error err;
    bool has_event = event_create(&client->stop_event, &err);
    wire_open(&client->wire, socket, client->stop_event, &client->account);
    if (has_event && roster_add(&server->roster, client, &err)) return;
    log_event(LOG_WARN, "connection", "not admitted", LOG_TEXT("client", peer.client.host),
              LOG_TEXT("error", err.message));
    client_close(client, &err);
    if (has_event) close(client->stop_event);
    free(client);
}

void server_drain(Server *server) {
    if (server->roster.is_draining) return;
    server->drain_end_ms = clock_now_ms() + server->config->drain_timeout_ms;
    listener_close(&server->listener);
    roster_drain(&server->roster);
}

// How long the next wait may be; 0 once a drain is over.
static uint64_t longest_wait_ms(const Server *server) {
    uint64_t wait_ms = MIN(server->config->idle_memory_timeout_ms, MAX_IDLE_CHECK_MS);
    if (!server->roster.is_draining) return wait_ms;
    uint64_t now = clock_now_ms();
    if (server->roster.running_count == 0 || now >= server->drain_end_ms) return 0;
    return MIN(wait_ms, server->drain_end_ms - now);
}

bool server_run(Server *server, int interruption) {
    enum { INTERRUPTION, ENDED, LISTENING };
    struct pollfd watched[LISTENING + LISTENER_MAX_SOCKETS] = {
        [INTERRUPTION] = {.fd = interruption, .events = POLLIN},
        [ENDED] = {.fd = server->roster.ended_event, .events = POLLIN}};
    nfds_t count = LISTENING + listener_watch(&server->listener, &watched[LISTENING]);
    while (!watched[INTERRUPTION].revents) {
        uint64_t wait_ms = longest_wait_ms(server);
        if (wait_ms == 0) return false;
        if (poll(watched, count, (int)wait_ms) < 0) continue;
        if (watched[ENDED].revents) roster_collect(&server->roster);
        for (nfds_t i = LISTENING; i < count; i++)
            if (watched[i].revents) accept_client(server, watched[i].fd);
        database_trim_if_idle(server->database, server->config->idle_memory_timeout_ms);
    }
    return true;
}

void server_close(Server *server) {
    listener_close(&server->listener);
    if (server->monitor) monitor_stop(server->monitor);
    roster_destroy(&server->roster);
    gate_close(server->gate);
    free(server);
}

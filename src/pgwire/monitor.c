#include "pgwire/monitor.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/thread.h"
#include "pgwire/http.h"
#include "pgwire/listener.h"

// A new caller takes the place of the one that came this many before it, if that is still there.
enum { MAX_CALLERS = 64 };

typedef struct Caller {
    int socket; // -1 for a free place.
    size_t length;
    char request[HTTP_MAX_REQUEST_BYTES + 1];
} Caller;

struct Monitor {
    Database *database;
    Roster *roster;
    Listener listener;
    int stop_event;
    pthread_t thread;
    uint32_t next_place;
    Caller callers[MAX_CALLERS];
};

static void hang_up(Caller *caller) {
    if (caller->socket >= 0) close(caller->socket);
    caller->socket = -1;
    caller->length = 0;
}

// The buffer is on the stack, so that a used-up budget does not silence the metrics. The response
// fits in any socket's buffer, so one send takes it all.
static void respond(Monitor *monitor, const Caller *caller) {
    Arena overflow;
    arena_init(&overflow, &monitor->database->account);
    char room[HTTP_RESPONSE_BYTES];
    Buffer response = {.data = room, .capacity = sizeof room, .arena = &overflow};
    http_answer(monitor->database, monitor->roster, caller->request, &response);
    send(caller->socket, response.data, response.length, MSG_NOSIGNAL);
    arena_release(&overflow);
}

static void hear(Monitor *monitor, Caller *caller) {
    ssize_t count = recv(caller->socket, caller->request + caller->length,
                         HTTP_MAX_REQUEST_BYTES - caller->length, 0);
    if (count > 0) {
        caller->length += (size_t)count;
        caller->request[caller->length] = '\0';
        if (!http_is_complete(caller->request) && caller->length < HTTP_MAX_REQUEST_BYTES) return;
        respond(monitor, caller);
    }
    hang_up(caller);
}

static void accept_caller(Monitor *monitor, int listening_socket) {
    int socket = listener_accept(listening_socket, &(Peer){0});
    if (socket < 0) return;
    Caller *caller = &monitor->callers[monitor->next_place++ % MAX_CALLERS];
    hang_up(caller);
    caller->socket = socket;
}

static void *run(void *context) {
    enum { STOP = MAX_CALLERS, LISTENING };
    Monitor *monitor = context;
    struct pollfd watched[LISTENING + LISTENER_MAX_SOCKETS] = {
        [STOP] = {.fd = monitor->stop_event, .events = POLLIN}};
    nfds_t count = LISTENING + listener_watch(&monitor->listener, &watched[LISTENING]);
    while (!watched[STOP].revents) {
        for (size_t i = 0; i < MAX_CALLERS; i++)
            watched[i] = (struct pollfd){.fd = monitor->callers[i].socket, .events = POLLIN};
        if (poll(watched, count, -1) < 0) continue;
        for (size_t i = 0; i < MAX_CALLERS; i++)
            if (watched[i].revents) hear(monitor, &monitor->callers[i]);
        for (nfds_t i = LISTENING; i < count; i++)
            if (watched[i].revents) accept_caller(monitor, watched[i].fd);
    }
    return NULL;
}

static void free_monitor(Monitor *monitor) {
    for (size_t i = 0; i < MAX_CALLERS; i++)
        hang_up(&monitor->callers[i]);
    listener_close(&monitor->listener);
    if (monitor->stop_event >= 0) close(monitor->stop_event);
    free(monitor);
}

bool monitor_start(const BindAddress *address, Database *database, Roster *roster, Monitor **out,
                   Error *err) {
    Monitor *monitor = calloc(1, sizeof *monitor);
    if (!monitor) return FAIL(err, SQLSTATE_OUT_OF_MEMORY, "could not start the metrics");
    monitor->database = database;
    monitor->roster = roster;
    for (size_t i = 0; i < MAX_CALLERS; i++)
        monitor->callers[i].socket = -1;
    if (!event_create(&monitor->stop_event, err) ||
        !listener_open(address, "server.metrics_bind", &monitor->listener, err) ||
        !thread_start(run, monitor, &monitor->thread, err)) {
        free_monitor(monitor);
        return false;
    }
    *out = monitor;
    return true;
}

void monitor_stop(Monitor *monitor) {
    eventfd_write(monitor->stop_event, 1);
    pthread_join(monitor->thread, NULL);
    free_monitor(monitor);
}

const char *monitor_address(const Monitor *monitor) {
    return monitor->listener.address;
}

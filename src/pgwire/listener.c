#include "pgwire/listener.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

enum { ACCEPT_RETRY_MS = 50 };

typedef union SocketAddress {
    struct sockaddr any;
    struct sockaddr_in ipv4;
    struct sockaddr_in6 ipv6;
} SocketAddress;

static bool is_ipv6(const char *host) {
    return strchr(host, ':') != NULL;
}

static socklen_t make_address(const char *host, uint16_t port, SocketAddress *out) {
    if (is_ipv6(host)) {
        out->ipv6 = (struct sockaddr_in6){.sin6_family = AF_INET6, .sin6_port = htons(port)};
        inet_pton(AF_INET6, host, &out->ipv6.sin6_addr);
        return sizeof out->ipv6;
    }
    out->ipv4 = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(port)};
    inet_pton(AF_INET, host, &out->ipv4.sin_addr);
    return sizeof out->ipv4;
}

// Returns 0 or an errno. A `*port` of 0 becomes the one that the system chose.
static int add_socket(Listener *listener, const char *host, uint16_t *port) {
    SocketAddress address;
    socklen_t length = make_address(host, *port, &address);
    int descriptor = socket(address.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (descriptor < 0) return errno;
    // Without this a restart would have to wait for the old connections to time out.
    setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(descriptor, &address.any, length) != 0 || listen(descriptor, SOMAXCONN) != 0 ||
        getsockname(descriptor, &address.any, &length) != 0) {
        int failure = errno;
        close(descriptor);
        return failure;
    }
    *port = ntohs(is_ipv6(host) ? address.ipv6.sin6_port : address.ipv4.sin_port);
    listener->sockets[listener->count++] = descriptor;
    return 0;
}

static int add_localhost(Listener *listener, uint16_t *port) {
    int failure = add_socket(listener, "127.0.0.1", port);
    if (failure) return failure;
    // A machine may lack IPv6. But if another program has the port there, clients would reach it.
    return add_socket(listener, "::1", port) == EADDRINUSE ? EADDRINUSE : 0;
}

bool listener_open(const BindAddress *address, const char *key, Listener *out, Error *err) {
    *out = (Listener){0};
    const char *host = address->host;
    uint16_t port = address->port;
    int failure =
        strcmp(host, "localhost") == 0 ? add_localhost(out, &port) : add_socket(out, host, &port);
    (void)snprintf(out->address, sizeof out->address, is_ipv6(host) ? "[%s]:%u" : "%s:%u", host,
                   port);
    if (!failure) return true;

    listener_close(out);
    error_set(err, 0, SQLSTATE_SYSTEM_ERROR, "could not listen on %s: %s", out->address,
              failure == EADDRINUSE ? "the port is already in use" : strerror(failure));
    if (failure == EADDRINUSE)
        error_hint(err, "Stop the program that has it, or change \"%s\".", key);
    return false;
}

void listener_close(Listener *listener) {
    while (listener->count > 0)
        close(listener->sockets[--listener->count]);
}

uint32_t listener_watch(const Listener *listener, struct pollfd *out) {
    for (uint32_t i = 0; i < listener->count; i++)
        out[i] = (struct pollfd){.fd = listener->sockets[i], .events = POLLIN};
    return listener->count;
}

static Endpoint endpoint_of(const SocketAddress *address) {
    bool is_v6 = address->any.sa_family == AF_INET6;
    Endpoint endpoint = {.port = ntohs(is_v6 ? address->ipv6.sin6_port : address->ipv4.sin_port)};
    const void *host =
        is_v6 ? (const void *)&address->ipv6.sin6_addr : (const void *)&address->ipv4.sin_addr;
    inet_ntop(address->any.sa_family, host, endpoint.host, sizeof endpoint.host);
    return endpoint;
}

int listener_accept(int listening_socket, Peer *peer) {
    SocketAddress address = {0};
    socklen_t length = sizeof address;
    int socket = accept4(listening_socket, &address.any, &length, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (socket < 0) {
        // Without a descriptor or memory to spare, the client stays queued and poll would spin.
        if (errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM)
            poll(NULL, 0, ACCEPT_RETRY_MS);
        return -1;
    }
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    // Finds out, in time, about a client whose machine has gone without a word.
    setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));

    *peer = (Peer){.client = endpoint_of(&address)};
    if (getsockname(socket, &address.any, &length) == 0) peer->server = endpoint_of(&address);
    return socket;
}

// The sockets on which the server accepts clients: one, or one for each IP version on "localhost".
#pragma once

#include <poll.h>

#include "engine/activity/activity.h"
#include "engine/config/value.h"

enum { LISTENER_MAX_SOCKETS = 2 };

typedef struct Listener {
    int sockets[LISTENER_MAX_SOCKETS]; // Non-blocking.
    uint32_t count;
    char address[64]; // HOST:PORT, with the port that was really taken.
} Listener;

// `key` is where the configuration gives the address.
MUST_USE bool listener_open(const BindAddress *address, const char *key, Listener *out, Error *err);
void listener_close(Listener *listener);

// Fills in an entry for each socket, and returns their number.
uint32_t listener_watch(const Listener *listener, struct pollfd *out);

// A non-blocking socket, or -1.
int listener_accept(int listening_socket, Peer *peer);

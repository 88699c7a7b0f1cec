// The sockets on which the server accepts clients: one, or one for each IP version on "localhost".
#pragma once

#include "engine/config_value.h"

enum { LISTENER_MAX_SOCKETS = 2 };

typedef struct Listener {
    int sockets[LISTENER_MAX_SOCKETS]; // Non-blocking.
    uint32_t count;
    char address[64]; // HOST:PORT, with the port that was really taken.
} Listener;

MUST_USE bool listener_open(const BindAddress *address, Listener *out, Error *err);
void listener_close(Listener *listener);

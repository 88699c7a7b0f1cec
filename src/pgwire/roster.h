// The roster lists a server's clients. It keeps them within the connection limit, finds the one
// that a cancel request means, and collects the threads of those that have ended.
// Threads: any, but only the accepting thread adds and collects.
#pragma once

#include "pgwire/client.h"

// A full server still has to read start-up packets, to refuse them properly and to hear cancel
// requests. With this many clients beyond the limit, a new one displaces the oldest at that stage.
enum { SPARE_CLIENTS = 128 };

typedef struct Roster {
    pthread_mutex_t lock;
    pthread_cond_t emptied;
    Client *running, *ended;
    uint32_t max_connections;
    atomic_uint running_count, admitted_count;
    _Atomic uint64_t refused_count;
    atomic_bool is_draining;
    int ended_event; // Readable when there are clients to collect.
} Roster;

MUST_USE bool roster_init(Roster *roster, uint32_t max_connections, Error *err);

// Ends the clients that are idle outside a transaction, now or as soon as they are.
void roster_drain(Roster *roster);

// Cancels every query, tells every client 57P01, waits for every client to end, and frees them.
void roster_destroy(Roster *roster);

// Starts the thread of a client from malloc, which the roster then owns.
MUST_USE bool roster_add(Roster *roster, Client *client, Error *err);

// Joins and frees the clients that have ended.
void roster_collect(Roster *roster);

// Gives the client its connection and cancel key, or fails with 53300.
MUST_USE bool roster_admit(Roster *roster, Client *client, Connection *connection, Error *err);

// Frees the client's place, if it has one. Nobody touches its connection afterwards. `reason` is
// why it ends, or NULL if it asked to; the roster corrects it if it knows better.
void roster_dismiss(Roster *roster, Client *client, Error *reason);

void roster_cancel(Roster *roster, CancelKey key);

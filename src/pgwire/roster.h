// The roster lists a server's clients. It keeps them within the connection limit, finds the one
// that a cancel request means, and collects the threads of those that have ended.
// Threads: any, but only the accepting thread adds and collects.
#pragma once

#include "pgwire/client.h"

typedef struct Roster {
    pthread_mutex_t lock;
    pthread_cond_t emptied;
    Client *running, *ended;
    uint32_t running_count, admitted_count, max_connections;
    uint32_t last_id;
    int ended_event; // Readable when there are clients to collect.
} Roster;

MUST_USE bool roster_init(Roster *roster, uint32_t max_connections, Error *err);

// Cancels every query, waits for every client to end, and frees them.
void roster_destroy(Roster *roster);

// Starts the thread of a client from malloc, which the roster then owns.
MUST_USE bool roster_add(Roster *roster, Client *client, Error *err);

// Joins and frees the clients that have ended.
void roster_collect(Roster *roster);

// Gives the client its connection and cancel key, or fails with 53300.
MUST_USE bool roster_admit(Roster *roster, Client *client, Connection *connection, Error *err);

// Frees the client's place, if it has one. Nobody touches its connection afterwards.
void roster_dismiss(Roster *roster, Client *client);

void roster_cancel(Roster *roster, CancelKey key);

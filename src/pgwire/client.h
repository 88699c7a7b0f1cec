// A client is one accepted socket and the thread that serves it, from start-up to close.
// Ownership: the server's roster. Threads: its own; others only through the roster.
#pragma once

#include <pthread.h>

#include "engine/config.h"
#include "engine/script.h"
#include "pgwire/messages.h"
#include "pgwire/rows.h"

typedef struct Client {
    ResultSink sink;
    const Config *config;
    Database *database;
    struct Roster *roster;

    // Under the roster's lock.
    struct Client *previous, *next;
    Connection *connection; // NULL until the client is admitted.
    CancelKey key;
    pthread_t thread;

    Account account;
    Arena arena;
    TupleWriter *tuples; // For the result that is being sent.
    bool answered;       // The current query string has had a statement.
    Wire wire;           // Last, because its buffers need no zeroing.
} Client;

// Reads start-up packets until the client is admitted, or has turned out to be a cancel request,
// which leaves it without a connection.
MUST_USE bool client_start_up(Client *client, Error *err);

// Speaks the protocol until either side ends it.
void client_serve(Client *client);

// Closes the socket, first telling the client the `reason` if there is one.
void client_close(Client *client, const Error *reason);

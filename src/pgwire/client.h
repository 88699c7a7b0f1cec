// A client is one accepted socket and the thread that serves it, from start-up to close.
// Ownership: the server's roster. Threads: its own; others only through the roster.
#pragma once

#include <pthread.h>

#include "engine/config/config.h"
#include "pgwire/copy_link.h"
#include "pgwire/incoming.h"
#include "pgwire/messages.h"
#include "pgwire/results.h"

typedef struct Client {
    const Config *config;
    Database *database;
    struct Roster *roster;
    struct Gate *gate;

    // Under the roster's lock.
    struct Client *previous, *next;
    Connection *connection; // NULL until the client is admitted.
    CancelKey key;
    pthread_t thread;
    bool is_displaced; // It has to make room for a newer client.

    Peer peer;
    int stop_event;         // Writing to it ends any wait of the client's with 57P01.
    atomic_bool is_at_rest; // It waits for a request, outside a transaction.

    Account account;
    Arena arena;
    Results results;
    CopyLink copy_link;
    MessageHeader ahead; // Of the next message. Has no type until it has been read.
    // An exchange runs from a message to the next ReadyForQuery.
    bool is_idle;    // There is none.
    bool has_failed; // It has had an error, and so drops messages until a Sync.
    MemoryMark mark; // From its start.
    Wire wire;       // Last, because its buffers need no zeroing.
} Client;

// Reads start-up packets until the client is admitted, or has turned out to be a cancel request,
// which leaves it without a connection.
MUST_USE bool client_start_up(Client *client, Error *err);

// Waits for the next message to begin, and leaves it to be answered.
MUST_USE bool client_look_ahead(Client *client, char *type, Error *err);

// Waits for the first byte after ReadyForQuery, and fails at an idle timeout or in a drain.
MUST_USE bool client_await_request(Client *client, Error *err);

// Speaks the protocol until either side ends it.
void client_serve(Client *client);

// Closes the socket, first telling the client the `reason` if there is one.
void client_close(Client *client, const Error *reason);

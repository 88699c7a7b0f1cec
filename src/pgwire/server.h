// The PostgreSQL-protocol server: it accepts clients and gives each a thread.
// Ownership: the configuration and the database outlive it. Threads: one.
#pragma once

#include "engine/config/config.h"

typedef struct Server Server;

// Clients can connect once this returns, and are served during server_run.
MUST_USE bool server_open(const Config *config, Database *database, Server **out, Error *err);

// HOST:PORT, with the port that was really taken.
const char *server_address(const Server *server);

// Serves until the descriptor `interruption` is readable, and then returns true. Returns false
// once a drain is over.
bool server_run(Server *server, int interruption);

// Takes over what can change without a restart. After a failure nothing has changed.
MUST_USE bool server_reload(Server *server, const Config *fresh, Error *err);

// Accepts no more clients, and lets the others finish their statements and transactions.
void server_drain(Server *server);

// Cancels every query, tells every client 57P01, and waits for their threads.
void server_close(Server *server);

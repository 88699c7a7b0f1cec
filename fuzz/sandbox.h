// A small server without a listener, for the targets that run SQL. Its users are not
// administrators, so they can name no file and make only temporary objects: an input changes
// nothing for the next, and nothing is written outside the sandbox's own temporary folder.
#pragma once

#include "pgwire/gate.h"
#include "pgwire/roster.h"
#include "target.h"

typedef struct Sandbox {
    Config config;
    Database *database;
    Gate *gate;
    Roster roster;
} Sandbox;

// Opens it at the first call. It has the table `stored`, the user `guest`, who needs no password,
// and the user `member`, whose password is "secret".
Sandbox *sandbox(void);

typedef enum Visitor {
    VISITOR_GUEST,
    VISITOR_OWNER, // May do anything, so its SQL must never come from the input.
} Visitor;

// Runs the scripts, which NULs separate, on one new connection. Each must give valid text or a
// clear error. Those that take long or give many rows are cut short.
void sandbox_run(Visitor visitor, const char *scripts, size_t length);

// Answers HTTP requests for /metrics and /healthz, on an address and a thread of its own. It never
// waits for one caller, and gives each one answer.
// Ownership: the database and the roster outlive it.
#pragma once

#include "pgwire/roster.h"

typedef struct Monitor Monitor;

MUST_USE bool monitor_start(const BindAddress *address, Database *database, Roster *roster,
                            Monitor **out, Error *err);
void monitor_stop(Monitor *monitor);

// HOST:PORT, with the port that was really taken.
const char *monitor_address(const Monitor *monitor);

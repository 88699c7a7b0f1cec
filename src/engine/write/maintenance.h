// The server's background thread, which compacts the tables that have been written to and vacuums
// each datastore, at the intervals of their configuration.
// Ownership: its starter stops it, before closing the database.
#pragma once

#include "engine/database.h"

typedef struct Maintenance Maintenance;

// What fails on the thread goes to the log.
MUST_USE bool maintenance_start(Database *database, Maintenance **out, Error *err);

// Cancels what is running, and waits for that.
void maintenance_stop(Maintenance *maintenance);

// The server's figures in Prometheus's text format.
#pragma once

#include "pgwire/roster.h"

void metrics_write(Database *database, Roster *roster, Buffer *out);

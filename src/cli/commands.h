// What the tarn command does. Each function reports its own errors and returns the exit code.
#pragma once

#include "cli/arguments.h"

// Runs the -c scripts in order, and stops at the first error.
int command_sql(const Arguments *arguments);

// Serves until SIGTERM or SIGINT.
int command_server(const Arguments *arguments);

int command_backup(const Arguments *arguments);

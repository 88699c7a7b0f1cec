// What the tarn command does. Each function reports its own errors and returns the exit code.
#pragma once

#include "cli/command/arguments.h"

// Runs each -c and -f in order and stops at the first error. Without any it reads standard input,
// as the shell if that is a terminal.
int command_sql(const Arguments *arguments);

// Serves until SIGTERM or SIGINT.
int command_server(const Arguments *arguments);

int command_backup(const Arguments *arguments);

// Other programs, which the shell runs by a line of sh.
#pragma once

#include <sys/types.h>

#include "base/error.h"

// `argument` is the line's $1, and may be NULL. `input` becomes its standard input.
MUST_USE bool program_start(const char *line, const char *argument, int input, pid_t *out,
                            Error *err);

// Waits for its end, and fails unless it succeeded.
MUST_USE bool program_finish(const char *line, pid_t child, Error *err);

// The environment's variable, unless that is missing or empty.
const char *environment_or(const char *name, const char *otherwise);

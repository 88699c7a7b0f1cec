// Reads input and runs each statement and backslash command as soon as it is whole. Outside BEGIN
// and COMMIT, each statement is a transaction of its own.
#pragma once

#include "cli/shell.h"

// These stop at the first error. The path "-" means standard input.
MUST_USE bool loop_run_file(Shell *shell, const char *path, Error *err);
MUST_USE bool loop_run_text(Shell *shell, const char *text, Error *err);

// Prompts a person until they leave. An error drops the rest of what they entered with it.
// `location` is for the greeting, and may be NULL.
MUST_USE bool loop_run_prompt(Shell *shell, const char *location, Error *err);

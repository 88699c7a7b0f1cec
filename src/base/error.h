// How failures travel. A function that can fail returns false (or NULL) after filling the caller's
// Error; callers pass it up with TRY. A message is one lower-case line with no full stop.
#pragma once

#include "base/base.h"
#include "base/sqlstate.h"

typedef struct Error {
    char sqlstate[6];
    char message[512], hint[256]; // Fixed, so that reporting a lack of memory needs none.
    int32_t position;             // Character in the SQL text, counted from 1; 0 if none.
} Error;

#define TRY(call)                                                                                  \
    do {                                                                                           \
        if (UNLIKELY(!(call))) return false;                                                       \
    } while (0)

// Fill the error and evaluate to false: `return FAIL(err, SQLSTATE_..., "...")`.
#define FAIL(err, sqlstate, ...) (error_set(err, 0, sqlstate, __VA_ARGS__), false)
#define FAIL_AT(err, position, sqlstate, ...)                                                      \
    (error_set(err, position, sqlstate, __VA_ARGS__), false)

// Replaces whatever the error held. Text that is cut short or is not UTF-8 is made valid UTF-8.
PRINTF_LIKE(4, 5)
void error_set(Error *err, int32_t position, const char *sqlstate, const char *format, ...);

// A hint is a full sentence that suggests a fix.
PRINTF_LIKE(2, 3) void error_hint(Error *err, const char *format, ...);

// Puts "context: " before the message, for callers that know where the fault lies.
// A lack of memory gets none, since the place where it ran out is not at fault.
PRINTF_LIKE(2, 3) void error_context(Error *err, const char *format, ...);

bool error_is(const Error *err, const char *sqlstate);

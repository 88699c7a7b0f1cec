// Finds where a password or a signed URL's secret may start in SQL text, which need not parse: a
// mistyped statement holds one just as well. All that follows counts as secret, because a stray
// quote would hide its end. Threads: any.
#pragma once

#include "base/error.h"

// What to show in place of the rest.
#define SQL_REDACTED " <redacted>"

// How much of the text may go into a log or a system table.
size_t sql_public_length(const char *text, size_t length);

// Has a syntax error in the text quote none of it, if any of it is secret.
void sql_redact_error(const char *text, size_t length, Error *err);

// The little HTTP that the monitor speaks: a request for /metrics or /healthz, and its response.
#pragma once

#include "pgwire/roster.h"

// With that much room in its buffer, a response takes nothing from the budget.
enum { HTTP_MAX_REQUEST_BYTES = 8192, HTTP_RESPONSE_BYTES = 8192 };

// Whether the blank line after the headers has come.
bool http_is_complete(const char *request);

// A request that is not complete is taken to be too long.
void http_answer(Database *database, Roster *roster, const char *request, Buffer *response);

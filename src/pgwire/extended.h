// Answers the messages of the extended query protocol that deal with statements and portals.
#pragma once

#include "pgwire/client.h"
#include "pgwire/request.h"

// `scratch` lasts until it returns. Nothing is sent for a failure.
MUST_USE bool answer_request(Client *client, const Request *request, Arena *scratch, Error *err);

// Lets a statement's functions reach other connections and the server.
#pragma once

#include "engine/statement.h"

MUST_USE bool statement_offer_server(Statement *statement, Error *err);

// Lets a statement's functions empty and fill the column cache.
#pragma once

#include "engine/statement.h"

MUST_USE bool statement_offer_cache(Statement *statement, Error *err);

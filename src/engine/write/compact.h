// COMPACT.
#pragma once

#include "engine/statement.h"

MUST_USE bool start_compact(Statement *statement, Error *err);

// The statements SHOW, SET and RESET.
#pragma once

#include "engine/statement.h"

MUST_USE bool run_show(Statement *statement, Error *err);
MUST_USE bool run_set(Statement *statement, bool in_script, Error *err);

// The VACUUM statement.
#pragma once

#include "engine/statement.h"

MUST_USE bool run_vacuum(Statement *statement, bool in_script, Error *err);

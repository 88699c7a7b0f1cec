// Hands each kind of statement to the code that carries it out. A function named start_... only
// prepares what statement_next then advances, and one named run_... does all the work.
#pragma once

#include "engine/statement.h"

MUST_USE bool dispatch_by_kind(Statement *statement, bool in_script, Error *err);

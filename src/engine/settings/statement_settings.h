// A statement reads the settings as they were when it started, so its workers never race with a
// later SET. What they give to set_config() waits for the connection's thread.
// Ownership: the statement's arena.
#pragma once

#include "engine/statement.h"

// Also points the statement's session at them.
MUST_USE bool statement_hold_settings(Statement *statement, Error *err);

const Settings *statement_settings(const Statement *statement);

// Makes the changes that set_config() has asked for so far.
MUST_USE bool statement_apply_settings(const Statement *statement, Error *err);

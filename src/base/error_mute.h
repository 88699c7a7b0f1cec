// Spares the cost of messages that nobody will read.
#pragma once

#include "base/error.h"

// From now on, an error about a value (class 22) that this thread puts in `err` gets only its
// SQLSTATE, so the caller must not pass such an error up. One Error is muted at a time: this gives
// the one before, or NULL, which the caller mutes again when it has finished.
const Error *error_mute(const Error *err);

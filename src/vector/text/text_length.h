// A cast cuts text to a declared length, but data that is loaded must fit as it is.
#pragma once

#include "vector/value.h"

// Fails with 22001 if `type` would cut off anything but spaces. It is a text type, or lists of one.
MUST_USE bool text_check_length(Type type, const String *value, Error *err);

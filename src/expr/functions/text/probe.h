// Chooses the bytes of a literal that a search looks for: those that text is least likely to hold.
#pragma once

#include "kernel/text.h"

// A probe of length zero, which an empty literal gives, fits everywhere.
TextProbe probe_for_literal(const char *text, size_t length);

// Fits every text that holds the literal once both are in lower case. It may cover only a part of
// the literal, or none. PATTERN_ANY_CHARACTER may occur in it.
TextProbe probe_ignoring_case(const char *text, size_t length);

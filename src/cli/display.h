// Text as a terminal shows it.
#pragma once

#include "base/buffer.h"

// Appends `text` with its tabs expanded and its other control characters, but for line feeds,
// spelt out, so that data cannot steer the terminal.
void display_escape(const char *text, size_t length, Buffer *out);

// How many columns one line of UTF-8 takes.
size_t display_width(const char *text, size_t length);

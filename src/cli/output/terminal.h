// What a terminal can do: its width, its colours, and a line of status that leaves no trace.
// Threads: one.
#pragma once

#include "base/base.h"

// Each is an escape sequence, or empty where colour is not wanted.
typedef struct Styles {
    const char *bold, *faint, *red, *plain;
} Styles;

// Whether it is a terminal that understands escape sequences.
bool terminal_is_capable(int descriptor);

// Heeds NO_COLOR.
Styles terminal_styles(int descriptor);

size_t terminal_width(int descriptor);

// The status line is on standard error. Whoever writes to a terminal clears it first.
void terminal_show_status(const char *text);
void terminal_clear_status(void);

// Text as a terminal shows it.
#pragma once

#include "base/buffer.h"

typedef struct Character {
    size_t bytes;
    bool is_harmless; // Well-formed, and neither a control nor an override of the text's direction.
} Character;

// The first of a text that is not empty.
Character display_character(const char *text, size_t length);

typedef enum Whitespace {
    WHITESPACE_KEPT,
    WHITESPACE_TABS_EXPANDED,
    WHITESPACE_SPELT_OUT, // As \t and \n, so that the text takes one line.
} Whitespace;

// Appends `text` with all that is not harmless spelt out, so that data cannot steer the terminal.
// `whitespace` says what becomes of tabs and line feeds.
void display_escape(const char *text, size_t length, Whitespace whitespace, Buffer *out);

// How many columns one line of UTF-8 takes.
size_t display_width(const char *text, size_t length);

// How many of its bytes fit in `width` columns.
size_t display_fit(const char *text, size_t length, size_t width);

void display_repeat(const char *text, size_t count, Buffer *out);

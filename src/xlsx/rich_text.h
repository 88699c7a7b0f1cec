// Gathers the text of a string element, which is plain or has runs in several fonts. The table of
// shared strings and the cells that hold their own both have these.
#pragma once

#include "vector/text/text_cursor.h"
#include "xlsx/xml.h"

typedef struct RichText {
    Buffer text;
    bool is_in_phonetics; // A guide to pronunciation, which is no part of the text.
} RichText;

// For the elements within a string.
void rich_text_start(RichText *rich, Xml *xml, const char *name);
void rich_text_end(RichText *rich, const char *name);

// Copies the text into `arena`, with escapes such as _x000D_ undone, and starts the next.
MUST_USE bool rich_text_take(RichText *rich, Arena *arena, TextCursor *out, Error *err);

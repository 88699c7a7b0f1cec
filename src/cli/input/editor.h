// Line editing on the terminal, by libedit, with history and completion.
// Ownership: `arena`. Threads: the one that opens it, whose characters are UTF-8 from then on.
#pragma once

#include "base/buffer.h"

typedef struct Editor Editor;
struct Shell;

MUST_USE bool editor_open(struct Shell *shell, Arena *arena, Editor **out, Error *err);

// Appends what is entered, which a paste or the history can make several lines. Ctrl-D sets
// `*has_ended`, and Ctrl-C fails with 57014.
MUST_USE bool editor_read(Editor *editor, const char *prompt, Buffer *out, bool *has_ended,
                          Error *err);

// Adds an entry to the history.
void editor_remember(Editor *editor, const char *entry);

// Where statements come from, a line at a time: a file, a pipe, a text or a person. Lines are
// handed on as they arrive, so a program at the other end of a pipe can wait for each answer.
// Ownership: `arena` holds the buffer, and closes a file. Threads: one.
#pragma once

#include "base/buffer.h"
#include "vector/text/text_cursor.h"

typedef struct Input {
    const char *name;      // For messages. NULL unless it is a script.
    int descriptor;        // Unless there is an editor.
    struct Editor *editor; // May be NULL.
    Buffer text;
    size_t taken; // How much of the text has been handed on.
    bool has_ended;
    uint64_t line; // The number of the last one.
} Input;

Input input_new(int descriptor, const char *name, Arena *arena);
MUST_USE bool input_of_file(const char *path, Arena *arena, Input *out, Error *err);
MUST_USE bool input_of_text(const char *text, Arena *arena, Input *out, Error *err);

// These give nothing at the end, and fail with 57014 after Ctrl-C. What they give lasts until the
// next call. A line includes its line feed, if it has one.
MUST_USE bool input_next_line(Input *input, const char *prompt, TextCursor *out, Error *err);
MUST_USE bool input_next_bytes(Input *input, TextCursor *out, Error *err);

// Whether a whole line can be had without waiting.
bool input_has_line(const Input *input);

// Whether anything has come within that time, or is for a person to type.
bool input_wait(const Input *input, uint32_t wait_ms);

// Has lines come next, as if they had been typed.
MUST_USE bool input_insert(Input *input, TextCursor lines, Error *err);

// Drops what has been read ahead, such as the rest of a paste.
void input_discard(Input *input);

// The long text of strings that are on a tape. Where it is in the store's file, a string holds its
// offset in place of a pointer, and must be loaded before it is used.
#pragma once

#include "exec/window/tape/tape.h"

// Copies the text to `heap`, or if the store has no room, to the file for as long as `heap` lives.
MUST_USE bool tape_text_keep(TapeStore *store, String *strings, uint32_t count, Arena *heap,
                             Arena *scratch, Error *err);

// Reads to `scratch` whatever of the text is in the file.
MUST_USE bool tape_text_load(const TapeStore *store, String *strings, uint32_t count,
                             Arena *scratch, Error *err);

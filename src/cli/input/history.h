// What has been typed before. It is kept in a file that only its owner can read, and that shells
// share: $TARN_HISTORY, or else ~/.tarn_history. A file that cannot be used is passed over.
// Ownership: `arena`. Threads: one.
#pragma once

#include <histedit.h>

#include "base/arena.h"

typedef struct ShellHistory {
    History *entries;
    const char *path; // May be NULL.
} ShellHistory;

MUST_USE bool shell_history_open(Arena *arena, ShellHistory *out, Error *err);

// Leaves out an entry that may hold a password.
void shell_history_add(const ShellHistory *past, const char *entry);

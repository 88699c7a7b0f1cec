// Charges a library's memory to an account, through the pair of callbacks that most of them take.
// Threads: one at a time.
#pragma once

#include "base/account.h"

typedef struct LibraryMemory {
    Account *account;
    bool was_refused; // For libraries whose failures all look alike.
} LibraryMemory;

// These work as malloc and free, but each allocation takes at least a page. `memory` is a
// LibraryMemory.
void *library_alloc(void *memory, size_t bytes);
void library_free(void *memory, void *data);

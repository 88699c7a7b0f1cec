// Finds the functions of one name, and remembers their signatures once it has read them. Searching
// the tables and reading the signatures for each call took a third of a small query's time.
// Threads: any.
#pragma once

#include "expr/function.h"
#include "expr/signature.h"

typedef struct FunctionEntry {
    const Function *function;
    struct FunctionEntry *next; // Of the same name, in the tables' order.
} FunctionEntry;

// The first row with this name, or NULL.
const FunctionEntry *function_index_find(const char *name);

// Not for an alias.
Signature function_entry_signature(const FunctionEntry *entry);

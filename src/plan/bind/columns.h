// DuckDB's COLUMNS(...) makes an expression stand for several, one for each of some columns. The
// expression is bound once for each, and the first binding finds out which they are.
#pragma once

#include "plan/bind/binder.h"

typedef struct ColumnsLoop {
    NamedColumns columns; // None unless the expression has a COLUMNS.
    uint32_t index;       // The one that COLUMNS means now.
} ColumnsLoop;

// Moves on, and says whether the expression is to be bound again.
static inline bool columns_loop_next(ColumnsLoop *loop) {
    return ++loop->index < loop->columns.columns.count;
}

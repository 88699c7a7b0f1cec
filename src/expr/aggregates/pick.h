// A pick is the first argument of one row, with what places that row in the call's order: its sort
// keys and then its position.
#pragma once

#include "expr/aggregates/ops.h"
#include "expr/aggregates/state/held.h"
#include "expr/aggregates/state/keys.h"

typedef struct Pick {
    Held value; // Not set if it is NULL.
    Held key;   // Set once a row has been seen.
    uint64_t position;
} Pick;

// A row that may be picked. It borrows everything.
typedef struct PickRow {
    const void *value; // NULL for a NULL.
    const String *key;
    uint64_t position;
} PickRow;

static inline PickRow pick_row(const Pick *pick) {
    return (PickRow){pick->value.is_set ? &pick->value.value : NULL, &pick->key.value.string,
                     pick->position};
}

// At the same position, `row` counts as the later one.
static inline bool pick_loses_to(const Pick *pick, const PickRow *row, bool wants_last) {
    if (!pick->key.is_set) return true;
    int order = key_compare(row->key, &pick->key.value.string);
    bool is_later = order != 0 ? order > 0 : row->position >= pick->position;
    return is_later == wants_last;
}

MUST_USE bool pick_take(Pick *pick, Storage storage, const PickRow *row, Arena *heap, Error *err);

// For AggregateOps.save and restore. The second moves `*saved` past what it uses.
void pick_save(const AggregateCall *call, const void *pick, Buffer *out);
void pick_restore(const AggregateCall *call, Pick *pick, char **saved);

// Makes the call give the first argument of its first row, or of its last if it is `descending`.
// The caller adds the sort keys.
void pick_use(AggregateDraft *draft);

// Likewise, but it gives an array from the first rows. The last argument says how many.
MUST_USE bool top_use(AggregateDraft *draft);

// Makes that last argument the call's `parameter`, a bigint, and the result an array of the first.
MUST_USE bool top_take_count(AggregateDraft *draft);

// The state of an aggregate that needs all its rows in order. Each row is kept as a record in a
// bag, and a group's records are sorted when it is finished.
#pragma once

#include "base/cancel_watch.h"
#include "expr/aggregates/state/bag.h"
#include "kernel/sort.h"

enum { RECORD_MAX_VALUES = 2 };

// A record is a word with the row's position and NULLs, then its sort key if the call has one, and
// then the other arguments.
typedef struct RecordShape {
    BagItem item;
    uint32_t value_count;
    uint32_t offsets[RECORD_MAX_VALUES], widths[RECORD_MAX_VALUES];
} RecordShape;

// One group's records, sorted by their keys and then by position.
typedef struct Records {
    RecordShape shape;
    StoredItems *stored; // If not NULL, it takes the place of the entries.
    SortEntry *entries, *spare;
    size_t count, capacity;
} Records;

// A stored record and its text last only until the next is asked for.
MUST_USE static inline bool records_get(const Records *records, size_t index, const uint64_t **out,
                                        Error *err) {
    if (UNLIKELY(records->stored)) return records->stored->get(records->stored, index, out, err);
    *out = records->entries[index].row;
    return cancel_check_at(index, err);
}

// Argument `arg` of a record, laid out as one element of a vector, or NULL for a NULL.
static inline const void *record_value(const Records *records, const uint64_t *record,
                                       uint32_t arg) {
    return record[0] >> arg & 1 ? NULL : record + records->shape.offsets[arg];
}

// Takes the group of state `row`, which has rows.
typedef bool RecordsFinish(void *context, const Records *records, size_t row, Error *err);

// Sorts the records of each of `count` states.
MUST_USE bool records_visit(const AggregateCall *call, States states, size_t count,
                            RecordsFinish *finish, void *context, Arena *scratch, Error *err);

// The body of AggregateOps.finish, where `finish` writes to `out`. A group without rows gives NULL.
MUST_USE bool records_finish(const AggregateCall *call, States states, RecordsFinish *finish,
                             void *context, Vector *out, Arena *scratch, Error *err);

// Gives the call this kind of state, and `finish`.
MUST_USE bool records_use(AggregateDraft *draft, bool (*finish)(const AggregateCall *, States,
                                                                Vector *, Arena *, Error *));

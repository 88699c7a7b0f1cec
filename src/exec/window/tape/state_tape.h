// A tape of an aggregate's states, which is written from first to last. What the states point to is
// in the index's arena while the store has room. From then on it is saved in a column beside them.
#pragma once

#include "exec/window/method.h"

typedef struct StateTape {
    Tape states;
    uint32_t first_saved; // The number of states, if none is saved.
    ColumnTape saved;     // For the states from that one on.
} StateTape;

MUST_USE bool state_tape_init(StateTape *tape, const Work *work, uint32_t count);

// Chooses the heap for the next states to be written, which start at `first`.
MUST_USE bool state_tape_choose_heap(StateTape *tape, const Work *work, uint32_t first,
                                     Arena **heap);

MUST_USE bool state_tape_write(const StateTape *tape, const Work *work, Stretch places,
                               States states);

// Copies states that are fit only to be finished or merged from, until `scratch` is reset.
MUST_USE bool state_tape_gather(const StateTape *tape, const Work *work, const uint32_t *places,
                                uint32_t count, Arena *scratch, States *out);

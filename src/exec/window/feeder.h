// Gives rows of a block to aggregate states, a batch at a time, whichever states they go to.
// Ownership: the work's scratch arena, which also holds the states.
#pragma once

#include "exec/window/method.h"

typedef struct Feeder {
    const Work *work;
    States states;
    uint32_t state_count;
    Arena *heap, *scratch;
    bool gives_positions;    // For states that are stored, and so lose the order of their rows.
    uint32_t *rows, *groups; // Those that wait to be given.
    uint32_t count;
} Feeder;

// `count` empty states.
MUST_USE bool states_new(const Work *work, size_t count, Arena *arena, States *out);

// The aggregate's results for some states, in the scratch arena.
MUST_USE bool states_finish(const Work *work, States states, uint32_t count, Vector *out);

// Starts with `state_count` empty states, which keep in `heap` what they point to.
MUST_USE bool feeder_init(Feeder *feeder, const Work *work, uint32_t state_count, Arena *heap);

// Adds the rows from `start` up to `end` to a state, leaving out those that DISTINCT has ruled out.
MUST_USE bool feeder_add(Feeder *feeder, uint32_t start, uint32_t end, uint32_t state);

// Gives the rows that still wait.
MUST_USE bool feeder_flush(Feeder *feeder);

// Flushes, and makes the result of every state.
MUST_USE bool feeder_finish(Feeder *feeder, Vector *out);

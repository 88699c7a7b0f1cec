// One side of a binary kernel.
#pragma once

#include "base/base.h"

typedef struct Operand {
    const void *values;
    bool is_constant; // One value stands for every row.
} Operand;

// Calls `loop(..., left_step, right_step)` with constant steps, so that a constant operand is
// hoisted out of the loop. Two constants come with a count of one, so either step serves.
#define WITH_CONSTANT_STEPS(left, right, loop, ...)                                                \
    ((right).is_constant  ? loop(__VA_ARGS__, 1, 0)                                                \
     : (left).is_constant ? loop(__VA_ARGS__, 0, 1)                                                \
                          : loop(__VA_ARGS__, 1, 1))

// The functions that binding and rewriting put into expressions, but that SQL cannot name. One that
// is not listed here or in the topics keeps its expression from being sent to another process.
#pragma once

#include "expr/function.h"

extern const Function try_cast_function, read_json_function, round_seconds_function,
    order_key_function, lowered_like_function, output_function, element_function, slice_function;

extern const Function record_functions[4];

// Each of them in turn, counted from 0. NULL after the last.
const Function *hidden_function_at(uint32_t index);

// For a nested type that was not made by the functions of vector/type.h, which check this.
#pragma once

#include "vector/type.h"

// Whether it is neither too deep nor too large for a walk over it.
bool type_is_within_limits(Type type);

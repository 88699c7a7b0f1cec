// The keys of a map are all different. This checks one map that has been read or cast.
#pragma once

#include "vector/value.h"

// Fails with 22023 if two keys are equal. None is NULL.
MUST_USE bool map_check_keys(Type type, const String *map, Arena *scratch, Error *err);

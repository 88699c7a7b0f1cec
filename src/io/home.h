// Paths that a person types, with ~ for their home folder.
#pragma once

#include "base/arena.h"

// Replaces the ~ of "~" and "~/rest" with $HOME, if that is set. Other paths stay as they are.
MUST_USE bool path_expand_home(const char **path, Arena *arena, Error *err);

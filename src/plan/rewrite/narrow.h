// Narrows the arithmetic of every node (see expr/simplify/narrow.h).
#pragma once

#include "plan/node.h"

// The last pass: it needs the bounds, and no other pass can read what it makes.
MUST_USE bool narrow_plan(const Planner *planner);

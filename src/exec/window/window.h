// The operator for PLAN_WINDOW.
#pragma once

#include "exec/operator.h"

extern const OperatorOps window_operator;

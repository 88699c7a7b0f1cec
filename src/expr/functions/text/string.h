#pragma once

#include "expr/function.h"
#include "expr/functions/hooks.h"

// `bind` hooks that turn every argument into text: by a cast, and as it would appear in a result.
bool bind_as_text(BIND_PARAMETERS);
bool bind_as_output(BIND_PARAMETERS);

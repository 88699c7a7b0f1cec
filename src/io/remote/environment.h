// The variables by which cloud tools are configured.
#pragma once

#include <stdlib.h>

// NULL if it is unset or empty.
static inline const char *environment_text(const char *name) {
    const char *text = getenv(name);
    return text && *text ? text : NULL;
}

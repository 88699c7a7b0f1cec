// Reads the small text files in which the kernel describes the machine.
#pragma once

#include <limits.h>

#include "base/base.h"

typedef struct Line {
    char text[PATH_MAX];
} Line;

// The line with that number, from 0 and without its end. Empty if there is none.
Line proc_line(const char *folder, const char *name, unsigned number);

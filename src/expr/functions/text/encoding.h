#pragma once

#include "base/buffer.h"

// Two digits for each byte.
void append_hex(Buffer *out, const void *bytes, size_t length, bool upper_case);

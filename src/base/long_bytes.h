// memset and memcpy for any number of bytes. Gigabytes of fresh memory take seconds, so these go in
// steps, and fail with 57014 if the thread's watch says stop in between.
#pragma once

#include "base/error.h"

MUST_USE bool long_bytes_zero(void *target, size_t bytes, Error *err);
MUST_USE bool long_bytes_copy(void *target, const void *source, size_t bytes, Error *err);

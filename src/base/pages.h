// Gives memory that is not the pool's back to the system, while keeping its addresses.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include "base/base.h"

// The whole pages within the range lose their contents.
static inline void pages_release(void *start, size_t bytes) {
    size_t page_bytes = (size_t)getpagesize();
    size_t lead = -(uintptr_t)start & (page_bytes - 1);
    if (bytes >= lead + page_bytes)
        madvise((char *)start + lead, (bytes - lead) & ~(page_bytes - 1), MADV_DONTNEED);
}

// Clocks and counters that the operating system keeps.
#pragma once

#include "base/base.h"

// Nanoseconds since an arbitrary start; never goes back.
uint64_t clock_now_ns(void);

// Milliseconds since 1970.
int64_t clock_unix_ms(void);

// Page faults that the whole process has taken so far.
uint64_t process_page_faults(void);

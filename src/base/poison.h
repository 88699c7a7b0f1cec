// Tells AddressSanitizer which pool memory is in use, since it cannot see inside the pool.
#pragma once

#include "base/base.h"

#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define POISON_MEMORY 1
#endif
#elif defined(__SANITIZE_ADDRESS__)
#define POISON_MEMORY 1
#endif

#ifdef POISON_MEMORY
#include <sanitizer/asan_interface.h>
#define POISON(address, bytes) __asan_poison_memory_region(address, bytes)
#define UNPOISON(address, bytes) __asan_unpoison_memory_region(address, bytes)
enum { POISON_GAP_BYTES = 16 };
#else
#define POISON(address, bytes) (UNUSED(address), UNUSED(bytes))
#define UNPOISON(address, bytes) (UNUSED(address), UNUSED(bytes))
enum { POISON_GAP_BYTES = 0 };
#endif

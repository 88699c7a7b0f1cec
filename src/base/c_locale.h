// A program that embeds the engine may have a locale with a decimal comma, or with other letters.
#pragma once

#include <locale.h>

// For the rest of this thread's life. The C library has one such object, which needs no freeing.
static inline void use_c_locale(void) {
    uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

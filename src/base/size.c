#include "base/size.h"

#include <ctype.h>
#include <stdio.h>

SizeText size_text(size_t bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    double amount = (double)bytes;
    size_t unit = 0;
    while (amount >= 1024 && unit + 1 < COUNT_OF(units)) {
        amount /= 1024;
        unit++;
    }
    SizeText out;
    (void)snprintf(out.text, sizeof out.text, "%.*f %s", unit > 0 ? 1 : 0, amount, units[unit]);
    return out;
}

bool size_parse(const char *text, size_t *bytes) {
    if (!isdigit((unsigned char)*text)) return false;
    size_t amount = 0;
    for (; isdigit((unsigned char)*text); text++) {
        if (__builtin_mul_overflow(amount, 10, &amount)) return false;
        if (__builtin_add_overflow(amount, *text - '0', &amount)) return false;
    }

    static const char suffixes[] = "kmgt";
    size_t unit = 1;
    if (*text) {
        const char *suffix = strchr(suffixes, tolower((unsigned char)*text++));
        if (!suffix) return false;
        unit <<= 10 * (suffix - suffixes + 1);
        if (tolower((unsigned char)*text) == 'b') text++;
    }
    return *text == '\0' && !__builtin_mul_overflow(amount, unit, bytes);
}

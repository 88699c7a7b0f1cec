// Takes apart a text that may be changed.
#pragma once

#include <string.h>

// Ends `text` where the marker first stands, and gives what follows that, or NULL if it is absent.
static inline char *text_cut(char *text, const char *marker) {
    char *found = strstr(text, marker);
    if (!found) return NULL;
    *found = '\0';
    return found + strlen(marker);
}

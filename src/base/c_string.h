// Looks at and takes apart texts that end with a NUL.
#pragma once

#include "base/base.h"

static inline const char *text_or(const char *text, const char *otherwise) {
    return text ? text : otherwise;
}

static inline bool text_starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool text_ends_with(const char *text, const char *ending) {
    size_t length = strlen(text);
    return length >= strlen(ending) && strcmp(text + length - strlen(ending), ending) == 0;
}

// Moves `*text` past the prefix, if it starts with it.
static inline bool text_take_prefix(const char **text, const char *prefix) {
    if (!text_starts_with(*text, prefix)) return false;
    *text += strlen(prefix);
    return true;
}

// Ends `text` where the marker first stands, and gives what follows that, or NULL if it is absent.
static inline char *text_cut(char *text, const char *marker) {
    char *found = strstr(text, marker);
    if (!found) return NULL;
    *found = '\0';
    return found + strlen(marker);
}

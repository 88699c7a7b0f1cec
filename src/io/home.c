#include "io/home.h"

#include <stdlib.h>

bool path_expand_home(const char **path, Arena *arena, Error *err) {
    const char *text = *path;
    if (text[0] != '~' || (text[1] != '\0' && text[1] != '/')) return true;
    const char *home = getenv("HOME");
    if (home && *home) *path = arena_format(arena, err, "%s%s", home, text + 1);
    return *path != NULL;
}

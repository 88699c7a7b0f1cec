#include "lake/place.h"

#include <strings.h>

#include "io/paths.h"

// NULL if it is not within.
static const char *below_location(const char *location, const char *path) {
    size_t length = strlen(location);
    while (length > 0 && location[length - 1] == '/')
        length--;
    bool is_within = length > 0 && strncmp(path, location, length) == 0 && path[length] == '/';
    return is_within ? path + length + strspn(path + length, "/") : NULL;
}

const char *foreign_full_path(const ForeignPlace *place, const char *path, Arena *arena,
                              Error *err) {
    path = path_without_file_scheme(path);
    if (place->written_root && path[0] != '/' && !strstr(path, "://"))
        path = path_join(place->written_root, path, arena, err);
    const char *rest = path && place->folder
                           ? below_location(path_without_file_scheme(place->location), path)
                           : NULL;
    if (rest) path = path_join(place->folder, rest, arena, err);
    return path && lake_admit(&place->access, path, arena, &path, err) ? path : NULL;
}

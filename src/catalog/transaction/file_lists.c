#include "catalog/transaction/file_lists.h"

bool set_of_files(DataFiles files, Arena *arena, PathSet *out, Error *err) {
    *out = (PathSet){0};
    for (uint32_t i = 0; i < files.count; i++)
        TRY(path_set_add(out, files.items[i]->path, arena, err));
    return true;
}

bool set_of_paths(PathList paths, Arena *arena, PathSet *out, Error *err) {
    *out = (PathSet){0};
    for (uint32_t i = 0; i < paths.count; i++)
        TRY(path_set_add(out, paths.items[i], arena, err));
    return true;
}

void files_remove(DataFiles *files, const PathSet *removed) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < files->count; i++)
        if (!path_set_has(removed, files->items[i]->path)) files->items[kept++] = files->items[i];
    files->count = kept;
}

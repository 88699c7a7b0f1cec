#include "catalog/name_set.h"

#include <stdlib.h>

static int compare(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void name_set_sort(PathList *names) {
    if (names->count > 1) qsort((void *)names->items, names->count, sizeof *names->items, compare);
}

bool name_set_has(PathList sorted, const char *name) {
    return sorted.count > 0 && bsearch((const void *)&name, (const void *)sorted.items,
                                       sorted.count, sizeof name, compare);
}

bool name_set_of_files(DataFiles files, Arena *arena, PathList *out, Error *err) {
    *out = (PathList){0};
    for (uint32_t i = 0; i < files.count; i++)
        TRY(ARRAY_PUSH(arena, out, files.items[i]->path, err));
    name_set_sort(out);
    return true;
}

void files_remove(DataFiles *files, PathList sorted) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < files->count; i++)
        if (!name_set_has(sorted, files->items[i]->path)) files->items[kept++] = files->items[i];
    files->count = kept;
}

#include "io/ahead/read_files.h"

#include "io/ahead/read_ahead.h"

typedef struct Reading {
    File *const *files;
    FileVisitor *visit;
    void *context;
    Account *account;
} Reading;

static bool list_file(void *context, uint32_t index, uint32_t stage, ReadList *out, Error *err) {
    UNUSED(stage);
    const File *file = ((const Reading *)context)->files[index];
    return read_list_add(out, file, 0, file_size(file), err);
}

static bool read_whole(File *file, Arena *arena, StoredBytes *out, Error *err) {
    size_t size = file_size(file);
    char *data = arena_buffer(arena, size + 1, 1, err);
    TRY(data && file_open(file, arena, err) && file_read(file, 0, size, data, err));
    data[size] = '\0';
    *out = (StoredBytes){data, size};
    return true;
}

static bool visit_file(void *context, uint32_t member, uint64_t index, Error *err) {
    const Reading *reading = context;
    Arena arena;
    arena_init(&arena, reading->account);
    StoredBytes bytes;
    bool is_visited = read_whole(reading->files[index], &arena, &bytes, err) &&
                      reading->visit(reading->context, member, (uint32_t)index, bytes, err);
    arena_release(&arena);
    return is_visited;
}

bool read_files(File *const *files, uint32_t count, const Workers *workers, FileVisitor *visit,
                void *context, Arena *arena, Error *err) {
    Reading reading = {files, visit, context, arena->account};
    ReadPlan plan = {.item_count = count, .list = list_file};
    for (uint32_t i = 0; i < count; i++)
        if (file_is_remote(files[i])) plan.stage_count = 1;
    return read_ahead_for(plan, workers, visit_file, &reading, arena, err);
}

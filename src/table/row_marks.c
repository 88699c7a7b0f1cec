#include "table/row_marks.h"

RowMarks *row_marks_new(uint32_t file_count, Arena *arena, Error *err) {
    RowMarks marks = {.files = arena_array(arena, file_count, sizeof(FileMarks), err),
                      .file_count = file_count,
                      .lock = PTHREAD_MUTEX_INITIALIZER,
                      .arena = arena_child(arena, NULL, err)};
    return marks.files && marks.arena ? arena_copy(arena, &marks, sizeof marks, err) : NULL;
}

static bool mark_row(RowMarks *marks, FileMarks *file, uint64_t position, bool *is_fresh,
                     Error *err) {
    if (position >= file->rows)
        return FAIL(err, SQLSTATE_DATA_CORRUPTED,
                    "a data file has more rows than its table's metadata says");
    if (!file->bitmap)
        TRY(file->bitmap =
                arena_array(marks->arena, bitmap_words(file->rows), sizeof(uint64_t), err));
    *is_fresh = !bitmap_get(file->bitmap, position);
    bitmap_set(file->bitmap, position);
    file->marked_rows += *is_fresh;
    return true;
}

bool row_marks_add(RowMarks *marks, const Vector *files, const Vector *positions, uint32_t count,
                   uint32_t *fresh, uint32_t *fresh_count, Error *err) {
    const int32_t *numbers = files->values;
    const uint64_t *places = positions->values;
    uint32_t listed = 0;
    bool ok = true;
    pthread_mutex_lock(&marks->lock);
    for (uint32_t row = 0; ok && row < count; row++) {
        bool is_fresh = true;
        if (validity_get(files->validity, row))
            ok = mark_row(marks, &marks->files[numbers[row]], places[row], &is_fresh, err);
        fresh[listed] = row;
        listed += is_fresh;
    }
    pthread_mutex_unlock(&marks->lock);
    *fresh_count = listed;
    return ok;
}

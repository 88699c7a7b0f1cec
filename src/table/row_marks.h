// Which rows of a table's files a statement has changed. A file has a bitmap only once one of its
// rows is marked.
// Ownership: the arena given to row_marks_new. Threads: any for row_marks_add; the rest is read
// once all marks are made.
#pragma once

#include <pthread.h>

#include "vector/vector.h"

typedef struct FileMarks {
    uint64_t rows, marked_rows;
    uint64_t *bitmap; // NULL if no row is marked.
} FileMarks;

typedef struct RowMarks {
    FileMarks *files;
    uint32_t file_count;
    pthread_mutex_t lock;
    Arena *arena;
} RowMarks;

// The caller fills in each file's `rows`.
MUST_USE RowMarks *row_marks_new(uint32_t file_count, Arena *arena, Error *err);

// Marks the rows that two flat vectors name: an integer file and a bigint position. Lists in
// `fresh` those that had no mark yet, and those whose file is NULL.
MUST_USE bool row_marks_add(RowMarks *marks, const Vector *files, const Vector *positions,
                            uint32_t count, uint32_t *fresh, uint32_t *fresh_count, Error *err);

static inline bool file_marks_has(const FileMarks *file, uint64_t position) {
    return file->bitmap && position < file->rows && bitmap_get(file->bitmap, position);
}

// Reads many small files whole, such as a table's manifests. Remote ones are fetched side by side,
// as far ahead as a window allows.
#pragma once

#include "io/file.h"
#include "io/store/store.h"
#include "sched/parallel.h"

// `member` is as in ParallelStep. The bytes last only for the call.
typedef bool FileVisitor(void *context, uint32_t member, uint32_t index, StoredBytes bytes,
                         Error *err);

// Visits each file as parallel_for would, so in order if there is one worker.
MUST_USE bool read_files(File *const *files, uint32_t count, const Workers *workers,
                         FileVisitor *visit, void *context, Arena *arena, Error *err);

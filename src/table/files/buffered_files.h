// Stands between remote files and a format that reads them from start to end, as CSV does. Blocks
// are fetched ahead of the readers, also into the next file, and kept in the column cache. So the
// pass that finds the types and the scan share one download, if the budget has room for it.
// Ownership: the arena given to buffered_files_new. Threads: any.
#pragma once

#include "table/file_reader.h"

typedef struct BufferedFiles BufferedFiles;

static inline bool reader_wants_buffering(const FileReader *reader) {
    return !reader->plans_reads && !reader->describes_files;
}

// Puts a buffered file in the place of each of the request's remote ones, and expects them all.
// Leaves `*out` alone if there are none.
MUST_USE bool buffered_files_new(ReadRequest *request, Arena *arena, BufferedFiles **out,
                                 Error *err);

// Starts another pass, which runs on only into the files that it is told to expect.
void buffered_files_begin_pass(BufferedFiles *all, bool may_stop_early);
void buffered_file_expect(const File *file);

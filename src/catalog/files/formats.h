// The formats that SQL can read, by the name of a function or the ending of a file.
#pragma once

#include "lake/access.h"
#include "table/file_reader.h"

typedef struct FileFormat {
    const char *functions[6];
    const char *endings[5]; // Without the dot.
    const FileReader *reader;
    LakeFunction *lake_function; // In the reader's place, where the path names a whole table.
} FileFormat;

// These give NULL if there is none. An ending may be in any case, and come before .gz or .zst.
const FileFormat *format_of_function(const char *name);
const FileFormat *format_of_path(const char *path);

// Whether the ending suits. A format without endings of its own looks into Parquet files.
bool format_reads_path(const FileFormat *format, const char *path);

// For a datastore's tables, and for a file whose ending means nothing.
const FileFormat *format_default(void);

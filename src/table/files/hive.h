// Columns that come from folders named key=value, as Hive and Spark lay out partitions.
#pragma once

#include "table/files/file_set.h"

typedef struct HiveOptions {
    bool is_on,
        is_required; // If it is only on, paths that do not all have the same keys give none.
    bool infers_types;
    ARRAY(Field) types;
} HiveOptions;

MUST_USE bool hive_read_options(const ReadRequest *request, HiveOptions *out);

// The first `root_length` bytes of each path do not count.
MUST_USE bool hive_add_columns(FileSet *set, const HiveOptions *options, size_t root_length,
                               const TimeZone *zone, Arena *arena, Error *err);

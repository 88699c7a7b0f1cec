// The first pass over a JSON file. It checks the syntax, sums up the records in a shape, and cuts
// the file between records into parts that can be read side by side.
// Ownership: the arena given to json_survey, which may be a cache entry's. Threads: any.
#pragma once

#include "text/json/shape.h"

typedef struct JsonPart {
    uint64_t offset; // Of its first record.
    size_t bytes;
    uint32_t record_count;
    bool has_bad_records; // To be left out. Those that are only not UTF-8 are in the count.
} JsonPart;

typedef struct JsonSurvey {
    JsonLayout layout;
    TextEncoding encoding;
    Shape shape;
    ARRAY(JsonPart) parts;
    uint64_t record_count;
    bool is_stream;
} JsonSurvey;

MUST_USE bool json_survey(const File *file, Input *input, const JsonOptions *options,
                          const Workers *workers, Arena *arena, const JsonSurvey **out, Error *err);

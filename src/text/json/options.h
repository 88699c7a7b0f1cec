// The options of read_json, under DuckDB's names.
#pragma once

#include "table/file_reader.h"
#include "text/input/input.h"
#include "text/json/times.h"

typedef enum JsonLayout {
    LAYOUT_AUTO,
    LAYOUT_SEQUENCE, // Values one after another, as in JSON Lines.
    LAYOUT_ARRAY,    // The elements of one array.
} JsonLayout;

// Whether each key of a record makes a column.
typedef enum JsonRecords { RECORDS_AUTO, RECORDS_YES, RECORDS_NO } JsonRecords;

typedef struct JsonOptions {
    InputOptions input;
    JsonLayout layout;
    JsonRecords records;
    bool ignores_errors;
    int64_t max_depth;       // Values within this many others stay json.
    int64_t map_threshold;   // An object with more distinct keys may become a map.
    uint32_t max_keys;       // One with more than this does.
    double sparse_threshold; // The share of its keys below which it does.
    TimeFormats formats;
    TableColumn *columns; // NULL unless they are given.
    uint32_t column_count;
    uint64_t survey_hash; // Of all that a survey depends on.
} JsonOptions;

// `out` comes zeroed but for the function's own `layout`, `records` and `max_depth`.
MUST_USE bool json_options_read(const ReadRequest *request, const char *function, Arena *arena,
                                JsonOptions *out, Error *err);

// One surveyed JSON file as a source of rows.
// Ownership: the statement's arena. Threads: any.
#pragma once

#include "text/json/survey.h"

// What the files of one read share.
typedef struct JsonTable {
    JsonOptions options;
    const TimeZone *zone;
    bool has_records; // If not, the one column holds each whole value.
    TableColumn *columns;
    uint32_t column_count;
    KeyTable keys; // Of the columns, if there are records.
} JsonTable;

typedef struct JsonSource {
    const JsonTable *table;
    const File *file;
    Input *input;
    const JsonSurvey *survey;
} JsonSource;

extern const RowwiseOps json_source_ops;

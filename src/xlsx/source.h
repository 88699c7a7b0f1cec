// One surveyed sheet as a source of rows. Its XML can only be read from the start, so it is one
// part.
// Ownership: the statement's arena. Threads: any.
#pragma once

#include "table/file_reader.h"
#include "xlsx/survey.h"

typedef struct SheetSource {
    File *file;
    const SheetOptions *options;
    const atomic_bool *cancelled;
    const SheetSurvey *survey;
    TableColumn *columns;
    bool keeps_errors; // As their text, such as #N/A. Otherwise they are NULL.
} SheetSource;

extern const RowwiseOps sheet_source_ops;

// Stores rows as new data files of a table. A file holds one partition, in the table's order, and
// ends once it is large enough or the next rows would break that order.
// Ownership: the arena given. The staging syncs the files at commit, and otherwise removes them.
#pragma once

#include "expr/session/session.h"
#include "io/store/staging.h"
#include "lake/iceberg/data_file.h"
#include "table/write/row_target.h"

typedef struct DataTargetRequest {
    const LakePlace *place;
    const LakeDefinition *definition;
    Staging *staging;
    uint64_t file_bytes;
    const ExprSession *session;
    DataFiles *written; // Gains each file as it ends. Publishing ends them all.
} DataTargetRequest;

// Where the table's data files go.
MUST_USE const char *data_folder(const LakePlace *place, Arena *arena, Error *err);

// The target may serve several queries in turn, and be published after any of them.
MUST_USE bool data_target_new(const DataTargetRequest *request, Arena *arena, RowTarget *out,
                              Error *err);

// Where the tasks of a job's last stage put their rows, and what each task tells the driver.
// Ownership: these borrow what they point to.
#pragma once

#include "base/crate.h"
#include "engine/stages/task.h"
#include "io/store/staging.h"
#include "lake/iceberg/data_file.h"
#include "table/write/row_target.h"

typedef enum DestinationKind {
    DESTINATION_NONE,   // The rows go to the next stage, or are dropped.
    DESTINATION_STREAM, // The task's one output, in Arrow's IPC format.
    DESTINATION_FOLDER,
    DESTINATION_TABLE,
    DESTINATION_TARGET, // One of the driver's, which cannot travel.
} DestinationKind;

typedef struct FolderDestination {
    const char *address; // For output_folder_join.
    WriteRequest request;
    Partitioning partitioning;
} FolderDestination;

typedef struct TableDestination {
    const char *name;
    LakePlace place;
    const LakeDefinition *definition;
    uint64_t file_bytes;
    Writer writer; // The driver's, so a vacuum spares the files for as long as it would its own.
    bool syncs;
} TableDestination;

typedef struct Destination {
    DestinationKind kind;
    FolderDestination folder;
    TableDestination table;
    const RowTarget *target;
} Destination;

typedef struct TaskReport {
    TaskTotals totals;
    uint64_t sent_bytes, elapsed_ns;
    uint64_t result_rows; // These three are of the last stage.
    DataFiles data_files;
    HandedFiles handed_files;
} TaskReport;

MUST_USE bool crate_destination(Crate *crate, Destination *destination);
MUST_USE bool crate_task_report(Crate *crate, TaskReport *report);

// One task's way to the destination.
typedef struct Delivery {
    const Destination *destination;
    uint32_t task, task_count;
    ExchangeWriter writer;
    TaskReport *report;

    RowTarget target;
    OutputFolder *folder;
    Staging *staging;
} Delivery;

// Gives a task that has not run yet its target. What that writes goes again with the task's arena,
// unless delivery_finish has succeeded.
MUST_USE bool delivery_begin(Delivery *delivery, Statement *task, Error *err);

// Once the task has ended.
MUST_USE bool delivery_finish(Delivery *delivery, Error *err);

// A table is anything that a query can scan. It is split into morsels, which tasks scan side by
// side. Morsels are numbered in the table's own row order.
// Ownership: the statement's arena holds the table, a query's arena the scan, and a task's arena
// the cursor. Threads: any for the table and the scan; one task at a time for a cursor.
#pragma once

#include "base/facts.h"
#include "expr/expr.h"
#include "io/context.h"
#include "vector/batch.h"

typedef struct Table Table;
typedef struct ColumnCache ColumnCache;

typedef struct TableColumn {
    const char *name;
    Type type;
    const char *unsupported; // If set, why the column cannot be read. Only naming it is an error.
    const struct Origin *origin; // May be NULL. See table/origin.h, also for twins.
    bool is_twin;
    bool is_hidden; // It has to be named: `*` leaves it out.
} TableColumn;

// A join's key filter that has a set, on one of a scan's columns.
typedef struct ColumnKeyFilter {
    ColumnId column;
    const struct KeyFilter *filter;
} ColumnKeyFilter;

// A table that `has_row_ids` has a bigint column at this position, which rises with the rows. A
// scan can read it as its first column. Rows whose ids agree above the low bits are best fetched
// together.
#define ROW_ID_POSITION UINT32_MAX
enum { ROW_ID_LOW_BITS = 36 };

// Which chunks the cache keeps when a scan is the first to come for them.
typedef enum FirstVisit {
    FIRST_VISIT_KEEPS_CHEAP,
    FIRST_VISIT_KEEPS_ALL,
    FIRST_VISIT_KEEPS_REMOTE,
} FirstVisit;

typedef struct ScanRequest {
    // The table's columns that the scan reads, and the ids by which the filters know them. Batches
    // hold the first `output_count`; the rest serve only the filters.
    const uint32_t *positions;
    ColumnList columns;
    uint32_t output_count;
    ExprList filters; // Rows pass if all are true. Earlier ones guard later ones that can fail.
    ARRAY(ColumnKeyFilter) key_filters;   // The scan may drop the rows that these reject.
    const struct ThresholdUse *threshold; // Likewise. May be NULL.

    bool skip_pruning;   // Reads every row, so that tests can compare.
    bool may_stop_early; // A LIMIT may want only the first rows, so little is read ahead at first.
    FirstVisit first_visit;
    uint32_t visitor; // From visits_new_number, for scans that count as one visit. Otherwise 0.
    uint32_t batch_rows;
    uint32_t morsel_rows;          // About how many rows make a morsel, where there is a choice.
    ColumnCache *cache;            // NULL to cache nothing.
    const atomic_bool *cancelled;  // For work that lasts longer than a batch.
    const struct Workers *workers; // Those that may help to take a sample. May be NULL.
} ScanRequest;

typedef struct ColumnSample {
    double distinct;   // An estimate for the whole table, without NULL.
    bool is_clustered; // Values follow the row order, so the bounds tell more than the batches do.
} ColumnSample;

// Some rows from the parts of a table that a scan would read. No filter has been applied to them.
typedef struct TableSample {
    double scanned_rows; // In those parts. If there are none, nothing else is set.
    ARRAY(Batch) batches;
    ColumnSample *columns; // Like the batches' vectors, one for each of the request's columns.
} TableSample;

// What is asked about a column, and the answer.
typedef struct ColumnSummary {
    bool wants_count, wants_extremes;
    uint64_t count; // Of the values that are not NULL.
    Value min, max; // NULL if there are none.
} ColumnSummary;

// What metadata alone tells of some of the rows that pass a scan's filters.
typedef struct TableSummary {
    uint64_t rows;
    ColumnSummary *columns; // One for each of the request's columns.
    const Table *rest;      // The table without those rows, if there are any.
} TableSummary;

// Rising row ids, cut into batches whose ids agree above the low bits.
typedef struct RowIdBatches {
    const uint64_t *ids;
    const uint32_t *ends; // Among `ids`.
    uint32_t count;
} RowIdBatches;

typedef struct TableOps {
    // May read file metadata, but no data.
    Bounds (*bounds)(const Table *table, uint32_t position);

    // Optional, for a table that puts off opening its files. Gives one with the same columns, and
    // at least the rows that pass the request's filters. Only that one need have the ops below
    // that are optional.
    bool (*open)(const Table *table, const ScanRequest *request, Arena *arena, const Table **out,
                 Error *err);

    // Optional. Uses the request's columns, filters and cache, and gives the same rows whatever
    // the cache holds. `out` comes with zeroed `columns` and nothing else.
    bool (*sample)(const Table *table, const ScanRequest *request, Arena *arena, TableSample *out,
                   Error *err);

    // Optional. Uses the request's columns and filters. `out` comes with the questions.
    bool (*summarize)(const Table *table, const ScanRequest *request, Arena *arena,
                      TableSummary *out, Error *err);

    // Optional, with `has_row_ids`: the request's columns for these rows. Tasks ask for each
    // batch once, in order.
    bool (*begin_fetch)(const Table *table, const ScanRequest *request, RowIdBatches batches,
                        Arena *arena, void **fetch, Error *err);
    bool (*fetch)(void *fetch, uint32_t batch, Arena *scratch, Batch *out, Error *err);
    void (*describe_fetch)(const void *fetch, Facts *out);

    // `request` lives as long as the scan.
    bool (*begin_scan)(const Table *table, const ScanRequest *request, Arena *arena, void **scan,
                       uint64_t *morsel_count, Error *err);
    bool (*open_cursor)(void *scan, Arena *arena, void **cursor, Error *err);

    // Optional. Whether `seek` could go to the morsel without waiting for a network. If not, `wake`
    // is called when it is worth asking again.
    bool (*poll)(void *cursor, uint64_t morsel, IoNotice wake, bool *is_ready, Error *err);

    // Morsels are taken in order, and each is read to its end unless the scan is given up.
    bool (*seek)(void *cursor, uint64_t morsel, Error *err);

    // Gives the morsel's next batch, which may be empty, or sets `*ended`. The caller resets
    // `scratch` between calls.
    bool (*next)(void *cursor, Arena *scratch, Batch *out, bool *ended, Error *err);

    // Optional. Appends what the ended scan did, for EXPLAIN ANALYZE: "row groups: 3 of 40, ...".
    void (*describe_scan)(const void *scan, Facts *out);
} TableOps;

// A provider embeds this as the first member of its own struct.
struct Table {
    const TableOps *ops;
    const char *label; // For EXPLAIN and messages.
    const TableColumn *columns;
    uint32_t column_count;
    uint64_t row_count;            // An estimate.
    const double *distinct_counts; // For each column, from ANALYZE, or 0. May be NULL.
    bool has_row_ids;
    const struct TableTravel *travel; // NULL if no other process can scan it. See table/split.h.
};

// The `bounds` of a table that knows only its columns' types.
static inline Bounds table_type_bounds(const Table *table, uint32_t position) {
    return bounds_of_type(table->columns[position].type);
}

#include "plan/estimate/scan.h"

#include <math.h>

#include "expr/evaluator/evaluator.h"
#include "plan/estimate/condition.h"

#define GUESS_DISTINCT 0.1 // Distinct values for each row.
#define GUESS_MIN_DISTINCT 100

// Wider bounds are those of hashes, timestamps or a bare type, and most values in them never occur.
#define MAX_DENSE_RANGE 1e9

typedef struct Sampling {
    Estimator *estimator;
    const ScanPlan *scan;
    Arena arena;
    Error ignored;
    ScanRequest request;
    TableSample sample;
} Sampling;

static double column_range(const Estimator *estimator, ColumnId column) {
    return range_size(estimator->planner->plan->columns.items[column].bounds);
}

static void set_distinct(Estimator *estimator, ColumnId column, double distinct) {
    ValueEstimate *value = &estimator->columns[column];
    double most = fmin(value->source_rows, column_range(estimator, column));
    value->domain = value->distinct = fmax(1, fmin(distinct, most));
}

// What ANALYZE has counted is better than a guess or a sample.
static void use_statistics(Estimator *estimator, const ScanPlan *scan) {
    const Table *table = scan->table;
    for (uint32_t i = 0; table->distinct_counts && i < scan->columns.count; i++) {
        uint32_t position = scan->positions.items[i];
        if (position < table->column_count && table->distinct_counts[position] > 0)
            set_distinct(estimator, scan->columns.items[i], table->distinct_counts[position]);
    }
}

static void guess_columns(Estimator *estimator, const PlanNode *node) {
    double rows = (double)node->scan.table->row_count;
    for (uint32_t i = 0; i < node->scan.columns.count; i++) {
        ColumnId column = node->scan.columns.items[i];
        estimator->columns[column] = (ValueEstimate){.source = node,
                                                     .source_rows = rows,
                                                     .surviving_rows = rows,
                                                     .range = column_range(estimator, column)};
        bool is_dense = column_range(estimator, column) <= MAX_DENSE_RANGE;
        set_distinct(estimator, column,
                     is_dense ? rows : fmax(rows * GUESS_DISTINCT, GUESS_MIN_DISTINCT));
    }
    use_statistics(estimator, &node->scan);
}

// Samples the columns that filters, joins or groups read.
static bool take_sample(Sampling *sampling) {
    const ScanPlan *scan = sampling->scan;
    ScanRequest *request = &sampling->request;
    Arena *arena = &sampling->arena;
    Error *err = &sampling->ignored;
    *request = (ScanRequest){.filters = scan->filters,
                             .batch_rows = BATCH_MAX_ROWS,
                             .cache = sampling->estimator->cache,
                             .workers = sampling->estimator->workers};
    uint32_t *positions = arena_array(arena, scan->columns.count, sizeof *positions, err);
    TRY(request->positions = positions);
    for (uint32_t i = 0; i < scan->columns.count; i++) {
        if (!sampling->estimator->is_tested[scan->columns.items[i]]) continue;
        positions[request->columns.count] = scan->positions.items[i];
        TRY(ARRAY_PUSH(arena, &request->columns, scan->columns.items[i], err));
    }
    TableSample *sample = &sampling->sample;
    TRY(sample->columns = arena_array(arena, request->columns.count, sizeof(ColumnSample), err));
    return scan->table->ops->sample(scan->table, request, arena, sample, err);
}

static void describe_columns(const Sampling *sampling) {
    for (uint32_t i = 0; i < sampling->request.columns.count; i++) {
        ColumnId column = sampling->request.columns.items[i];
        set_distinct(sampling->estimator, column, sampling->sample.columns[i].distinct);
        sampling->estimator->columns[column].is_clustered =
            sampling->sample.columns[i].is_clustered;
    }
    use_statistics(sampling->estimator, sampling->scan);
}

static bool count_passing(Sampling *sampling, ExprList conditions, double *tried, double *passed) {
    Arena *arena = &sampling->arena;
    Error *err = &sampling->ignored;
    Filter *filter;
    TRY(filter_new(conditions.items, conditions.count, sampling->request.columns, arena, &filter,
                   err));
    uint32_t *selection = arena_buffer(arena, BATCH_MAX_ROWS, sizeof *selection, err);
    TRY(selection);
    for (uint32_t i = 0; i < sampling->sample.batches.count; i++) {
        const Batch *batch = &sampling->sample.batches.items[i];
        uint32_t count = 0;
        if (batch->row_count > 0) TRY(filter_select(filter, batch, arena, selection, &count, err));
        *tried += batch->row_count;
        *passed += count;
    }
    return true;
}

static double measure_share(Sampling *sampling, ExprList conditions) {
    double guess = conditions_share(sampling->estimator, conditions);
    double tried = 0, passed = 0;
    if (conditions.count == 0 || !count_passing(sampling, conditions, &tried, &passed))
        return guess;
    // With no hit, the sample only shows that the share is small.
    return passed > 0 ? passed / tried : fmin(guess, 0.5 / tried);
}

static bool is_tested_by(ExprList conditions, ColumnId column) {
    for (uint32_t i = 0; i < conditions.count; i++) {
        ColumnId tested;
        if (tests_column_against_constants(conditions.items[i], &tested) && tested == column)
            return true;
    }
    return false;
}

// Columns that follow the row order also follow each other.
static void note_stretches(const Sampling *sampling, ExprList by_bounds, double share) {
    for (uint32_t i = 0; by_bounds.count > 0 && i < sampling->request.columns.count; i++) {
        ColumnId column = sampling->request.columns.items[i];
        ValueEstimate *value = &sampling->estimator->columns[column];
        if (value->is_clustered && !is_tested_by(by_bounds, column)) value->stretch_share = share;
    }
}

static bool sampled_share(Sampling *sampling, double *out) {
    const Estimator *estimator = sampling->estimator;
    const ScanPlan *scan = sampling->scan;
    TRY(scan->table->ops->sample && take_sample(sampling));
    *out = 0;
    if (sampling->sample.scanned_rows == 0) return true;
    describe_columns(sampling);

    ExprList by_bounds = {0}, by_guess = {0}, by_sample = {0};
    for (uint32_t i = 0; i < scan->filters.count; i++) {
        const Expr *filter = scan->filters.items[i];
        ExprList *list = expr_is_volatile(filter) ? &by_guess : &by_sample;
        ColumnId column;
        if (tests_column_against_constants(filter, &column) &&
            estimator->columns[column].is_clustered)
            list = &by_bounds;
        TRY(ARRAY_PUSH(&sampling->arena, list, filter, &sampling->ignored));
    }
    double scanned_share = sampling->sample.scanned_rows / (double)scan->table->row_count;
    double stretch_share = fmin(scanned_share, conditions_share(estimator, by_bounds));
    note_stretches(sampling, by_bounds, stretch_share);
    *out =
        stretch_share * conditions_share(estimator, by_guess) * measure_share(sampling, by_sample);
    return true;
}

double estimate_scan(Estimator *estimator, const PlanNode *node) {
    guess_columns(estimator, node);
    Sampling sampling = {.estimator = estimator, .scan = &node->scan};
    arena_init(&sampling.arena, estimator->planner->arena->account);
    double share;
    if (!estimator->is_tested || !sampled_share(&sampling, &share))
        share = conditions_share(estimator, node->scan.filters);
    arena_release(&sampling.arena);
    return share;
}

// The functions that follow from a row's place in its partition.
#include "exec/window/method.h"

static inline ALWAYS_INLINE void rank_loop(WindowKind kind, const BlockRows *rows, void *out) {
    const RowRuns partitions = rows->partitions;
    const RowRuns groups = rows->groups;
    int64_t *numbers = out;
    double *shares = out;
    for (uint32_t i = 0, count = rows->count, first = rows->first; i < count; i++) {
        uint32_t start = run_edges(partitions, i)[0];
        uint32_t size = run_edges(partitions, i)[1] - start;
        const uint32_t *peers = run_edges(groups, i);
        switch (kind) {
        case WINDOW_ROW_NUMBER: numbers[i] = first + i - start + 1; break;
        case WINDOW_RANK: numbers[i] = peers[0] - start + 1; break;
        case WINDOW_PERCENT_RANK: shares[i] = (double)(peers[0] - start) / MAX(size - 1, 1); break;
        default: shares[i] = (double)(peers[1] - start) / size; break;
        }
    }
}

static bool dense_rank(const Work *work, const BlockRows *rows, Vector *out) {
    BlockRows opening;
    TRY(work_rows(work, (Stretch){rows->partitions.starts[0], 1}, &opening));
    TRY(work_new_result(work, rows->count, out));
    int64_t *numbers = out->values;
    uint32_t first_group = opening.groups.first;
    for (uint32_t i = 0; i < rows->count; i++) {
        uint32_t group = rows->groups.first + rows->groups.numbers[i];
        first_group = run_edges(rows->partitions, i)[0] == rows->first + i ? group : first_group;
        numbers[i] = group - first_group + 1;
    }
    return true;
}

static bool rank(const Work *work, const BlockRows *rows, Vector *out) {
    TRY(work_new_result(work, rows->count, out));
    switch (work->routine->call->function.kind) {
    case WINDOW_ROW_NUMBER: rank_loop(WINDOW_ROW_NUMBER, rows, out->values); break;
    case WINDOW_RANK: rank_loop(WINDOW_RANK, rows, out->values); break;
    case WINDOW_PERCENT_RANK: rank_loop(WINDOW_PERCENT_RANK, rows, out->values); break;
    default: rank_loop(WINDOW_CUME_DIST, rows, out->values); break;
    }
    return true;
}

// The first buckets take one row more than the others.
static uint32_t bucket_of(uint32_t position, uint32_t size, uint32_t bucket_count) {
    uint32_t small = size / bucket_count;
    uint32_t large_count = size % bucket_count;
    if (position < large_count * (small + 1)) return position / (small + 1);
    return (position - large_count) / small;
}

// The number of buckets is read at the partition's first row.
static bool ntile(const Work *work, const BlockRows *rows, Vector *out) {
    Column bucket_counts;
    TRY(work_pick_by_partition(work, work_arg(work, 0), rows, &bucket_counts));
    TRY(work_new_result(work, rows->count, out));
    uint32_t *numbers = out->values;
    for (uint32_t i = 0; i < rows->count; i++) {
        const uint32_t *partition = run_edges(rows->partitions, i);
        numbers[i] = 0;
        if (column_is_null(&bucket_counts, rows->partitions.numbers[i])) {
            bitmap_clear(out->validity, i);
            continue;
        }
        int64_t bucket_count = column_bigint(&bucket_counts, rows->partitions.numbers[i]);
        if (bucket_count <= 0)
            return FAIL(work->err, SQLSTATE_INVALID_ARGUMENT_FOR_NTILE,
                        "argument of ntile must be greater than zero");
        uint32_t size = partition[1] - partition[0];
        uint32_t position = rows->first + i - partition[0];
        numbers[i] = bucket_of(position, size, (uint32_t)MIN(bucket_count, size)) + 1;
    }
    return true;
}

const Method ranking_method = {.name = "ranks", .for_rows = rank};
const Method dense_rank_method = {.name = "ranks", .for_rows = dense_rank};
const Method ntile_method = {.name = "ranks", .for_rows = ntile};

// The functions that follow from a row's place in its partition.
#include "exec/window/method.h"

static inline ALWAYS_INLINE void rank_loop(WindowKind kind, const Block *block,
                                           const BlockRows *rows, void *out) {
    const uint32_t *partition_starts = block->partitions.starts;
    const uint32_t *group_starts = block->groups.starts;
    int64_t *numbers = out;
    double *shares = out;
    for (uint32_t i = 0, count = rows->count, first = rows->first; i < count; i++) {
        uint32_t start = partition_starts[rows->partitions[i]];
        uint32_t size = partition_starts[rows->partitions[i] + 1] - start;
        const uint32_t *peers = &group_starts[rows->groups[i]];
        switch (kind) {
        case WINDOW_ROW_NUMBER: numbers[i] = first + i - start + 1; break;
        case WINDOW_RANK: numbers[i] = peers[0] - start + 1; break;
        case WINDOW_PERCENT_RANK: shares[i] = (double)(peers[0] - start) / MAX(size - 1, 1); break;
        default: shares[i] = (double)(peers[1] - start) / size; break;
        }
    }
}

// The index is the first group of each partition.
static bool find_first_groups(const Work *work) {
    const Block *block = work->block;
    uint32_t *first_groups = arena_buffer(work->index->arena, block->partitions.count + 1,
                                          sizeof *first_groups, work->err);
    TRY(work->index->data = first_groups);
    for (uint32_t group = 0, partition = 0; partition < block->partitions.count; group++) {
        first_groups[partition] = group;
        partition += block->groups.starts[group] == block->partitions.starts[partition];
    }
    return true;
}

static bool dense_rank(const Work *work, const BlockRows *rows, Vector *out) {
    const uint32_t *first_groups = work->index->data;
    TRY(work_new_result(work, rows->count, out));
    int64_t *numbers = out->values;
    for (uint32_t i = 0; i < rows->count; i++)
        numbers[i] = rows->groups[i] - first_groups[rows->partitions[i]] + 1;
    return true;
}

static bool rank(const Work *work, const BlockRows *rows, Vector *out) {
    TRY(work_new_result(work, rows->count, out));
    switch (work->routine->call->function.kind) {
    case WINDOW_ROW_NUMBER: rank_loop(WINDOW_ROW_NUMBER, work->block, rows, out->values); break;
    case WINDOW_RANK: rank_loop(WINDOW_RANK, work->block, rows, out->values); break;
    case WINDOW_PERCENT_RANK: rank_loop(WINDOW_PERCENT_RANK, work->block, rows, out->values); break;
    default: rank_loop(WINDOW_CUME_DIST, work->block, rows, out->values); break;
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
    const Column *bucket_counts = work_arg(work, 0);
    TRY(work_new_result(work, rows->count, out));
    uint32_t *numbers = out->values;
    for (uint32_t i = 0; i < rows->count; i++) {
        const uint32_t *partition = &work->block->partitions.starts[rows->partitions[i]];
        numbers[i] = 0;
        if (column_is_null(bucket_counts, partition[0])) {
            bitmap_clear(out->validity, i);
            continue;
        }
        int64_t bucket_count = column_bigint(bucket_counts, partition[0]);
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
const Method dense_rank_method = {
    .name = "ranks", .build_index = find_first_groups, .for_rows = dense_rank};
const Method ntile_method = {.name = "ranks", .for_rows = ntile};

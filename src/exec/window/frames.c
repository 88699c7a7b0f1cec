#include "exec/window/frames.h"

static bool is_negative(const Column *offsets, uint32_t row, Type key) {
    if (offsets->storage == STORAGE_F64) return !(*(const double *)column_at(offsets, row) >= 0);
    if (offsets->storage != STORAGE_INTERVAL) return column_integer(offsets, row) < 0;
    Interval offset = *(const Interval *)column_at(offsets, row);
    return key.id == TYPE_TIME ? offset.microseconds < 0 : interval_span(offset) < 0;
}

bool frame_check_offset(const Column *offsets, uint32_t row, FrameUnit unit, Type key, bool is_end,
                        Error *err) {
    const char *edge = is_end ? "ending" : "starting";
    if (column_is_null(offsets, row))
        return FAIL(err, SQLSTATE_NULL_VALUE_NOT_ALLOWED, "frame %s offset must not be null", edge);
    if (!is_negative(offsets, row, key)) return true;
    if (unit == FRAME_RANGE)
        return FAIL(err, SQLSTATE_INVALID_FRAME_OFFSET,
                    "invalid preceding or following size in window function");
    return FAIL(err, SQLSTATE_INVALID_FRAME_OFFSET, "frame %s offset must not be negative", edge);
}

static const ColumnTape *edge_offsets(const Work *work, bool is_end) {
    return &work->block->columns[is_end ? work->routine->end_offset : work->routine->start_offset];
}

// An offset is read at its partition's first row.
static bool check_offsets(const Work *work, bool is_end) {
    const Block *block = work->block;
    const ColumnTape *column = edge_offsets(work, is_end);
    FrameUnit unit = work->routine->call->frame.unit;
    Type key = unit == FRAME_RANGE ? block->columns[work->routine->range_key].type : column->type;
    uint32_t count = column->constant ? 1 : block->partitions.count;
    for (Stretch partitions = {0}; stretch_next(&partitions, count);) {
        TRY(work_begin_step(work));
        const uint32_t *starts = work_read(work, &block->partitions.starts, partitions);
        Column offsets;
        TRY(starts &&
            column_pick(column, starts, partitions.count, work->scratch, &offsets, work->err));
        for (uint32_t i = 0; i < partitions.count; i++)
            TRY(frame_check_offset(&offsets, i, unit, key, is_end, work->err));
    }
    return true;
}

static bool index_edge(const Work *work, bool is_end, Tape *range_edges) {
    const Frame *frame = &work->routine->call->frame;
    if (!edge_has_offset(is_end ? frame->end : frame->start)) return true;
    TRY(check_offsets(work, is_end));
    return frame->unit != FRAME_RANGE || range_find_edges(work, is_end, range_edges);
}

bool frames_build_index(const Work *work) {
    return index_edge(work, false, &work->index->range_starts) &&
           index_edge(work, true, &work->index->range_ends);
}

static inline int64_t clamp(int64_t value, int64_t low, int64_t high) {
    return MIN(MAX(value, low), high);
}

static void find_run_edges(RowRuns runs, uint32_t count, bool is_end, uint32_t *out) {
    for (uint32_t i = 0; i < count; i++)
        out[i] = run_edges(runs, i)[is_end];
}

static inline int64_t counted_distance(const Column *offsets, uint32_t partition, FrameEdge edge,
                                       bool is_end) {
    int64_t direction = edge.kind == FRAME_PRECEDING ? -1 : 1;
    return direction * MIN(column_bigint(offsets, partition), INT32_MAX) + is_end;
}

// An edge that lies some rows or groups away.
static bool find_counted_edges(const Work *work, const BlockRows *rows, FrameEdge edge, bool is_end,
                               uint32_t *out) {
    Column picked;
    TRY(work_pick_by_partition(work, edge_offsets(work, is_end), rows, &picked));
    const Column offsets = picked;
    const RowRuns partitions = rows->partitions;
    const uint32_t *group_edges = NULL;
    if (work->routine->call->frame.unit == FRAME_GROUPS) {
        const Runs *groups = &work->block->groups;
        for (uint32_t i = 0; i < rows->count; i++) {
            int64_t distance = counted_distance(&offsets, partitions.numbers[i], edge, is_end);
            int64_t group = rows->groups.first + rows->groups.numbers[i];
            out[i] = (uint32_t)clamp(group + distance, 0, groups->count);
        }
        TRY(group_edges = work_gather(work, &groups->starts, out, rows->count));
    }
    for (uint32_t i = 0, count = rows->count, first = rows->first; i < count; i++) {
        const uint32_t *partition = run_edges(partitions, i);
        int64_t row =
            group_edges
                ? group_edges[i]
                : first + i + counted_distance(&offsets, partitions.numbers[i], edge, is_end);
        out[i] = (uint32_t)clamp(row, partition[0], partition[1]);
    }
    return true;
}

static bool find_edges(const Work *work, const BlockRows *rows, bool is_end, uint32_t *out) {
    const Frame *frame = &work->routine->call->frame;
    FrameEdge edge = is_end ? frame->end : frame->start;
    const Tape *range_edges = is_end ? &work->index->range_ends : &work->index->range_starts;
    if (tape_exists(range_edges))
        return tape_copy(range_edges, rows->first, rows->count, out, work->err);
    if (edge_has_offset(edge)) return find_counted_edges(work, rows, edge, is_end, out);
    if (edge.kind != FRAME_CURRENT_ROW) {
        find_run_edges(rows->partitions, rows->count, is_end, out);
    } else if (frame->unit != FRAME_ROWS) {
        find_run_edges(rows->groups, rows->count, is_end, out);
    } else {
        for (uint32_t i = 0, count = rows->count, first = rows->first + is_end; i < count; i++)
            out[i] = first + i;
    }
    return true;
}

// Splits frames of one part around the excluded rows.
static void exclude(const Work *work, const BlockRows *rows, const Frames *frames) {
    FrameExclusion exclusion = work->routine->call->frame.exclusion;
    uint32_t last = frames->part_count - 1;
    for (uint32_t i = 0; i < rows->count; i++) {
        uint32_t start = frames->starts[0][i];
        uint32_t end = frames->ends[0][i];
        const uint32_t own[] = {rows->first + i, rows->first + i + 1};
        const uint32_t *hole =
            exclusion == FRAME_EXCLUDE_CURRENT_ROW ? own : run_edges(rows->groups, i);
        frames->ends[0][i] = (uint32_t)clamp(hole[0], start, end);
        frames->starts[last][i] = (uint32_t)clamp(hole[1], start, end);
        frames->ends[last][i] = end;
        if (exclusion != FRAME_EXCLUDE_TIES) continue;
        frames->starts[1][i] = (uint32_t)clamp(own[0], start, end);
        frames->ends[1][i] = (uint32_t)clamp(own[1], start, end);
    }
}

bool frames_find(const Work *work, const BlockRows *rows, Frames *out) {
    FrameExclusion exclusion = work->routine->call->frame.exclusion;
    uint32_t count = rows->count;
    *out = (Frames){.count = count, .part_count = exclusion == FRAME_EXCLUDE_TIES ? 3 : 2};
    if (exclusion == FRAME_EXCLUDE_NOTHING) out->part_count = 1;
    uint32_t *edges =
        arena_buffer(work->scratch, 2 * (size_t)out->part_count, count * sizeof *edges, work->err);
    TRY(edges);
    uint32_t *starts = edges;
    uint32_t *ends = edges + count;
    for (size_t part = 0; part < out->part_count; part++) {
        out->starts[part] = starts + 2 * part * count;
        out->ends[part] = ends + 2 * part * count;
    }
    TRY(find_edges(work, rows, false, starts) && find_edges(work, rows, true, ends));
    for (uint32_t i = 0; i < count; i++)
        ends[i] = MAX(ends[i], starts[i]);
    if (out->part_count > 1) exclude(work, rows, out);
    return true;
}

bool frames_drop_repeats(const Work *work, Frames *frames, uint32_t **out) {
    uint32_t *numbers = arena_buffer(work->scratch, frames->count, sizeof *numbers, work->err);
    TRY(*out = numbers);
    const Frames own = *frames;
    uint32_t last = numbers[0] = 0;
    for (uint32_t i = 1; i < own.count; i++)
        numbers[i] = last += !frame_repeats(&own, i, i - 1);
    for (uint32_t part = 0; last + 1 < own.count && part < own.part_count; part++) {
        for (uint32_t i = 1; i < own.count; i++) {
            own.starts[part][numbers[i]] = own.starts[part][i];
            own.ends[part][numbers[i]] = own.ends[part][i];
        }
    }
    frames->count = last + 1;
    return true;
}

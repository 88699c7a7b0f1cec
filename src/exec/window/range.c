// The edges of RANGE frames that have an offset. As in PostgreSQL, an edge only ever moves forwards
// through its partition, even where a month before a later timestamp is an earlier one.
#include <math.h>

#include "exec/window/frames.h"
#include "vector/number/numeric.h"
#include "vector/time/calendar.h"
#include "vector/time/interval.h"

#define HIGHEST ((Int128)(~(UInt128)0 >> 1))

// Keys and limits are compared as places: 128-bit integers that order as the keys do.
typedef struct Sweep {
    Column keys; // Of the rows whose edges are being found.
    const TimeZone *zone;
    bool is_end;
    int direction; // -1 if the keys descend.
    int sign;      // Of the offset, as it is added to a key.
    // The offset of the current partition.
    Int128 distance;
    Datum offset;
    // The edge so far, and the keys of some rows about it.
    uint32_t edge;
    Stretch edge_rows;
    Column edge_keys;
    Arena *edge_arena;
} Sweep;

static Int128 float_place(double value) {
    if (isnan(value)) return HIGHEST;
    int64_t bits;
    double magnitude = fabs(value);
    memcpy(&bits, &magnitude, sizeof bits);
    return value < 0 ? -bits : bits;
}

static double float_key(const Column *keys, uint32_t row) {
    const void *key = column_at(keys, row);
    return keys->storage == STORAGE_F32 ? *(const float *)key : *(const double *)key;
}

static bool is_moment(Type type) {
    return type.id == TYPE_DATE || type.id == TYPE_TIMESTAMP || type.id == TYPE_TIMESTAMPTZ;
}

static inline Int128 key_place(const Column *keys, uint32_t row) {
    if (storage_is_float(keys->storage)) return float_place(float_key(keys, row));
    if (keys->storage == STORAGE_INTERVAL)
        return interval_span(*(const Interval *)column_at(keys, row));
    Int128 key = column_integer(keys, row);
    if (!is_moment(keys->type)) return key;
    bool is_date = keys->type.id == TYPE_DATE;
    if (is_date ? !date_is_finite((int32_t)key) : !timestamp_is_finite((int64_t)key))
        return key < 0 ? -HIGHEST : HIGHEST;
    return is_date ? key * MICROSECONDS_PER_DAY : key;
}

static Int128 float_limit(const Sweep *sweep, uint32_t row) {
    double key = float_key(&sweep->keys, row);
    double limit = key + sweep->sign * sweep->offset.f64;
    // Every number is within an infinite distance of infinity.
    if (isnan(limit) && !isnan(key))
        limit = (sweep->is_end ? INFINITY : -INFINITY) * (double)sweep->direction;
    return float_place(limit);
}

// Months and a zone's days vary in length. Beyond the calendar they take their usual ones.
static Int128 moment_limit(const Sweep *sweep, Int128 key) {
    if (key == HIGHEST || key == -HIGHEST) return key;
    Interval offset = sweep->offset.interval;
    bool varies = offset.months != 0 || (sweep->zone && offset.days != 0);
    int64_t moved;
    Error ignored;
    if (varies && timestamp_in_range(key) &&
        timestamp_add_interval((int64_t)key, offset, sweep->sign, sweep->zone, &moved, &ignored))
        return moved;
    return key + sweep->sign * sweep->distance;
}

static inline Int128 limit_place(const Sweep *sweep, uint32_t row) {
    if (storage_is_float(sweep->keys.storage)) return float_limit(sweep, row);
    Int128 key = key_place(&sweep->keys, row);
    if (is_moment(sweep->keys.type)) return moment_limit(sweep, key);
    Int128 limit;
    if (__builtin_add_overflow(key, sweep->sign > 0 ? sweep->distance : -sweep->distance, &limit))
        return sweep->sign * HIGHEST;
    return limit;
}

static void read_offset(Sweep *sweep, const Column *offsets, uint32_t row) {
    memcpy(&sweep->offset, column_at(offsets, row), storage_width(offsets->storage));
    if (offsets->storage == STORAGE_INTERVAL) {
        Interval offset = sweep->offset.interval;
        sweep->distance =
            sweep->keys.type.id == TYPE_TIME ? offset.microseconds : interval_span(offset);
    } else if (storage_is_integer(offsets->storage)) {
        // An offset that is finer than the keys rounds so as to narrow the frame.
        bool widens = (sweep->sign == sweep->direction) == sweep->is_end;
        int digits = sweep->keys.type.scale - offsets->type.scale;
        if (!numeric_shift(column_integer(offsets, row), digits,
                           widens ? ROUNDING_FLOOR : ROUNDING_CEILING, &sweep->distance))
            sweep->distance = HIGHEST;
    }
}

static inline bool is_before_edge(const Sweep *sweep, Int128 key, Int128 limit) {
    if (key == limit) return sweep->is_end;
    return (key < limit) == (sweep->direction > 0);
}

static bool read_edge_keys(const Work *work, Sweep *sweep) {
    const Block *block = work->block;
    Stretch rows = {sweep->edge, MIN(STRETCH_ROWS, block->row_count - sweep->edge)};
    sweep->edge_rows = rows;
    arena_reset(sweep->edge_arena);
    return op_check_cancelled(work->op, work->err) &&
           column_read(&block->columns[work->routine->range_key], rows.first, rows.count,
                       sweep->edge_arena, &sweep->edge_keys, work->err);
}

// Moves the edge on for a row with a key. The NULL keys lie together at one end of the partition.
static inline bool move_edge(const Work *work, Sweep *sweep, uint32_t row, Int128 limit,
                             uint32_t partition_end) {
    for (; sweep->edge < partition_end; sweep->edge++) {
        if (UNLIKELY(sweep->edge - sweep->edge_rows.first >= sweep->edge_rows.count))
            TRY(read_edge_keys(work, sweep));
        uint32_t at = sweep->edge - sweep->edge_rows.first;
        bool is_before = column_is_null(&sweep->edge_keys, at)
                             ? sweep->edge < row
                             : is_before_edge(sweep, key_place(&sweep->edge_keys, at), limit);
        if (!is_before) break;
    }
    return true;
}

// A row with a NULL key reaches only its peers.
static bool sweep_rows(const Work *work, Sweep *sweep, Stretch stretch, uint32_t *edges) {
    const Routine *routine = work->routine;
    const ColumnTape *columns = work->block->columns;
    const ColumnTape *offset_column =
        &columns[sweep->is_end ? routine->end_offset : routine->start_offset];
    BlockRows rows;
    Column offsets;
    TRY(work_rows(work, stretch, &rows));
    TRY(work_read_column(work, &columns[routine->range_key], stretch, &sweep->keys));
    TRY(work_pick_by_partition(work, offset_column, &rows, &offsets));
    for (uint32_t i = 0, row = rows.first; i < rows.count; i++, row++) {
        const uint32_t *partition = run_edges(rows.partitions, i);
        if (row == partition[0]) {
            sweep->edge = row;
            if (row == 0 || !offset_column->constant)
                read_offset(sweep, &offsets, rows.partitions.numbers[i]);
        }
        if (column_is_null(&sweep->keys, i)) {
            edges[i] = run_edges(rows.groups, i)[sweep->is_end];
            continue;
        }
        TRY(move_edge(work, sweep, row, limit_place(sweep, i), partition[1]));
        edges[i] = sweep->edge;
    }
    return true;
}

bool range_find_edges(const Work *work, bool is_end, Tape *out) {
    const Routine *routine = work->routine;
    const Block *block = work->block;
    FrameEdge edge = is_end ? routine->call->frame.end : routine->call->frame.start;
    Sweep sweep = {.is_end = is_end, .direction = routine->descending ? -1 : 1};
    sweep.sign = edge.kind == FRAME_PRECEDING ? -sweep.direction : sweep.direction;
    if (block->columns[routine->range_key].type.id == TYPE_TIMESTAMPTZ)
        sweep.zone = session_zone(work->op->shared->plan->session);
    TRY(sweep.edge_arena = arena_child(work->index->arena, NULL, work->err));
    TRY(work_new_tape(work, block->row_count, sizeof(uint32_t), out));
    for (Stretch rows = {0}; stretch_next(&rows, block->row_count);) {
        TRY(work_begin_step(work));
        uint32_t *edges = work_draft(work, out, rows);
        TRY(edges && sweep_rows(work, &sweep, rows, edges) && work_write(work, out, rows, edges));
    }
    arena_release(sweep.edge_arena);
    return true;
}

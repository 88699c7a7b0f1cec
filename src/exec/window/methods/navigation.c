// The functions that take a value from another row. They count in ordinals: a row's number among
// those that IGNORE NULLS leaves, or among all.
#include "exec/window/frames.h"
#include "exec/window/row_counts.h"
#include "expr/evaluator/evaluator.h"

// Both are absent if every row counts.
typedef struct Ordinals {
    Tape before; // For each row and for the end, how many earlier ones count.
    Tape rows;   // For each ordinal, and one more.
} Ordinals;

static const ColumnTape *value_column(const Work *work) {
    return &work->block->columns[work->routine->value.columns.items[0]];
}

static bool has_value(const Work *work, Stretch rows, bool *out) {
    Column values;
    TRY(work_read_nulls(work, value_column(work), rows, &values));
    for (uint32_t i = 0; i < rows.count; i++)
        out[i] = !column_is_null(&values, i);
    return true;
}

static bool number_rows(const Work *work) {
    Ordinals *ordinals = arena_alloc(work->index->arena, sizeof *ordinals, work->err);
    TRY(work->index->data = ordinals);
    if (!work->routine->call->ignore_nulls || !column_tape_may_be_null(value_column(work)))
        return true;
    uint32_t row_count = work->block->row_count;
    TRY(row_counts_build(work, has_value, &ordinals->before));
    TRY(work_new_tape(work, row_count + 1, sizeof(uint32_t), &ordinals->rows));
    for (Stretch rows = {0}; stretch_next(&rows, row_count);) {
        TRY(work_begin_step(work));
        const uint32_t *before =
            work_read(work, &ordinals->before, (Stretch){rows.first, rows.count + 1});
        TRY(before);
        Stretch places = {before[0], before[rows.count] - before[0] + 1};
        uint32_t *numbers = work_draft(work, &ordinals->rows, places);
        TRY(numbers);
        for (uint32_t i = 0; i <= rows.count; i++)
            numbers[before[i] - places.first] = rows.first + i;
        TRY(work_write(work, &ordinals->rows, places, numbers));
    }
    return true;
}

// Which row each result comes from. Those that have none are listed, rising.
typedef struct Picks {
    uint32_t *rows, *missing;
    uint32_t missing_count;
} Picks;

static bool picks_init(const Work *work, uint32_t count, Picks *picks) {
    *picks = (Picks){.rows = arena_buffer(work->scratch, count, 2 * sizeof(uint32_t), work->err)};
    TRY(picks->rows);
    picks->missing = picks->rows + count;
    return true;
}

// For picks that hold ordinals so far.
static bool turn_into_rows(const Work *work, const Ordinals *ordinals, uint32_t count,
                           Picks *picks) {
    if (tape_exists(&ordinals->rows))
        TRY(picks->rows = work_gather(work, &ordinals->rows, picks->rows, count));
    return true;
}

// A flat vector of the argument at these rows, which the caller may change.
static bool read_lazy(const Work *work, const LazyArgument *argument, const uint32_t *rows,
                      uint32_t count, Vector *out) {
    Arena *scratch = work->scratch;
    Batch inputs;
    TRY(batch_alloc(argument->columns.count, count, scratch, &inputs, work->err));
    for (uint32_t i = 0; i < inputs.column_count; i++)
        TRY(column_gather(&work->block->columns[argument->columns.items[i]], rows, count, scratch,
                          &inputs.columns[i], work->err));
    if (!argument->expr) {
        *out = inputs.columns[0];
        return true;
    }
    Evaluator *evaluator;
    Vector results;
    return evaluator_new(&argument->expr, 1, argument->inputs, scratch, &evaluator, work->err) &&
           evaluator_run(evaluator, &inputs, scratch, &results, work->err) &&
           vector_flatten(&results, count, scratch, &results, work->err) &&
           vector_copy(&results, count, scratch, out, work->err);
}

// Leaves the results NULL that have no row.
static bool take_values(const Work *work, const Picks *picks, uint32_t count, Vector *out) {
    if (picks->missing_count == count) {
        TRY(work_new_result(work, count, out));
        memset(out->values, 0, count * type_width(out->type));
    } else {
        // Those without a row borrow another's, so that no unwanted row is computed.
        uint32_t found = 0;
        while (found < picks->missing_count && picks->missing[found] == found)
            found++;
        for (uint32_t i = 0; i < picks->missing_count; i++)
            picks->rows[picks->missing[i]] = picks->rows[found];
        TRY(read_lazy(work, &work->routine->value, picks->rows, count, out));
    }
    if (picks->missing_count == 0) return true;
    if (!out->validity) TRY(vector_add_validity(out, work->scratch, work->err));
    for (uint32_t i = 0; i < picks->missing_count; i++)
        bitmap_clear(out->validity, picks->missing[i]);
    return true;
}

// A NULL offset gives NULL, and not the fallback. Uses up `picks`.
static bool take_fallbacks(const Work *work, const Picks *picks, const Column *offsets,
                           uint32_t first, Vector *out) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < picks->missing_count; i++) {
        picks->rows[count] = first + picks->missing[i];
        count += !column_is_null(offsets, picks->missing[i]);
    }
    if (count == 0) return true;
    Vector fallbacks;
    TRY(read_lazy(work, &work->routine->fallback, picks->rows, count, &fallbacks));
    size_t width = type_width(out->type);
    for (uint32_t i = 0; i < count; i++) {
        if (!validity_get(fallbacks.validity, i)) continue;
        uint32_t at = picks->rows[i] - first;
        memcpy((char *)out->values + at * width, (char *)fallbacks.values + i * width, width);
        bitmap_set(out->validity, at);
    }
    return true;
}

// lag and lead.
static bool shift(const Work *work, const BlockRows *rows, Vector *out) {
    const Ordinals *ordinals = work->index->data;
    uint32_t count = rows->count;
    uint32_t first = rows->first;
    Column read;
    Picks picks;
    TRY(work_read_column(work, work_arg(work, 0), (Stretch){first, count}, &read));
    TRY(picks_init(work, count, &picks));
    const Column offsets = read;
    RowRuns partitions = rows->partitions;
    const uint32_t *before = NULL;
    if (tape_exists(&ordinals->before)) {
        TRY(before = work_read(work, &ordinals->before, (Stretch){first, count + 1}));
        TRY(partitions.starts = work_gather(work, &ordinals->before, partitions.starts,
                                            rows_partition_count(rows) + 1));
    }
    int64_t direction = work->routine->call->function.kind == WINDOW_LAG ? -1 : 1;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t *partition = run_edges(partitions, i);
        int64_t distance = direction * MIN(MAX(column_bigint(&offsets, i), -INT32_MAX), INT32_MAX);
        // Forwards, it counts from the last ordinal up to this row, which may be left out.
        int64_t own = !before ? first + i : distance > 0 ? (int64_t)before[i + 1] - 1 : before[i];
        int64_t ordinal = own + distance;
        bool is_inside = (ordinal >= partition[0]) && (ordinal < partition[1]);
        picks.rows[i] = is_inside ? (uint32_t)ordinal : partition[0];
        picks.missing[picks.missing_count] = i;
        picks.missing_count += (!is_inside && distance != 0) || column_is_null(&offsets, i);
    }
    TRY(turn_into_rows(work, ordinals, count, &picks));
    for (uint32_t i = 0; before && i < count; i++)
        if (column_bigint(&offsets, i) == 0) picks.rows[i] = first + i;
    return take_values(work, &picks, count, out) &&
           take_fallbacks(work, &picks, &offsets, first, out);
}

// Finds the ordinal of a frame that has `skipped` before it.
static bool find_in_frame(const Frames *frames, uint32_t frame, int64_t skipped, uint32_t *out) {
    *out = frames->starts[0][frame];
    for (uint32_t part = 0; skipped >= 0 && part < frames->part_count; part++) {
        int64_t start = frames->starts[part][frame];
        int64_t count = frames->ends[part][frame] - start;
        if (skipped < count) {
            *out = (uint32_t)(start + skipped);
            return true;
        }
        skipped -= count;
    }
    return false;
}

// first_value, last_value and nth_value.
static bool nth_value(const Work *work, const BlockRows *rows, Vector *out) {
    const Ordinals *ordinals = work->index->data;
    WindowKind kind = work->routine->call->function.kind;
    Frames frames;
    Picks picks;
    Column numbers = {0};
    TRY(frames_find(work, rows, &frames) && picks_init(work, rows->count, &picks));
    TRY(row_counts_narrow_frames(work, &ordinals->before, &frames));
    if (kind == WINDOW_NTH_VALUE)
        TRY(work_read_column(work, work_arg(work, 0), (Stretch){rows->first, rows->count},
                             &numbers));
    for (uint32_t i = 0; i < rows->count; i++) {
        int64_t number =
            kind == WINDOW_LAST_VALUE ? frame_width(&frames, i) : kind == WINDOW_FIRST_VALUE;
        if (kind == WINDOW_NTH_VALUE && !column_is_null(&numbers, i)) {
            number = column_bigint(&numbers, i);
            if (number <= 0)
                return FAIL(work->err, SQLSTATE_INVALID_ARGUMENT_FOR_NTH_VALUE,
                            "argument of nth_value must be greater than zero");
        }
        if (!find_in_frame(&frames, i, number - 1, &picks.rows[i]))
            picks.missing[picks.missing_count++] = i;
    }
    return turn_into_rows(work, ordinals, rows->count, &picks) &&
           take_values(work, &picks, rows->count, out);
}

const Method shift_method = {.name = "offsets", .build_index = number_rows, .for_rows = shift};
const Method nth_value_method = {
    .name = "offsets", .build_index = number_rows, .for_rows = nth_value};

// The functions that take a value from another row. They count in ordinals: a row's number among
// those that IGNORE NULLS leaves, or among all.
#include "exec/window/frames.h"
#include "expr/evaluator.h"

// Both are absent if every row counts.
typedef struct Ordinals {
    uint32_t *before; // For each row and for the end, how many earlier ones count.
    uint32_t *rows;   // For each ordinal.
} Ordinals;

static inline int64_t ordinal_at(Ordinals ordinals, uint32_t row) {
    return ordinals.before ? ordinals.before[row] : row;
}

static inline uint32_t row_at(Ordinals ordinals, int64_t ordinal) {
    return ordinals.rows ? ordinals.rows[ordinal] : (uint32_t)ordinal;
}

static bool number_rows(const Work *work) {
    Arena *arena = work->index->arena;
    Ordinals *ordinals = arena_alloc(arena, sizeof *ordinals, work->err);
    TRY(work->index->data = ordinals);
    if (!work->routine->call->ignore_nulls) return true;
    const Column *values = &work->block->columns[work->routine->value.columns.items[0]];
    if (!values->is_null) return true;
    uint32_t row_count = work->block->row_count;
    TRY(ordinals->before = arena_buffer(arena, row_count + 1, sizeof(uint32_t), work->err));
    TRY(ordinals->rows = arena_buffer(arena, row_count, sizeof(uint32_t), work->err));
    uint32_t count = 0;
    for (uint32_t row = 0; row < row_count; row++) {
        ordinals->before[row] = count;
        ordinals->rows[count] = row;
        count += !column_is_null(values, row);
    }
    ordinals->before[row_count] = count;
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
static bool take_fallbacks(const Work *work, const Picks *picks, uint32_t first, Vector *out) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < picks->missing_count; i++) {
        picks->rows[count] = first + picks->missing[i];
        count += !column_is_null(work_arg(work, 0), picks->rows[count]);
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
    const Ordinals ordinals = *(const Ordinals *)work->index->data;
    const Column offsets = *work_arg(work, 0);
    const uint32_t *partition_starts = work->block->partitions.starts;
    int64_t direction = work->routine->call->function.kind == WINDOW_LAG ? -1 : 1;
    Picks picks;
    TRY(picks_init(work, rows->count, &picks));
    for (uint32_t i = 0, count = rows->count, row = rows->first; i < count; i++, row++) {
        const uint32_t *partition = &partition_starts[rows->partitions[i]];
        int64_t offset = column_bigint(&offsets, row);
        int64_t distance = direction * MIN(MAX(offset, -INT32_MAX), INT32_MAX);
        int64_t ordinal = distance > 0 ? ordinal_at(ordinals, row + 1) + distance - 1
                                       : ordinal_at(ordinals, row) + distance;
        bool is_inside = (ordinal >= ordinal_at(ordinals, partition[0])) &&
                         (ordinal < ordinal_at(ordinals, partition[1]));
        picks.rows[i] = is_inside && distance != 0 ? row_at(ordinals, ordinal) : row;
        picks.missing[picks.missing_count] = i;
        picks.missing_count += (!is_inside && distance != 0) || column_is_null(&offsets, row);
    }
    return take_values(work, &picks, rows->count, out) &&
           take_fallbacks(work, &picks, rows->first, out);
}

// Finds the row of a frame that has `skipped` before it.
static bool find_in_frame(Ordinals ordinals, const Frames *frames, uint32_t frame, int64_t skipped,
                          uint32_t *row) {
    for (uint32_t part = 0; skipped >= 0 && part < frames->part_count; part++) {
        int64_t start = ordinal_at(ordinals, frames->starts[part][frame]);
        int64_t count = ordinal_at(ordinals, frames->ends[part][frame]) - start;
        if (skipped < count) {
            *row = row_at(ordinals, start + skipped);
            return true;
        }
        skipped -= count;
    }
    return false;
}

// first_value, last_value and nth_value.
static bool nth_value(const Work *work, const BlockRows *rows, Vector *out) {
    const Ordinals ordinals = *(const Ordinals *)work->index->data;
    WindowKind kind = work->routine->call->function.kind;
    Frames frames;
    Picks picks;
    TRY(frames_find(work, rows, &frames) && picks_init(work, rows->count, &picks));
    for (uint32_t i = 0, row = rows->first; i < rows->count; i++, row++) {
        int64_t number = kind == WINDOW_LAST_VALUE ? frame_count(&frames, i, ordinals.before)
                                                   : kind == WINDOW_FIRST_VALUE;
        if (kind == WINDOW_NTH_VALUE && !column_is_null(work_arg(work, 0), row)) {
            number = column_bigint(work_arg(work, 0), row);
            if (number <= 0)
                return FAIL(work->err, SQLSTATE_INVALID_ARGUMENT_FOR_NTH_VALUE,
                            "argument of nth_value must be greater than zero");
        }
        if (!find_in_frame(ordinals, &frames, i, number - 1, &picks.rows[i]))
            picks.missing[picks.missing_count++] = i;
    }
    return take_values(work, &picks, rows->count, out);
}

const Method shift_method = {.name = "offsets", .build_index = number_rows, .for_rows = shift};
const Method nth_value_method = {
    .name = "offsets", .build_index = number_rows, .for_rows = nth_value};

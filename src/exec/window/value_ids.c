#include "exec/window/value_ids.h"

#include "exec/window/labels.h"
#include "exec/window/value_sort.h"

static bool new_numbers(const Work *work, size_t count, Arena *arena, Tape *out) {
    return tape_init(out, work->block->store, count, sizeof(uint32_t), arena, work->err);
}

// ---- Ids

static bool list_ids(const Work *work, ValueSort *sort, Stretch places, ValueIds *values,
                     const Tape *sorted_ids) {
    uint32_t rows[STRETCH_ROWS];
    uint32_t ids[STRETCH_ROWS];
    uint32_t starts[STRETCH_ROWS];
    bool is_new[STRETCH_ROWS];
    TRY(work_begin_step(work) && value_sort_read(sort, places, rows, is_new, work->err));
    Stretch added = {.first = values->count};
    for (uint32_t i = 0; i < places.count; i++) {
        starts[added.count] = places.first + i;
        added.count += is_new[i];
        ids[i] = added.first + added.count - 1;
    }
    values->count += added.count;
    return work_write(work, &values->rows, places, rows) &&
           work_write(work, sorted_ids, places, ids) &&
           work_write(work, &values->starts, added, starts);
}

bool value_ids_init(ValueIds *values, const Work *work, bool skips_nulls) {
    Arena *arena = work->index->arena;
    Arena *temporary = arena_child(arena, NULL, work->err);
    Arena *sort_arena = temporary ? arena_child(temporary, NULL, work->err) : NULL;
    ValueSort *sort;
    uint32_t count;
    TRY(sort_arena && value_sort_new(work, skips_nulls, sort_arena, &sort, &count));
    *values = (ValueIds){0};
    Tape sorted_ids;
    TRY(new_numbers(work, count, arena, &values->rows));
    TRY(new_numbers(work, count + 1, arena, &values->starts));
    TRY(new_numbers(work, count, temporary, &sorted_ids));
    for (Stretch places = {0}; stretch_next(&places, count);)
        TRY(list_ids(work, sort, places, values, &sorted_ids));
    TRY(tape_write(&values->starts, values->count, 1, &count, work->err));
    arena_release(sort_arena);

    Labels labels = {.rows = values->rows, .numbers = sorted_ids, .fallback = values->count};
    TRY(new_numbers(work, work->block->row_count, arena, &values->ids));
    TRY(labels_store_by_row(work, &labels, temporary, &values->ids));
    arena_release(temporary);
    return true;
}

// ---- Repeats

// Labels each row with the end of the last one before it that has the same values, or with 0.
static bool label_with_previous(const Work *work, Arena *arena, Labels *labels) {
    Arena *sort_arena = arena_child(arena, NULL, work->err);
    ValueSort *sort;
    uint32_t count;
    TRY(sort_arena && value_sort_new(work, false, sort_arena, &sort, &count));
    TRY(new_numbers(work, count, arena, &labels->rows));
    TRY(new_numbers(work, count, arena, &labels->numbers));
    uint32_t previous_end = 0;
    for (Stretch places = {0}; stretch_next(&places, count);) {
        uint32_t rows[STRETCH_ROWS];
        uint32_t ends[STRETCH_ROWS];
        bool is_new[STRETCH_ROWS];
        TRY(work_begin_step(work) && value_sort_read(sort, places, rows, is_new, work->err));
        for (uint32_t i = 0; i < places.count; i++) {
            ends[i] = is_new[i] ? 0 : previous_end;
            previous_end = rows[i] + 1;
        }
        TRY(work_write(work, &labels->rows, places, rows));
        TRY(work_write(work, &labels->numbers, places, ends));
    }
    arena_release(sort_arena);
    return true;
}

bool value_ids_find_repeats(const Work *work, Tape *is_repeat) {
    uint32_t row_count = work->block->row_count;
    Arena *temporary = arena_child(work->index->arena, NULL, work->err);
    Labels labels = {0};
    Tape previous_ends;
    TRY(temporary && label_with_previous(work, temporary, &labels));
    TRY(new_numbers(work, row_count, temporary, &previous_ends));
    TRY(labels_store_by_row(work, &labels, temporary, &previous_ends));
    TRY(work_new_tape(work, row_count, sizeof(bool), is_repeat));
    for (Stretch stretch = {0}; stretch_next(&stretch, row_count);) {
        BlockRows rows;
        TRY(work_begin_step(work) && work_rows(work, stretch, &rows));
        const uint32_t *ends = work_read(work, &previous_ends, stretch);
        TRY(ends);
        bool repeats[STRETCH_ROWS];
        for (uint32_t i = 0; i < rows.count; i++)
            repeats[i] = ends[i] > run_edges(rows.partitions, i)[0];
        TRY(work_write(work, is_repeat, stretch, repeats));
    }
    arena_release(temporary);
    return true;
}

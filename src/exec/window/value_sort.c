#include "exec/window/value_sort.h"

#include "exec/rows/sorted_runs.h"

// Its rows are as a sort has them: the row's number, and then its arguments.
struct ValueSort {
    RowLayout layout;
    Order order;
    RowForm form;
    Account account; // Of `held`.
    Arena *held;     // The rows of `entries`, with their text.
    SortEntry *entries;
    uint32_t count, capacity;
    SortedRuns *runs;
    RunReader *readers[2]; // If there are runs. The second stays a row behind the first.
};

static bool lay_out(ValueSort *sort, const Work *work, Arena *arena) {
    Error *err = work->err;
    uint32_t arg_count = work->routine->args.count;
    RowColumn *columns = arena_array(arena, arg_count, sizeof *columns, err);
    TRY(columns);
    for (uint32_t i = 0; i < arg_count; i++) {
        const ColumnTape *arg = work_arg(work, i);
        columns[i] = (RowColumn){.type = arg->type, .bounds = bounds_of_type(arg->type)};
        columns[i].bounds.may_be_null = column_tape_may_be_null(arg);
    }
    TRY(row_layout_init(&sort->layout, ROW_ORDER, columns, arg_count, arena, err));
    sort->form.words = SORT_KEY_OFFSET + row_words(&sort->layout);
    return row_form_add_strings(&sort->form, SORT_KEY_OFFSET, row_shape(&sort->layout), arena,
                                err) &&
           order_init(&sort->order, &sort->layout, arena, err);
}

static bool make_room(ValueSort *sort, const Work *work, Arena *arena) {
    size_t row_bytes = 2 * sizeof(SortEntry) + sort->form.words * sizeof(uint64_t);
    size_t capacity = work->block->row_count;
    if (!tape_store_has_room(work->block->store, capacity * row_bytes))
        capacity = MIN(capacity, MAX(work_spare_bytes(work) / row_bytes, STRETCH_ROWS));
    sort->capacity = (uint32_t)capacity;
    account_init(&sort->account, arena->account->pool, arena->account);
    TRY(sort->held = arena_child(arena, &sort->account, work->err));
    sort->entries = arena_buffer(arena, capacity, 2 * sizeof(SortEntry), work->err);
    return sort->entries != NULL;
}

static bool select_rows(const Work *work, bool skips_nulls, Stretch rows, uint32_t *selection,
                        uint32_t *count) {
    bool is_filtered = work->routine->filter != NO_COLUMN;
    Column filter = {0};
    Column values = {0};
    if (is_filtered)
        TRY(work_read_column(work, &work->block->columns[work->routine->filter], rows, &filter));
    if (skips_nulls) TRY(work_read_nulls(work, work_arg(work, 0), rows, &values));
    *count = 0;
    for (uint32_t i = 0; i < rows.count; i++) {
        selection[*count] = rows.first + i;
        *count += (!is_filtered || column_is_true(&filter, i)) && !column_is_null(&values, i);
    }
    return true;
}

static bool add_rows(ValueSort *sort, const Work *work, const uint32_t *rows, uint32_t count) {
    Error *err = work->err;
    Batch args;
    TRY(batch_alloc(work->routine->args.count, count, work->scratch, &args, err));
    for (uint32_t i = 0; i < args.column_count; i++)
        TRY(column_gather(work_arg(work, i), rows, count, work->scratch, &args.columns[i], err));
    PackedColumns packed;
    TRY(rows_pack(&sort->layout, args.columns, count, work->scratch, &packed, err));
    size_t stride = sort->form.words;
    uint64_t *words = arena_buffer(sort->held, count, stride * sizeof *words, err);
    TRY(words);
    rows_interleave(&sort->layout, packed, words + SORT_KEY_OFFSET, stride);
    for (uint32_t i = 0; i < count; i++) {
        words[i * stride] = rows[i];
        sort->entries[sort->count++].row = words + i * stride;
    }
    return rows_keep_text(row_shape(&sort->layout), words + SORT_KEY_OFFSET, stride, count,
                          sort->held, err);
}

static void sort_entries(const ValueSort *sort) {
    order_sort(&sort->order, sort->entries, sort->entries + sort->count, sort->count);
}

static bool write_run(ValueSort *sort, const Work *work, Arena *arena) {
    if (!sort->runs) {
        TRY(sorted_runs_new(&sort->form, false, MAX_RUNS_MERGED, arena, &sort->runs, work->err));
        sorted_runs_set_order(sort->runs, &sort->order);
    }
    sort_entries(sort);
    TRY(sorted_runs_add(sort->runs, sort->entries, sort->count, work->op, work->err));
    sort->count = 0;
    arena_release(sort->held);
    return true;
}

static bool merge_runs(ValueSort *sort, const Work *work, Arena *arena) {
    const SortedRun *all;
    TRY(write_run(sort, work, arena));
    TRY(sorted_runs_merge(sort->runs, (RunList){0}, work->op, &all, work->err));
    for (size_t i = 0; i < COUNT_OF(sort->readers); i++) {
        TRY(run_reader_new(arena, &sort->readers[i], work->err));
        run_reader_open(sort->readers[i], all);
    }
    return true;
}

static bool is_full(const ValueSort *sort, const Work *work, uint32_t more_rows) {
    return sort->count + more_rows > sort->capacity ||
           (!tape_store_has_room(work->block->store, 0) &&
            sort->account.used_bytes > work_spare_bytes(work));
}

bool value_sort_new(const Work *work, bool skips_nulls, Arena *arena, ValueSort **out,
                    uint32_t *count) {
    ValueSort *sort = arena_alloc(arena, sizeof *sort, work->err);
    TRY((*out = sort) && lay_out(sort, work, arena) && make_room(sort, work, arena));
    *count = 0;
    for (Stretch rows = {0}; stretch_next(&rows, work->block->row_count);) {
        uint32_t selection[STRETCH_ROWS];
        uint32_t selected;
        TRY(work_begin_step(work) && select_rows(work, skips_nulls, rows, selection, &selected));
        if (selected == 0) continue;
        if (is_full(sort, work, selected)) TRY(write_run(sort, work, arena));
        TRY(add_rows(sort, work, selection, selected));
        *count += selected;
    }
    if (sort->runs) return merge_runs(sort, work, arena);
    sort_entries(sort);
    return true;
}

static inline bool row_at(const ValueSort *sort, RunReader *reader, uint32_t place,
                          const uint64_t **out, Error *err) {
    if (reader) return run_reader_get(reader, place, out, err);
    *out = sort->entries[place].row;
    return true;
}

bool value_sort_read(ValueSort *sort, Stretch places, uint32_t *rows, bool *is_new, Error *err) {
    for (uint32_t i = 0, place = places.first; i < places.count; i++, place++) {
        const uint64_t *row;
        const uint64_t *previous = NULL;
        TRY(row_at(sort, sort->readers[0], place, &row, err));
        if (place > 0) TRY(row_at(sort, sort->readers[1], place - 1, &previous, err));
        rows[i] = (uint32_t)row[0];
        is_new[i] = !previous || order_change(&sort->order, previous, row);
    }
    return true;
}

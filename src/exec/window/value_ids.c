#include "exec/window/value_ids.h"

// Rows as a sort has them: the row's number, and then its arguments.
typedef struct ValueRows {
    RowLayout layout;
    Order order;
    size_t stride;
    SortEntry *entries;
    uint32_t count;
} ValueRows;

static bool lay_out(const Work *work, Arena *arena, ValueRows *values) {
    uint32_t arg_count = work->routine->args.count;
    RowColumn *columns = arena_array(arena, arg_count, sizeof *columns, work->err);
    TRY(columns);
    for (uint32_t i = 0; i < arg_count; i++) {
        const Column *arg = work_arg(work, i);
        columns[i] = (RowColumn){.type = arg->type, .bounds = bounds_of_type(arg->type)};
        columns[i].bounds.may_be_null = arg->is_null != NULL;
    }
    TRY(row_layout_init(&values->layout, ROW_ORDER, columns, arg_count, arena, work->err));
    values->stride = SORT_KEY_OFFSET + row_words(&values->layout);
    return order_init(&values->order, &values->layout, arena, work->err);
}

static bool add_rows(const Work *work, const uint32_t *rows, uint32_t count, Arena *arena,
                     ValueRows *values) {
    Error *err = work->err;
    Batch args;
    TRY(batch_alloc(work->routine->args.count, count, work->scratch, &args, err));
    for (uint32_t i = 0; i < args.column_count; i++)
        TRY(column_gather(work_arg(work, i), rows, count, work->scratch, &args.columns[i], err));
    PackedColumns packed;
    TRY(rows_pack(&values->layout, args.columns, count, work->scratch, &packed, err));
    uint64_t *words = arena_buffer(arena, count, values->stride * sizeof *words, err);
    TRY(words);
    rows_interleave(&values->layout, packed, words + SORT_KEY_OFFSET, values->stride);
    for (uint32_t i = 0; i < count; i++) {
        words[i * values->stride] = rows[i];
        values->entries[values->count++].row = words + i * values->stride;
    }
    return rows_keep_text(row_shape(&values->layout), words + SORT_KEY_OFFSET, values->stride,
                          count, arena, err);
}

static bool sort_values(const Work *work, bool skips_nulls, Arena *arena, ValueRows *values) {
    const Block *block = work->block;
    uint32_t filter = work->routine->filter;
    TRY(lay_out(work, arena, values));
    TRY(values->entries = arena_buffer(arena, block->row_count, 2 * sizeof(SortEntry), work->err));
    uint32_t rows[BATCH_MAX_ROWS];
    for (uint32_t row = 0; row < block->row_count;) {
        TRY(op_check_cancelled(work->op, work->err));
        arena_reset(work->scratch);
        uint32_t count = 0;
        for (; row < block->row_count && count < BATCH_MAX_ROWS; row++) {
            rows[count] = row;
            count += (filter == NO_COLUMN || column_is_true(&block->columns[filter], row)) &&
                     !(skips_nulls && column_is_null(work_arg(work, 0), row));
        }
        if (count > 0) TRY(add_rows(work, rows, count, arena, values));
    }
    order_sort(&values->order, values->entries, values->entries + values->count, values->count);
    return op_check_cancelled(work->op, work->err);
}

bool value_ids_new(const Work *work, bool skips_nulls, Arena *arena, ValueIds **out) {
    uint32_t row_count = work->block->row_count;
    ValueIds *ids = arena_alloc(arena, sizeof *ids, work->err);
    TRY(*out = ids);
    Arena *sort_arena = arena_child(arena, NULL, work->err);
    ValueRows values = {0};
    TRY(sort_arena && sort_values(work, skips_nulls, sort_arena, &values));
    TRY(ids->ids = arena_buffer(arena, row_count, sizeof(uint32_t), work->err));
    TRY(ids->rows = arena_buffer(arena, values.count, sizeof(uint32_t), work->err));
    TRY(ids->starts = arena_buffer(arena, values.count + 1, sizeof(uint32_t), work->err));
    memset(ids->ids, 0xFF, row_count * sizeof(uint32_t));
    for (uint32_t i = 0; i < values.count; i++) {
        const uint64_t *row = values.entries[i].row;
        if (i == 0 || order_change(&values.order, values.entries[i - 1].row, row))
            ids->starts[ids->count++] = i;
        ids->rows[i] = (uint32_t)row[0];
        ids->ids[row[0]] = ids->count - 1;
    }
    ids->starts[ids->count] = values.count;
    for (uint32_t row = 0; row < row_count; row++)
        ids->ids[row] = MIN(ids->ids[row], ids->count);
    arena_release(sort_arena);
    return true;
}

bool value_ids_find_repeats(const Work *work, const bool **out) {
    const Block *block = work->block;
    bool *is_repeat = arena_buffer(work->index->arena, block->row_count, sizeof(bool), work->err);
    TRY(*out = is_repeat);
    Arena *arena = arena_child(work->index->arena, NULL, work->err);
    ValueIds *ids;
    TRY(arena && value_ids_new(work, false, arena, &ids));
    // Partitions are numbered from 1 here, so that 0 means none.
    uint32_t *last_partitions = arena_array(arena, ids->count + 1, sizeof(uint32_t), work->err);
    TRY(last_partitions);
    for (uint32_t row = 0, partition = 0; row < block->row_count; row++) {
        partition += (block->changes[row] & NEW_PARTITION) != 0;
        is_repeat[row] = last_partitions[ids->ids[row]] == partition;
        last_partitions[ids->ids[row]] = partition;
    }
    arena_release(arena);
    return true;
}

#include "exec/window/block.h"

bool block_new(uint64_t row_count, ExprList arguments, uint32_t call_count, TapeStore *store,
               Arena *arena, Block **out, Error *err) {
    if (row_count > INT32_MAX)
        return FAIL(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED,
                    "too many rows for one partition of a window");
    Block *block = arena_alloc(arena, sizeof *block, err);
    TRY(*out = block);
    *block = (Block){.arena = arena,
                     .store = store,
                     .row_count = (uint32_t)row_count,
                     .column_count = arguments.count};
    TRY(tape_init(&block->changes, store, row_count, 1, arena, err));
    TRY(block->indexes = arena_array(arena, call_count, sizeof(CallIndex), err));
    TRY(block->columns = arena_array(arena, arguments.count, sizeof(ColumnTape), err));
    const ColumnInfo *infos = store->shared->plan->columns.items;
    for (uint32_t i = 0; i < arguments.count; i++) {
        const Expr *expr = arguments.items[i];
        if (expr->kind == EXPR_CONSTANT)
            block->columns[i] = column_tape_of_constant(&expr->value);
        else
            TRY(column_tape_init(&block->columns[i], store, expr->type,
                                 expr_bounds(expr, infos).may_be_null, row_count, arena, err));
    }
    return true;
}

bool block_slice(const Block *block, uint32_t first, uint32_t count, Arena *scratch, Block *out,
                 Error *err) {
    *out = (Block){.arena = scratch, .row_count = count, .column_count = block->column_count};
    TRY(out->columns = arena_array(scratch, block->column_count, sizeof(ColumnTape), err));
    for (uint32_t i = 0; i < block->column_count; i++)
        out->columns[i] = column_tape_from(&block->columns[i], first);
    return true;
}

// ---- Finding the runs

static uint32_t count_changes(const uint8_t *changes, uint32_t count, uint8_t change) {
    uint32_t found = 0;
    for (uint32_t i = 0; i < count; i++)
        found += (changes[i] & change) != 0;
    return found;
}

static const uint8_t *read_changes(const Block *block, Stretch rows, const Op *op, Error *err) {
    arena_reset(op->scratch);
    if (!op_check_cancelled(op, err)) return NULL;
    return tape_read(&block->changes, rows.first, rows.count, op->scratch, err);
}

static bool mark_runs(const Block *block, uint8_t change, const Op *op, Runs *runs, Error *err) {
    size_t mark_count = divide_up(block->row_count, STRETCH_ROWS) + 1;
    TRY(runs->marks = arena_array(block->arena, mark_count, sizeof(uint32_t), err));
    for (Stretch rows = {0}; stretch_next(&rows, block->row_count);) {
        const uint8_t *changes = read_changes(block, rows, op, err);
        TRY(changes);
        runs->count += count_changes(changes, rows.count, change);
        runs->marks[rows.first / STRETCH_ROWS + 1] = runs->count;
    }
    return true;
}

static bool find_runs(const Block *block, uint8_t change, const Op *op, Runs *runs, Error *err) {
    TRY(mark_runs(block, change, op, runs, err));
    TRY(tape_init(&runs->starts, block->store, runs->count + 1, sizeof(uint32_t), block->arena,
                  err));
    for (Stretch rows = {0}; stretch_next(&rows, block->row_count);) {
        const uint32_t *marks = &runs->marks[rows.first / STRETCH_ROWS];
        uint32_t count = marks[1] - marks[0];
        if (count == 0) continue;
        const uint8_t *changes = read_changes(block, rows, op, err);
        TRY(changes);
        uint32_t *starts = tape_draft(&runs->starts, marks[0], count, op->scratch, err);
        TRY(starts);
        for (uint32_t i = 0, run = 0; run < count; i++) {
            starts[run] = rows.first + i;
            run += (changes[i] & change) != 0;
        }
        TRY(tape_write(&runs->starts, marks[0], count, starts, err));
    }
    return tape_write(&runs->starts, runs->count, 1, &block->row_count, err);
}

bool block_find_runs(Block *block, const Op *op, Error *err) {
    return find_runs(block, NEW_PARTITION, op, &block->partitions, err) &&
           find_runs(block, NEW_PEERS, op, &block->groups, err);
}

// ---- The runs of some rows

// `changes` start with the stretch in which the rows do.
static bool find_row_runs(const Runs *runs, uint8_t change, const uint8_t *changes, Stretch rows,
                          Arena *scratch, RowRuns *out, Error *err) {
    uint32_t skipped = rows.first % STRETCH_ROWS;
    out->first =
        runs->marks[rows.first / STRETCH_ROWS] + count_changes(changes, skipped + 1, change) - 1;
    uint32_t *numbers = arena_buffer(scratch, rows.count, sizeof *numbers, err);
    TRY(out->numbers = numbers);
    uint32_t number = numbers[0] = 0;
    for (uint32_t i = 1; i < rows.count; i++)
        numbers[i] = number += (changes[skipped + i] & change) != 0;
    out->starts = tape_read(&runs->starts, out->first, number + 2, scratch, err);
    return out->starts != NULL;
}

bool block_rows(const Block *block, uint32_t first, uint32_t count, Arena *scratch, BlockRows *out,
                Error *err) {
    uint32_t skipped = first % STRETCH_ROWS;
    const uint8_t *changes =
        tape_read(&block->changes, first - skipped, skipped + count, scratch, err);
    Stretch rows = {first, count};
    *out = (BlockRows){.first = first, .count = count};
    return changes &&
           find_row_runs(&block->partitions, NEW_PARTITION, changes, rows, scratch,
                         &out->partitions, err) &&
           find_row_runs(&block->groups, NEW_PEERS, changes, rows, scratch, &out->groups, err);
}

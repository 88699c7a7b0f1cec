#include "exec/window/block.h"

bool block_new(uint64_t row_count, ExprList arguments, uint32_t call_count, const ColumnInfo *infos,
               Arena *arena, Block **out, Error *err) {
    if (row_count > INT32_MAX)
        return FAIL(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED,
                    "too many rows for one partition of a window");
    Block *block = arena_alloc(arena, sizeof *block, err);
    TRY(*out = block);
    *block =
        (Block){.arena = arena, .row_count = (uint32_t)row_count, .column_count = arguments.count};
    TRY(block->changes = arena_buffer(arena, row_count, 1, err));
    TRY(block->indexes = arena_array(arena, call_count, sizeof(CallIndex), err));
    TRY(block->columns = arena_array(arena, arguments.count, sizeof(Column), err));
    for (uint32_t i = 0; i < arguments.count; i++) {
        const Expr *expr = arguments.items[i];
        if (expr->kind == EXPR_CONSTANT)
            column_init_constant(&block->columns[i], &expr->value);
        else
            TRY(column_init(&block->columns[i], expr->type, expr_bounds(expr, infos).may_be_null,
                            row_count, arena, err));
    }
    return true;
}

bool block_slice(const Block *block, uint32_t first, uint32_t count, Arena *scratch, Block *out,
                 Error *err) {
    *out = (Block){.arena = scratch, .row_count = count, .column_count = block->column_count};
    TRY(out->columns = arena_array(scratch, block->column_count, sizeof(Column), err));
    for (uint32_t i = 0; i < block->column_count; i++)
        out->columns[i] = column_from(&block->columns[i], first);
    return true;
}

static bool find_runs(const Block *block, uint8_t change, Runs *out, Error *err) {
    const uint8_t *changes = block->changes;
    uint32_t row_count = block->row_count;
    uint32_t count = 0;
    for (uint32_t row = 0; row < row_count; row++)
        count += (changes[row] & change) != 0;
    uint32_t *starts = arena_buffer(block->arena, count + 1, sizeof *starts, err);
    TRY(starts);
    for (uint32_t row = 0, run = 0; run < count; row++) {
        starts[run] = row;
        run += (changes[row] & change) != 0;
    }
    starts[count] = row_count;
    *out = (Runs){.starts = starts, .count = count};
    return true;
}

bool block_find_runs(Block *block, Error *err) {
    return find_runs(block, NEW_PARTITION, &block->partitions, err) &&
           find_runs(block, NEW_PEERS, &block->groups, err);
}

static uint32_t run_of(Runs runs, uint32_t row) {
    uint32_t low = 0;
    for (uint32_t count = runs.count; count > 1; count -= count / 2)
        if (runs.starts[low + count / 2] <= row) low += count / 2;
    return low;
}

bool block_rows(const Block *block, uint32_t first, uint32_t count, Arena *scratch, BlockRows *out,
                Error *err) {
    uint32_t *partitions = arena_buffer(scratch, count, 2 * sizeof *partitions, err);
    TRY(partitions);
    uint32_t *groups = partitions + count;
    const uint8_t *changes = block->changes + first;
    uint32_t partition = partitions[0] = run_of(block->partitions, first);
    uint32_t group = groups[0] = run_of(block->groups, first);
    for (uint32_t i = 1; i < count; i++) {
        partitions[i] = partition += (changes[i] & NEW_PARTITION) != 0;
        groups[i] = group += changes[i] & NEW_PEERS;
    }
    *out = (BlockRows){.first = first, .count = count, .partitions = partitions, .groups = groups};
    return true;
}

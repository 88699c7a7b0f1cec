// Finds the rows that a recursion has given before.
#include "exec/seen_rows.h"

#define REPEATED_ROW UINT32_MAX

struct Candidates {
    uint64_t *keys; // By partition.
    uint32_t *rows; // For each key, its row in the batch, or REPEATED_ROW.
    uint32_t starts[SEEN_PARTITIONS + 1];
};

bool seen_rows_init(SeenRows *seen, const Plan *plan, ColumnList columns, uint64_t seed,
                    Arena *arena, Error *err) {
    RowColumn *fields = arena_array(arena, columns.count, sizeof *fields, err);
    TRY(fields);
    for (uint32_t i = 0; i < columns.count; i++) {
        const ColumnInfo *info = &plan->columns.items[columns.items[i]];
        fields[i] = (RowColumn){.type = info->type, .bounds = info->bounds};
    }
    TRY(row_layout_init_keys(&seen->layout, seed, fields, columns.count, arena, err));
    for (uint32_t i = 0; i < SEEN_PARTITIONS; i++) {
        Arena *own = arena_child(arena, NULL, err);
        TRY(own && (seen->tables[i] = arena_alloc(own, sizeof(GroupTable), err)));
        TRY(group_table_init(seen->tables[i], row_shape(&seen->layout), 0, SEEN_PARTITION_BITS,
                             true, own, err));
    }
    return true;
}

static uint32_t partition_of(const uint64_t *key) {
    return (uint32_t)(key[0] >> (64 - SEEN_PARTITION_BITS));
}

bool seen_rows_prepare(const SeenRows *seen, const Batch *batch, Arena *arena, Arena *scratch,
                       Candidates **out, Error *err) {
    size_t words = row_words(&seen->layout);
    uint32_t count = batch->row_count;
    PackedColumns packed;
    uint64_t *keys = NULL;
    TRY(rows_pack(&seen->layout, batch->columns, count, scratch, &packed, err));
    TRY(rows_make_keys(&seen->layout, packed, scratch, &keys, err));

    Candidates *candidates = arena_alloc(arena, sizeof *candidates, err);
    TRY(*out = candidates);
    TRY(candidates->keys = arena_buffer(arena, count * words, sizeof(uint64_t), err));
    TRY(candidates->rows = arena_array(arena, count, sizeof(uint32_t), err));
    uint32_t *starts = candidates->starts;
    for (uint32_t row = 0; row < count; row++)
        starts[partition_of(keys + row * words)]++;
    for (uint32_t i = 1; i <= SEEN_PARTITIONS; i++)
        starts[i] += starts[i - 1];
    for (uint32_t row = count; row-- > 0;) {
        uint32_t at = --starts[partition_of(keys + row * words)];
        memcpy(candidates->keys + at * words, keys + row * words, words * sizeof *keys);
        candidates->rows[at] = row;
    }
    return rows_keep_text(row_shape(&seen->layout), candidates->keys, words, count, arena, err);
}

bool seen_rows_add(SeenRows *seen, uint32_t partition, Candidates *candidates, Arena *scratch,
                   Error *err) {
    uint32_t first = candidates->starts[partition],
             count = candidates->starts[partition + 1] - first;
    if (count == 0) return true;
    GroupTable *table = seen->tables[partition];
    size_t words = row_words(&seen->layout);
    uint32_t old_groups = group_count(table), *groups = NULL;
    arena_reset(scratch);
    TRY(group_table_find(table, (RowSpan){candidates->keys + first * words, words, count}, scratch,
                         &groups, err));
    bool *is_taken = arena_array(scratch, count, sizeof(bool), err); // For each new group.
    TRY(is_taken);
    for (uint32_t i = 0; i < count; i++) {
        if (groups[i] < old_groups || is_taken[groups[i] - old_groups])
            candidates->rows[first + i] = REPEATED_ROW;
        else
            is_taken[groups[i] - old_groups] = true;
    }
    return true;
}

bool seen_rows_drop_repeats(const Candidates *candidates, Arena *arena, Batch *batch, Error *err) {
    // First a flag for each row, and then the list of those that have it.
    uint32_t *selection = arena_buffer(arena, batch->row_count, sizeof *selection, err);
    TRY(selection);
    memset(selection, 0, batch->row_count * sizeof *selection);
    for (uint32_t i = 0; i < batch->row_count; i++)
        if (candidates->rows[i] != REPEATED_ROW) selection[candidates->rows[i]] = 1;
    uint32_t count = 0;
    for (uint32_t row = 0; row < batch->row_count; row++)
        if (selection[row]) selection[count++] = row;
    if (count == 0) batch->row_count = 0;
    return count == batch->row_count || batch_select(batch, selection, count, arena, batch, err);
}

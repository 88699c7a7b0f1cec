// Finds the rows that a recursion has given before.
#include "exec/seen_rows.h"

#include "exec/allowance.h"

#define REPEATED_ROW UINT32_MAX

enum { RUNS_PER_LEVEL = 4 }; // Few, because each step searches every run.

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
    seen->form = (RowForm){.words = row_words(&seen->layout)};
    TRY(row_form_add_strings(&seen->form, 0, row_shape(&seen->layout), arena, err));
    for (uint32_t i = 0; i < SEEN_PARTITIONS; i++) {
        Arena *own = arena_child(arena, NULL, err);
        SeenPartition *partition = own ? arena_alloc(own, sizeof *partition, err) : NULL;
        TRY(seen->partitions[i] = partition);
        partition->arena = own;
        TRY(partition->step_arena = arena_child(own, NULL, err));
        TRY(group_table_init(&partition->table, row_shape(&seen->layout), 0, SEEN_PARTITION_BITS,
                             false, own, err));
        account_init(&partition->text, own->account->pool, own->account);
        Arena *text = arena_child(own, &partition->text, err);
        TRY(text);
        group_table_copy_text_to(&partition->table, text);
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
    SeenPartition *own = seen->partitions[partition];
    GroupTable *table = &own->table;
    size_t words = row_words(&seen->layout);
    uint32_t old_groups = group_count(table), *groups = NULL;
    arena_reset(scratch);
    TRY(group_table_find(table, (RowSpan){candidates->keys + first * words, words, count}, scratch,
                         &groups, err));
    uint32_t **notes = arena_array(scratch, count, sizeof *notes, err); // For each new group.
    TRY(notes);
    for (uint32_t i = 0; i < count; i++) {
        if (groups[i] < old_groups || notes[groups[i] - old_groups])
            candidates->rows[first + i] = REPEATED_ROW;
        else
            notes[groups[i] - old_groups] = &candidates->rows[first + i];
    }
    for (uint32_t i = 0; own->runs && i < group_count(table) - old_groups; i++)
        TRY(ARRAY_PUSH(own->step_arena, &own->notes, notes[i], err));
    return true;
}

// ---- On disk

static bool sort_by_hash(RowSpan rows, Arena *scratch, SortEntry **out, Error *err) {
    SortEntry *entries = arena_buffer(scratch, (size_t)rows.count * 2, sizeof *entries, err);
    TRY(*out = entries);
    for (size_t i = 0; i < rows.count; i++) {
        const uint64_t *row = rows.first + i * rows.stride;
        entries[i] = (SortEntry){.digit = row[0], .row = row};
    }
    sort_kernels()->sort(entries, entries + rows.count, rows.count);
    return true;
}

static bool run_holds(RunReader *reader, KeyShape shape, const uint64_t *key, bool *out,
                      Error *err) {
    size_t index;
    TRY(run_reader_search(reader, key[0], &index, err));
    for (*out = false; !*out && index < run_reader_count(reader); index++) {
        const uint64_t *row;
        TRY(run_reader_get(reader, index, &row, err));
        if (row[0] != key[0]) break;
        *out = keys_equal(shape, row, key);
    }
    return true;
}

// The rows are looked up in the order of their hashes, so no extent is read twice.
static bool note_spilled_rows(const SeenPartition *own, const Op *op, Error *err) {
    const GroupTable *table = &own->table;
    RowSpan rows = group_rows(table, group_count(table) - own->notes.count, own->notes.count);
    SortEntry *sorted;
    RunList runs = {0};
    RunReader *reader;
    TRY(sort_by_hash(rows, op->scratch, &sorted, err));
    TRY(sorted_runs_list(own->runs, op->scratch, &runs, err));
    TRY(run_reader_new(op->scratch, &reader, err));
    for (uint32_t run = 0; run < runs.count; run++) {
        run_reader_open(reader, runs.items[run]);
        for (size_t i = 0; i < rows.count; i++) {
            if (i % BATCH_MAX_ROWS == 0) TRY(op_check_cancelled(op, err));
            bool is_there;
            TRY(run_holds(reader, table->shape, sorted[i].row, &is_there, err));
            size_t row = (size_t)(sorted[i].row - rows.first) / rows.stride;
            if (is_there) *own->notes.items[row] = REPEATED_ROW;
        }
    }
    return true;
}

static bool spill_table(const SeenRows *seen, SeenPartition *own, const Op *op, Error *err) {
    RowSpan rows = group_rows(&own->table, 0, group_count(&own->table));
    if (!own->runs)
        TRY(sorted_runs_new(&seen->form, false, RUNS_PER_LEVEL, own->arena, &own->runs, err));
    SortEntry *sorted;
    arena_reset(op->scratch);
    TRY(sort_by_hash(rows, op->scratch, &sorted, err));
    TRY(sorted_runs_add(own->runs, sorted, rows.count, op, err));
    group_table_release(&own->table);
    return true;
}

bool seen_rows_end_step(SeenRows *seen, uint32_t partition, const Op *op, Error *err) {
    SeenPartition *own = seen->partitions[partition];
    if (own->notes.count > 0) {
        TRY(note_spilled_rows(own, op, err));
        own->notes.count = own->notes.capacity = 0;
        arena_reset(own->step_arena);
    }
    // The tables are alike, and will all double at about the same time.
    size_t all_bytes = SEEN_PARTITIONS * (group_table_bytes(&own->table) + own->text.used_bytes);
    size_t allowance = operator_allowance(op->shared);
    if (all_bytes <= allowance / 8 || operator_bytes(op->shared) + all_bytes <= allowance)
        return true;
    return spill_table(seen, own, op, err);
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

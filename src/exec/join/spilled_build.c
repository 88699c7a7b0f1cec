// The build side of a join that spills. Its tasks store rows as usual and move them on to spools of
// their own. At the end the spools are listed by partition, and the key filters are made from them.
#include "exec/join/spill.h"

static bool open_spools(Op *op, BuildTask *task, Error *err) {
    const Join *join = op->global;
    Arena *arena = task->spool_arena;
    BuildSpools *spools = arena_alloc(arena, sizeof *spools, err);
    TRY(task->spools = spools);
    RowForm *form = &spools->form;
    form->words = SPOOL_HASH_WORDS + join->row_words;
    TRY(row_form_add_strings(form, SPOOL_HASH_WORDS, row_shape(&join->key), arena, err));
    TRY(row_form_add_strings(form, SPOOL_HASH_WORDS + join->payload_offset,
                             row_shape(&join->payload), arena, err));
    TRY(key_hasher_init(&spools->hasher, op->shared, SIDE_RIGHT, arena, err));
    return spool_new(op->shared, form, join->wiring->spill_bits, arena, &spools->rows, err) &&
           spool_new(op->shared, form, 1, arena, &spools->null_key_rows, err);
}

static bool hash_block(const Join *join, const BuildSpools *spools, RowBlock block, Arena *scratch,
                       uint64_t *rows, Error *err) {
    const KeyHasher *hasher = &spools->hasher;
    RowSpan stored = {.first = block.rows, .stride = join->row_words, .count = block.count};
    if (join->plan->keys.count > 0)
        return key_hasher_hash_stored(hasher, stored, scratch, rows, spools->form.words, err);
    Batch payload = {.row_count = block.count};
    Batch keys;
    if (hasher->key_count > 0) TRY(rows_read_all(&join->payload, stored, scratch, &payload, err));
    return key_hasher_evaluate(hasher, &payload, scratch, &keys, err) &&
           key_hasher_hash(hasher, &keys, scratch, rows, spools->form.words, err);
}

static bool spill_block(const Join *join, BuildSpools *spools, RowBlock block, Arena *scratch,
                        Error *err) {
    size_t words = spools->form.words;
    uint64_t *rows = arena_buffer(scratch, block.count, words * sizeof *rows, err);
    TRY(rows && hash_block(join, spools, block, scratch, rows, err));
    pack_kernels()->copy_strided(block.rows, join->row_words, join->row_words, block.count,
                                 rows + SPOOL_HASH_WORDS, words);
    spools->some_hash = rows[0];
    spools->has_rows = true;
    // A key that is common enough to need blocks mostly vanishes here.
    size_t count =
        join->needs_one_match ? spool_drop_repeats(&spools->form, rows, block.count) : block.count;
    return spool_add(spools->rows, rows, count, err);
}

// They get a key of zeros, which no probe row is going to meet.
static bool spill_null_key_block(const Join *join, const BuildSpools *spools, RowBlock block,
                                 Arena *scratch, Error *err) {
    size_t words = spools->form.words, payload_words = row_words(&join->payload);
    uint64_t *rows = arena_buffer(scratch, block.count, words * sizeof *rows, err);
    TRY(rows);
    memset(rows, 0, block.count * words * sizeof *rows);
    pack_kernels()->copy_strided(block.rows, payload_words, payload_words, block.count,
                                 rows + words - payload_words, words);
    return spool_add(spools->null_key_rows, rows, block.count, err);
}

static bool spill_one_block(const Op *op, BuildTask *task, Error *err) {
    const Join *join = op->global;
    if (task->blocks.count > 0)
        return spill_block(join, task->spools, task->blocks.items[--task->blocks.count],
                           op->scratch, err);
    RowBlock block = task->null_key_blocks.items[--task->null_key_blocks.count];
    return spill_null_key_block(join, task->spools, block, op->scratch, err);
}

bool spill_stored_rows(Op *op, BuildTask *task, Error *err) {
    if (!task->spools) TRY(open_spools(op, task, err));
    while (task->blocks.count + task->null_key_blocks.count > 0) {
        TRY(op_check_cancelled(op, err));
        arena_reset(op->scratch);
        TRY(spill_one_block(op, task, err));
    }
    arena_release(task->block_arena);
    arena_release(task->lasting_arena);
    return true;
}

// ---- Finishing

static bool flush_task(Op *op, uint64_t number, Error *err) {
    BuildTask *task = ((const Join *)op->global)->wiring->tasks[number];
    return spill_stored_rows(op, task, err) && spool_flush(task->spools->rows, err) &&
           spool_flush(task->spools->null_key_rows, err);
}

static bool lay_out_probe_rows(const Operator *shared, JoinSpill *spill, Error *err) {
    const Join *join = shared->global;
    RowLayout *layout = &spill->probe_layout;
    TRY(join_lay_out_columns(shared, join->probe_columns, layout, err));
    spill->probe_form.words = SPOOL_HASH_WORDS + row_words(layout);
    return row_form_add_strings(&spill->probe_form, SPOOL_HASH_WORDS, row_shape(layout),
                                shared->arena, err);
}

static bool gather_spools(const Operator *shared, JoinWiring *wiring, Error *err) {
    Arena *arena = shared->arena;
    JoinSpill *spill = arena_alloc(arena, sizeof *spill, err);
    TRY(wiring->spill = spill);
    spill->bits = wiring->spill_bits;
    spill->build_form = &wiring->tasks[0]->spools->form;
    size_t count = (size_t)1 << spill->bits;
    TRY(spill->build_rows = arena_array(arena, count + 1, sizeof(SpilledRows), err));
    TRY(spill->probes = arena_array(arena, shared->max_tasks, sizeof(void *), err));
    for (uint32_t i = 0; i < wiring->task_count; i++) {
        const BuildSpools *spools = wiring->tasks[i]->spools;
        for (size_t partition = 0; partition < count; partition++)
            TRY(spool_list(spools->rows, partition, arena, &spill->build_rows[partition], err));
        TRY(spool_list(spools->null_key_rows, 0, arena, &spill->build_rows[count], err));
        if (spools->has_rows) spill->some_hash = spools->some_hash;
    }
    for (size_t partition = 0; partition < count; partition++)
        spill->row_count += spill->build_rows[partition].row_count;
    return lay_out_probe_rows(shared, spill, err);
}

static bool fill_filters(Op *op, uint64_t partition, Error *err) {
    const Join *join = op->global;
    const JoinSpill *spill = join->wiring->spill;
    SpoolReader *reader = arena_alloc(op->scratch, sizeof *reader, err);
    Arena *scratch = arena_child(op->scratch, NULL, err);
    TRY(reader && scratch && spool_reader_init(reader, spill->build_form, op->scratch, err));
    spool_reader_start(reader, spool_range(&spill->build_rows[partition]));
    while (reader->unread.row_count > 0) {
        TRY(op_check_cancelled(op, err));
        arena_reset(scratch);
        RowSpan rows;
        TRY(spool_read(reader, BATCH_MAX_ROWS, &rows, err));
        TRY(join_fill_filters(join, spooled_values(rows), scratch, err));
    }
    return true;
}

bool finish_spilled_build(Op *op, FinishPhase *phase, Error *err) {
    Join *join = op->global;
    JoinWiring *wiring = join->wiring;
    if (wiring->stage == BUILD_NEW) {
        wiring->stage = BUILD_ROWS;
        *phase = (FinishPhase){.count = wiring->task_count, .run = flush_task};
    } else if (wiring->stage == BUILD_ROWS) {
        wiring->stage = BUILD_FILTERS;
        bool needs_keys = false;
        TRY(gather_spools(op->shared, wiring, err));
        TRY(join_plan_filters(op->shared, wiring->spill->row_count, &needs_keys, err));
        if (needs_keys)
            *phase = (FinishPhase){.count = 1U << wiring->spill->bits, .run = fill_filters};
    }
    return true;
}

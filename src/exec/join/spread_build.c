// Spreads a hash join's directory out. Its keys are in slot order already, so each goes to its
// slot's number or, if that is taken, to the place after the key before it.
#include "exec/allowance.h"
#include "exec/join/hash_table.h"
#include "exec/join/wiring.h"
#include "kernel/specialize.h"

// Up to two thirds of the places are gaps, which is too dear for wider rows.
enum { MAX_ROW_WORDS = 4, MIN_PROBES_PER_KEY = 2 };

static bool notes_runs(const Join *join, const HashTable *table) {
    return table->keys_repeat && !join->needs_one_match;
}

static size_t spread_row_words(const Join *join, const HashTable *table) {
    return table->keys_repeat ? join->payload_offset + notes_runs(join, table) : join->row_words;
}

static unsigned slot_bits(const HashTable *table) {
    unsigned bits = log2_up(table->key_count + table->key_count / 2);
    return MIN(MAX(bits, table->partition_bits), 64 - table->directory.shift);
}

bool spread_table_suits(const Op *op, const Join *join, const HashTable *table) {
    size_t words = spread_row_words(join, table);
    // The gaps would be drained as rows, and would deny a small build side its dictionary.
    bool needs_adjacent_rows =
        tracks_build_rows(join->plan->kind) || join->row_count <= MAX_DICTIONARY_ROWS;
    PoolStats pool = pool_stats(op->arena->account->pool);
    size_t bytes = words * sizeof(uint64_t) << slot_bits(table);
    return !needs_adjacent_rows && words <= MAX_ROW_WORDS &&
           table->probed_bytes > machine()->l2_bytes && slot_bits(table) < 31 &&
           join->expected_probe_rows >= (double)table->key_count * MIN_PROBES_PER_KEY &&
           bytes <= pool.budget_bytes / 8 &&
           operator_bytes(op->shared) + bytes <= operator_allowance(op->shared);
}

static uint32_t run_length(const Directory *directory, size_t row) {
    return directory->run_lengths ? directory->run_lengths[row] : 1;
}

static uint32_t first_place(const HashTable *table, size_t partition) {
    uint32_t own = (uint32_t)(partition << (slot_bits(table) - table->partition_bits));
    return partition > 0 ? MAX(own, table->stretches[partition - 1].end_place) : own;
}

// Finds where the partition's keys would end if the one before it did not run over.
static bool measure_partition(Op *op, uint64_t partition, Error *err) {
    UNUSED(err);
    const HashTable *table = ((const Join *)op->global)->state;
    const Directory directory = table->directory;
    Stretch *stretch = &table->stretches[partition];
    size_t place = 0;
    for (size_t row = stretch->first_row; row < stretch->end_row;
         row += run_length(&directory, row))
        place = MAX(place, directory.rows[row * directory.row_words] >> table->spread.shift) + 1;
    stretch->end_place = (uint32_t)place;
    return true;
}

static bool spread_partition(Op *op, uint64_t partition, Error *err) {
    UNUSED(err);
    const Join *join = op->global;
    const HashTable *table = join->state;
    const Directory directory = table->directory;
    const SpreadTable spread = table->spread;
    const Stretch stretch = table->stretches[partition];
    size_t place = first_place(table, partition);
    size_t end_place = MIN(first_place(table, partition + 1), spread.end);
    if (place >= end_place) return true;
    size_t row_bytes = spread.row_words * sizeof(uint64_t);
    memset(spread.rows + place * spread.row_words, 0xFF, (end_place - place) * row_bytes);

    bool with_runs = notes_runs(join, table);
    size_t copied_words = spread.row_words - with_runs;
    for (uint32_t row = stretch.first_row; row < stretch.end_row; place++) {
        const uint64_t *from = directory.rows + row * directory.row_words;
        place = MAX(place, from[0] >> spread.shift);
        uint64_t *to = spread.rows + place * spread.row_words;
        copy_words(to, from, copied_words);
        Run run = {.first = row, .length = run_length(&directory, row)};
        if (with_runs) memcpy(to + copied_words, &run, sizeof run);
        row += run.length;
    }
    return true;
}

static bool allocate_table(const Operator *shared, HashTable *table, Error *err) {
    for (size_t partition = 0; partition < (size_t)1 << table->partition_bits; partition++) {
        Stretch *stretch = &table->stretches[partition];
        uint32_t packed_end = first_place(table, partition) + stretch->key_count;
        stretch->end_place = MAX(stretch->end_place, packed_end);
        if (stretch->key_count > 0) table->spread.end = stretch->end_place;
    }
    table->probed_bytes = table->spread.end * table->spread.row_words * sizeof(uint64_t);
    TRY(region_init(&table->spread_rows, shared->arena, err));
    TRY(region_reserve(&table->spread_rows, table->probed_bytes, 0, err));
    table->spread.rows = table->spread_rows.data;
    return true;
}

bool spread_build(Op *op, Join *join, uint32_t step, FinishPhase *phase, Error *err) {
    HashTable *table = join->state;
    uint64_t partition_count = (uint64_t)1 << table->partition_bits;
    if (step == 0) {
        region_release(&table->entries);
        table->spread = (SpreadTable){.row_words = spread_row_words(join, table),
                                      .shift = 64 - slot_bits(table)};
        *phase = (FinishPhase){.count = partition_count, .run = measure_partition};
        return true;
    }
    if (step == 1) {
        *phase = (FinishPhase){.count = partition_count, .run = spread_partition};
        return allocate_table(op->shared, table, err);
    }
    region_release(&table->run_lengths);
    if (table->keys_repeat) return true;
    // The spread rows are whole, and a key's place is its build row.
    region_release(&join->rows);
    join->rows = table->spread_rows;
    join->rows_have_gaps = true;
    table->spread_rows.data = NULL;
    return true;
}

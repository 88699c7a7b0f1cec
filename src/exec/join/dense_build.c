// Builds a hash join's dense index: a bit for each key in the range, with running counts. Rows are
// put in the order of their keys and keep only their payload, so a probe compares nothing, and one
// that comes in key order reads the table front to back.
#include "exec/join/hash_table.h"
#include "kernel/specialize.h"

// The index takes a quarter of a byte for each value in the range.
enum { MAX_VALUES_PER_ROW = 128, PREFETCH_ROWS = 16 };

bool dense_index_suits(const Join *join, HashTable *table) {
    if (row_words(&join->key) != 1) return false;
    unsigned shift = 64 - MAX(join->key.words.items[0].used_bits, 1);
    uint64_t base = join->lowest_word >> shift;
    uint64_t span = (join->highest_word >> shift) - base;
    // A sparser range does too if it fits the cache and is cheap to clear beside the probing.
    bool is_small =
        span / 4 <= machine()->l2_bytes && (double)span <= join->expected_probe_rows * 8;
    if (span >= INT32_MAX || (span / MAX_VALUES_PER_ROW > join->row_count && !is_small))
        return false;
    table->dense = (DenseIndex){.shift = shift, .base = base, .size = (uint32_t)span + 1};
    return true;
}

static size_t block_stride(const Join *join) {
    return 1 + row_words(&join->payload);
}

static bool mark_block(Op *op, uint64_t index, Error *err) {
    UNUSED(err);
    const Join *join = op->global;
    const HashTable *table = join->state;
    RowBlock block = join->blocks.items[index];
    join_kernels()->mark_keys(&table->dense, block.rows, block_stride(join), block.count);
    return true;
}

static uint32_t *rank_block(const Op *op, RowBlock block, Error *err) {
    const Join *join = op->global;
    const HashTable *table = join->state;
    uint32_t *ranks = arena_buffer(op->scratch, block.count, sizeof *ranks, err);
    if (ranks)
        join_kernels()->find_ranks(&table->dense, block.rows, block_stride(join), block.count, true,
                                   ranks);
    return ranks;
}

// Adds `sign` to the counter of each row's rank, and gives each row one of the values in between.
// Equal neighbours share one locked write, which spares a heavy key's counter.
static void bump_counters(uint32_t *counters, uint32_t *ranks, uint32_t count, int32_t sign) {
    for (uint32_t start = 0, end = 1; start < count; start = end++) {
        __builtin_prefetch(counters + ranks[MIN(start + PREFETCH_ROWS, count - 1)], 1);
        while (end < count && ranks[end] == ranks[start])
            end++;
        uint32_t change = (end - start) * (uint32_t)sign;
        uint32_t value = __atomic_add_fetch(&counters[ranks[start]], change, __ATOMIC_RELAXED);
        for (uint32_t row = start; row < end; row++)
            ranks[row] = value++;
    }
}

static bool count_block(Op *op, uint64_t index, Error *err) {
    const Join *join = op->global;
    const HashTable *table = join->state;
    RowBlock block = join->blocks.items[index];
    uint32_t *ranks = rank_block(op, block, err);
    TRY(ranks);
    bump_counters(table->first_rows, ranks, block.count, 1);
    return true;
}

// `first_rows` holds where each key's rows end, and comes down to where they start.
static bool place_block(Op *op, uint64_t index, Error *err) {
    const Join *join = op->global;
    const HashTable *table = join->state;
    RowBlock block = join->blocks.items[index];
    uint32_t *places = rank_block(op, block, err);
    TRY(places);
    if (table->first_rows) bump_counters(table->first_rows, places, block.count, -1);
    uint64_t *rows = join->rows.data;
    size_t words = join->row_words;
    for (size_t i = 0; i < block.count; i++) {
        __builtin_prefetch(rows + places[MIN(i + PREFETCH_ROWS, block.count - 1)] * words, 1);
        copy_words(rows + places[i] * words, block.rows + i * (1 + words) + 1, words);
    }
    return true;
}

// ---- Running totals

static size_t part_count(const RunningTotals *totals) {
    return divide_up(totals->count, totals->part_length);
}

static size_t length_of(const RunningTotals *totals, size_t part) {
    return MIN(totals->part_length, totals->count - part * totals->part_length);
}

// Shifting is a second pass, which only many tasks make up for.
static bool cut_totals(const Operator *shared, RunningTotals *totals, Error *err) {
    enum { PART_LENGTH = 16 * 1024, MIN_PARTS = 8 };
    bool is_shared = shared->max_tasks > FEW_THREADS && totals->count >= MIN_PARTS * PART_LENGTH;
    totals->part_length = is_shared ? PART_LENGTH : totals->count;
    totals->part_totals = arena_array(shared->arena, part_count(totals), sizeof(uint32_t), err);
    return totals->part_totals != NULL;
}

static bool rank_part(Op *op, uint64_t part, Error *err) {
    UNUSED(err);
    const HashTable *table = ((const Join *)op->global)->state;
    const RunningTotals *totals = &table->totals;
    DenseIndex words = {.words = table->dense.words + part * totals->part_length,
                        .size = (uint32_t)length_of(totals, part) * 32 - 1};
    totals->part_totals[part] = join_kernels()->rank_words(&words);
    return true;
}

static bool sum_part(Op *op, uint64_t part, Error *err) {
    UNUSED(err);
    const HashTable *table = ((const Join *)op->global)->state;
    const RunningTotals *totals = &table->totals;
    uint32_t *counters = totals->first + part * totals->part_length, total = 0;
    for (size_t i = 0, length = length_of(totals, part); i < length; i++)
        counters[i] = total += counters[i];
    totals->part_totals[part] = total;
    return true;
}

static bool shift_part(Op *op, uint64_t part_before, Error *err) {
    UNUSED(err);
    const HashTable *table = ((const Join *)op->global)->state;
    const RunningTotals totals = table->totals;
    uint32_t *values = totals.first + (part_before + 1) * totals.part_length * totals.stride;
    uint32_t shift = totals.part_totals[part_before];
    for (size_t i = 0, length = length_of(&totals, part_before + 1); i < length; i++)
        values[i * totals.stride] += shift;
    return true;
}

// Returns the total of all the parts.
static uint32_t plan_shift(const RunningTotals *totals, FinishPhase *phase) {
    size_t last = part_count(totals) - 1;
    for (size_t part = 1; part <= last; part++)
        totals->part_totals[part] += totals->part_totals[part - 1];
    *phase = (FinishPhase){.count = last, .run = shift_part};
    return totals->part_totals[last];
}

// ---- The stages

static bool plan_marks(const Operator *shared, const Join *join, FinishPhase *phase, Error *err) {
    HashTable *table = join->state;
    table->probed_bytes = (table->dense.size / 32 + 1) * sizeof(RankWord);
    TRY(table->dense.words = join_reserve_zeros(shared, table->probed_bytes, err));
    *phase = join_block_phase(join, mark_block);
    return true;
}

static bool plan_ranks(const Operator *shared, HashTable *table, FinishPhase *phase, Error *err) {
    table->totals = (RunningTotals){.first = &table->dense.words->rank,
                                    .stride = sizeof(RankWord) / sizeof(uint32_t),
                                    .count = table->dense.size / 32 + 1};
    TRY(cut_totals(shared, &table->totals, err));
    *phase = (FinishPhase){.count = part_count(&table->totals), .run = rank_part};
    return true;
}

static bool plan_counts(const Operator *shared, Join *join, FinishPhase *phase, Error *err) {
    HashTable *table = join->state;
    table->dense.is_full = table->key_count == table->dense.size;
    join->payload_offset = 0;
    join->row_words = join->needs_one_match ? 0 : row_words(&join->payload);
    TRY(join_reserve_rows(join, err));
    table->keys_repeat = table->key_count < join->row_count && !join->needs_one_match;
    if (!table->keys_repeat) {
        table->dense_stage = join->row_words > 0 ? DENSE_PLACE : DENSE_BUILT;
        return true;
    }
    size_t bytes = table->key_count * sizeof(uint32_t);
    table->probed_bytes += bytes;
    TRY(table->first_rows = join_reserve_zeros(shared, bytes + sizeof(uint32_t), err));
    *phase = join_block_phase(join, count_block);
    return true;
}

// The counter after the last key's becomes the number of rows.
static bool plan_sums(const Operator *shared, HashTable *table, FinishPhase *phase, Error *err) {
    table->totals =
        (RunningTotals){.first = table->first_rows, .stride = 1, .count = table->key_count + 1};
    TRY(cut_totals(shared, &table->totals, err));
    *phase = (FinishPhase){.count = part_count(&table->totals), .run = sum_part};
    return true;
}

static bool plan_stage(const Operator *shared, Join *join, FinishPhase *phase, Error *err) {
    HashTable *table = join->state;
    switch (table->dense_stage++) {
    case DENSE_MARK: return plan_marks(shared, join, phase, err);
    case DENSE_RANK: return plan_ranks(shared, table, phase, err);
    case DENSE_SHIFT_RANKS: table->key_count = plan_shift(&table->totals, phase); return true;
    case DENSE_COUNT: return plan_counts(shared, join, phase, err);
    case DENSE_SUM: return plan_sums(shared, table, phase, err);
    case DENSE_SHIFT_SUMS: plan_shift(&table->totals, phase); return true;
    default: *phase = join_block_phase(join, place_block); return true;
    }
}

bool dense_build(Op *op, Join *join, FinishPhase *phase, Error *err) {
    const HashTable *table = join->state;
    while (phase->count == 0 && table->dense_stage != DENSE_BUILT)
        TRY(plan_stage(op->shared, join, phase, err));
    return true;
}

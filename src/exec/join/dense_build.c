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

static void sum_counters(const Join *join, HashTable *table) {
    size_t rank = 0;
    for (uint32_t row = 0; row < join->row_count; rank++) {
        row += table->first_rows[rank];
        table->first_rows[rank] = row;
    }
    table->first_rows[rank] = join->row_count;
}

static bool plan_rows(const Operator *shared, Join *join, FinishPhase *phase, Error *err) {
    HashTable *table = join->state;
    uint32_t key_count = join_kernels()->rank_words(&table->dense);
    table->dense.is_full = key_count == table->dense.size;
    join->payload_offset = 0;
    join->row_words = join->needs_one_match ? 0 : row_words(&join->payload);
    TRY(join_reserve_rows(join, err));
    if (key_count < join->row_count && !join->needs_one_match) {
        table->keys_repeat = true;
        table->probed_bytes += key_count * sizeof(uint32_t);
        TRY(table->first_rows = arena_array(shared->arena, key_count + 1, sizeof(uint32_t), err));
        *phase = (FinishPhase){.count = join->blocks.count, .run = count_block};
    } else if (join->row_words > 0) {
        *phase = (FinishPhase){.count = join->blocks.count, .run = place_block};
    }
    return true;
}

bool dense_build(Op *op, Join *join, uint32_t step, FinishPhase *phase, Error *err) {
    HashTable *table = join->state;
    if (step == 0) {
        table->probed_bytes = (table->dense.size / 32 + 1) * sizeof(RankWord);
        TRY(table->dense.words = arena_alloc(op->shared->arena, table->probed_bytes, err));
        *phase = (FinishPhase){.count = join->blocks.count, .run = mark_block};
    } else if (step == 1) {
        TRY(plan_rows(op->shared, join, phase, err));
    } else if (step == 2 && table->first_rows) {
        sum_counters(join, table);
        *phase = (FinishPhase){.count = join->blocks.count, .run = place_block};
    }
    return true;
}

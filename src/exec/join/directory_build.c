// Builds a hash join's directory. The rows are partitioned by the high bits of their hash, so each
// partition owns one stretch of the directory and one of the rows, and fills both within the cache
// and without a lock.
#include "exec/join/hash_table.h"

static bool partition_block(Op *op, uint64_t index, Error *err) {
    const Join *join = op->global;
    const HashTable *table = join->state;
    RowBlock block = join->blocks.items[index];
    Partitions **partitions = &table->partitions[op->task];
    if (!*partitions)
        TRY(partitions_new(table->partition_bits, join->row_words, op->arena, partitions, err));
    key_kernels()->hash_rows(row_shape(&join->key), join->key.seed, block.rows, join->row_words,
                             block.count);
    RowParts rows = {.head = block.rows, .head_words = join->row_words};
    return partitions_add(*partitions, &rows, block.count, err);
}

static const Chunk *chunks_of(const HashTable *table, uint32_t task, size_t partition) {
    return table->partitions[task] ? partitions_chunks(table->partitions[task], partition) : NULL;
}

typedef void RowVisitor(const Directory *directory, const uint64_t *rows, size_t count);

static bool visit_rows(const Op *op, size_t partition, RowVisitor *visit, Error *err) {
    const Join *join = op->global;
    const HashTable *table = join->state;
    for (uint32_t task = 0; task < op->shared->max_tasks; task++) {
        for (const Chunk *chunk = chunks_of(table, task, partition); chunk; chunk = chunk->next) {
            TRY(op_check_cancelled(op, err));
            visit(&table->directory, chunk->words, chunk->word_count / join->row_words);
        }
    }
    return true;
}

// Leaves the number of the partition's rows as the end of its stretch.
static bool count_partition(Op *op, uint64_t partition, Error *err) {
    UNUSED(err);
    const Join *join = op->global;
    const HashTable *table = join->state;
    size_t words = 0;
    for (uint32_t task = 0; task < op->shared->max_tasks; task++)
        for (const Chunk *chunk = chunks_of(table, task, partition); chunk; chunk = chunk->next)
            words += chunk->word_count;
    table->stretches[partition].end_row = (uint32_t)(words / join->row_words);
    return true;
}

// A counting sort by slot, with the partition's own entries as the counters.
static bool arrange_partition(Op *op, uint64_t partition, Error *err) {
    const Join *join = op->global;
    const HashTable *table = join->state;
    const JoinKernels *kernels = join_kernels();
    size_t slot_count = (size_t)1 << (64 - table->directory.shift - table->partition_bits);
    uint32_t *entries = table->directory.entries + partition * slot_count;
    Stretch *stretch = &table->stretches[partition];

    memset(entries, 0, slot_count * sizeof *entries);
    TRY(visit_rows(op, partition, kernels->count_slots, err));
    uint32_t end_row = stretch->first_row;
    for (size_t slot = 0; slot < slot_count; slot++) {
        uint32_t count = entries[slot];
        entries[slot] = end_row;
        end_row += count;
    }
    TRY(visit_rows(op, partition, kernels->place_rows, err));
    for (uint32_t task = 0; task < op->shared->max_tasks; task++)
        if (table->partitions[task]) partitions_free(table->partitions[task], partition);

    memset(entries, 0, slot_count * sizeof *entries);
    stretch->end_row = end_row;
    stretch->key_count = (uint32_t)kernels->link_rows(&table->directory, row_shape(&join->key),
                                                      stretch->first_row, end_row);
    return true;
}

// A key that shares its slot costs a second round of comparison, so a directory that fits the cache
// is kept sparse.
static unsigned slot_bits(size_t row_count) {
    unsigned bits = MAX(log2_up(row_count), 1);
    for (int doubling = 0; doubling < 3; doubling++)
        if (sizeof(uint32_t) << (bits + 1) <= machine()->l2_bytes / 2) bits++;
    bool is_crowded = row_count * 3 > (size_t)2 << bits;
    return bits + is_crowded;
}

static bool plan_partitions(const Operator *shared, const Join *join, HashTable *table,
                            Error *err) {
    unsigned bits = slot_bits(join->row_count);
    table->directory.shift = 64 - bits;
    table->probed_bytes = (sizeof(uint32_t) << bits) + join->row_count * join->row_words * 8;
    double bytes = (double)table->probed_bytes;
    table->partition_bits = 1;
    if (bytes > (double)machine()->l2_bytes)
        table->partition_bits =
            MIN(bits, partition_bits(bytes, shared->max_tasks, shared->arena->account->pool));
    size_t partition_count = (size_t)1 << table->partition_bits;
    TRY(table->stretches = arena_array(shared->arena, partition_count, sizeof(Stretch), err));
    table->partitions = arena_array(shared->arena, shared->max_tasks, sizeof(Partitions *), err);
    return table->partitions != NULL;
}

static bool allocate_directory(const Operator *shared, Join *join, HashTable *table, Error *err) {
    Stretch *stretches = table->stretches;
    for (size_t partition = 1; partition < (size_t)1 << table->partition_bits; partition++) {
        stretches[partition].first_row = stretches[partition - 1].end_row;
        stretches[partition].end_row += stretches[partition].first_row;
    }

    Directory *directory = &table->directory;
    TRY(join_reserve_rows(join, err));
    directory->rows = join->rows.data;
    directory->row_words = join->row_words;
    directory->tag_bits = 16;
    while (directory->tag_bits + bit_width(join->row_count) > 32)
        directory->tag_bits /= 2;
    TRY(region_init(&table->entries, shared->arena, err));
    TRY(region_init(&table->run_lengths, shared->arena, err));
    TRY(region_reserve(&table->entries, sizeof(uint32_t) << (64 - directory->shift), 0, err));
    TRY(region_reserve(&table->run_lengths, (join->row_count + 1) * sizeof(uint32_t), 0, err));
    directory->entries = table->entries.data;
    directory->run_lengths = table->run_lengths.data;
    return true;
}

static void seal_directory(const Join *join, HashTable *table) {
    Directory *directory = &table->directory;
    uint64_t *end = directory->rows + join->row_count * join->row_words;
    memset(end, 0, join->payload_offset * sizeof *end);
    end[0] = ~*(end - join->row_words);
    directory->run_lengths[join->row_count] = 1;
    for (size_t partition = 0; partition < (size_t)1 << table->partition_bits; partition++)
        table->key_count += table->stretches[partition].key_count;
    table->keys_repeat = table->key_count < join->row_count;
    if (table->keys_repeat) return;
    directory->run_lengths = NULL;
    region_release(&table->run_lengths);
}

bool directory_build(Op *op, Join *join, uint32_t step, FinishPhase *phase, Error *err) {
    HashTable *table = join->state;
    if (step == 0) {
        *phase = join_block_phase(join, partition_block);
        return plan_partitions(op->shared, join, table, err);
    }
    if (step == 1) {
        enum { LISTS_PER_CLAIM = 1024 }; // Of chunks: each task has one in each partition.
        *phase = (FinishPhase){.count = 1U << table->partition_bits,
                               .run = count_partition,
                               .grain = LISTS_PER_CLAIM / op->shared->max_tasks};
        join_free_blocks(join);
        return true;
    }
    if (step == 2) {
        *phase = (FinishPhase){.count = 1U << table->partition_bits, .run = arrange_partition};
        return allocate_directory(op->shared, join, table, err);
    }
    seal_directory(join, table);
    return true;
}

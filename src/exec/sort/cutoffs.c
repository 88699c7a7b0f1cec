#include "exec/sort/cutoffs.h"

#include "exec/allowance.h"
#include "table/threshold.h"

// Where partitions are so many that a trim leaves more rows than this, the cutoffs outgrow the
// cache and testing a row costs as much as sorting it.
enum { MAX_KEPT_ROWS = 1 << 17, SLOTS_PER_CUTOFF = 8 };

// Under a threshold few rows arrive, and each early trim spares the scan many.
enum { THRESHOLD_SURPLUS_ROWS = 16 };

// For a limit within a batch, a trim of this size beats a spill however little memory there is.
#define SMALL_TRIM_BYTES (1 * MIB)

// Indexed by the hash of a partition. Every slot holds some cutoff, and a row whose slot holds
// another partition's is simply kept.
struct Cutoffs {
    const uint64_t **slots;
    unsigned bits; // 0 without PARTITION BY.
};

typedef ARRAY(const uint64_t *) RowList;

// Moves the wanted entries to the front, and lists the last wanted row of each full partition.
static bool keep_first_entries(const Sort *sort, SortEntry *entries, size_t *count, Arena *arena,
                               RowList *last_rows, Error *err) {
    size_t kept = 0;
    uint64_t number = 0;
    for (size_t i = 0; i < *count; i++) {
        const uint64_t *row = entries[i].row;
        uint8_t change = kept ? order_change(&sort->order, entries[kept - 1].row, row) : 0;
        number = change & NEW_PARTITION ? 1 : number + 1;
        if (number == sort->limit) TRY(ARRAY_PUSH(arena, last_rows, row, err));
        if (number <= sort->limit || (sort->keeps_ties && change == 0))
            entries[kept++].row = row;
        else if (sort->order.partition_steps == 0)
            break;
    }
    *count = kept;
    return true;
}

static bool make_cutoffs(const Sort *sort, RowList rows, Arena *arena, Cutoffs **out, Error *err) {
    *out = NULL;
    if (rows.count == 0) return true;
    Cutoffs *cutoffs = arena_alloc(arena, sizeof *cutoffs, err);
    TRY(cutoffs);
    if (sort->order.partition_steps > 0)
        cutoffs->bits = log2_up((uint64_t)rows.count * SLOTS_PER_CUTOFF);
    size_t slot_count = (size_t)1 << cutoffs->bits;
    TRY(cutoffs->slots = arena_buffer(arena, slot_count, sizeof(uint64_t *), err));
    for (uint32_t i = 0; i < rows.count; i++) {
        uint64_t *row = arena_copy(arena, rows.items[i], sort->payload_offset * sizeof *row, err);
        TRY(row && rows_keep_text(row_shape(&sort->key), row + SORT_KEY_OFFSET, 0, 1, arena, err));
        for (size_t slot = 0; i == 0 && slot < slot_count; slot++)
            cutoffs->slots[slot] = row;
        if (i > 0)
            cutoffs->slots[order_hash_partition(&sort->order, row) >> (64 - cutoffs->bits)] = row;
    }
    *out = cutoffs;
    return true;
}

static bool tighten_threshold(const Sort *sort, const uint64_t *last_row, Arena *scratch,
                              Error *err) {
    uint64_t *row = arena_copy(scratch, last_row, sort->row_words * sizeof *row, err);
    TRY(row);
    sort_unflip_keys(sort, row, 1);
    Vector keys;
    TRY(sort_read_output(sort, sort->threshold_output, row, 1, scratch, &keys, err));
    Value key = vector_get(&keys, 0);
    threshold_tighten(sort->threshold, &key);
    return true;
}

// Moves the wanted rows to a new store, and frees the old one with the rest.
static bool trim(Op *op, Error *err) {
    const Sort *sort = op->global;
    SortTask *task = op->local;
    Arena *old_arena = task->store_arena;
    Region *region = arena_alloc(old_arena, sizeof *region, err);
    TRY(region && region_init(region, old_arena, err));
    const Chunk *chunks = partitions_chunks(task->store, 0);
    size_t count;
    TRY(sort_chunks(sort, &chunks, 1, region, &count, err));
    SortEntry *entries = region->data;
    RowList last_rows = {0};
    TRY(keep_first_entries(sort, entries, &count, old_arena, &last_rows, err));
    if (sort->threshold && last_rows.count > 0)
        TRY(tighten_threshold(sort, last_rows.items[0], old_arena, err));

    task->store_arena = task->spare_arena;
    task->spare_arena = old_arena;
    TRY(sort_empty_store(sort, task, err));
    uint64_t *rows =
        arena_buffer(old_arena, MIN(BATCH_MAX_ROWS, count), sort->row_words * sizeof *rows, err);
    TRY(rows);
    for (size_t first = 0; first < count; first += BATCH_MAX_ROWS) {
        TRY(op_check_cancelled(op, err));
        size_t slice = MIN(BATCH_MAX_ROWS, count - first);
        sort_gather(sort, entries + first, slice, rows);
        TRY(sort_store(sort, task, rows, slice, err));
    }
    TRY(make_cutoffs(sort, last_rows, task->store_arena, &task->cutoffs, err));
    arena_release(old_arena);
    return true;
}

bool cutoffs_can_trim(const Op *op) {
    const Sort *sort = op->global;
    const SortTask *task = op->local;
    if (sort->limit == NO_LIMIT || task->next_trim_rows == UINT64_MAX) return false;
    size_t bytes = 2 * (sort_store_bytes(task) + task->row_count * sizeof(SortEntry));
    if (sort->limit <= op->shared->options->batch_rows && bytes <= SMALL_TRIM_BYTES) return true;
    return bytes <= op_allowance(op);
}

bool cutoffs_trim_store(Op *op, Error *err) {
    const Sort *sort = op->global;
    SortTask *task = op->local;
    // Sorting again only once the store has doubled keeps the total work linear.
    uint64_t surplus = task->row_count - MIN(task->row_count, sort->limit);
    uint32_t least_surplus = op->shared->options->batch_rows / 2;
    if (sort->threshold) least_surplus = MIN(least_surplus, THRESHOLD_SURPLUS_ROWS);
    if (surplus < MAX(sort->limit, least_surplus)) return true;
    if (task->row_count < task->next_trim_rows) return true;
    TRY(trim(op, err));
    task->next_trim_rows = 2 * task->row_count;
    if (sort->order.partition_steps > 0 && task->row_count > MAX_KEPT_ROWS) {
        task->next_trim_rows = UINT64_MAX;
        task->cutoffs = NULL;
    }
    return true;
}

bool cutoffs_select(const Sort *sort, const Cutoffs *cutoffs, PackedColumns keys, Arena *scratch,
                    uint32_t **selection, uint32_t *count, Error *err) {
    const uint64_t **limits = cutoffs->slots;
    if (cutoffs->bits > 0) {
        uint64_t *hashes = arena_buffer(scratch, keys.count, sizeof *hashes, err);
        TRY(hashes);
        TRY(limits = arena_buffer(scratch, keys.count, sizeof(uint64_t *), err));
        order_hash_partitions(&sort->order, keys, hashes);
        for (size_t i = 0; i < keys.count; i++)
            limits[i] = cutoffs->slots[hashes[i] >> (64 - cutoffs->bits)];
    }
    return order_select_before(&sort->order, keys, limits, cutoffs->bits > 0, sort->keeps_ties,
                               scratch, selection, count, err);
}

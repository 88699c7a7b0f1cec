// The half of GROUP BY that gives groups. A morsel is a partition, which is combined in a table
// small enough for the cache, or else a range of the one table that holds every group.
// A partition whose groups outgrow the allowance is split, and its parts are combined in turn.
#include "exec/aggregate/group_by.h"
#include "exec/aggregate/group_cutoff.h"
#include "exec/aggregate/group_split.h"
#include "exec/aggregate/saved_states.h"
#include "exec/aggregate/stored_bags.h"

// Small, so that a slice of rows with its groups stays in L1 from the lookup to the update.
// Finishing 100M keys in 1,024 partitions, Zen 3: 0.56 s at 2,048 rows, 0.52 s at 512.
enum { SLICE_ROWS = 512 };

typedef struct GroupReader {
    GroupTable table;
    GroupHeap heap;
    GroupCutoff *cutoff; // May be NULL.
    bool is_screened;

    GroupPart part;     // The morsel's partition, or a part of that.
    Region extent;      // What was last read from disk.
    GroupSplits splits; // The parts that are yet to come.
    bool is_splitting;  // The rest of the part's rows go to the newest split, not to the table.
    StoredBags stored;  // For a part that cannot be split.

    const GroupTable *output; // NULL while the partition is being combined.
    size_t next_group, end_group;
} GroupReader;

static size_t morsel_groups(const Operator *shared) {
    enum { MORSELS_PER_TASK = 16 };
    const GroupBy *group_by = shared->global;
    // Groups are often few and what follows them costly, so their morsels are smaller than a
    // scan's. Finishing states that have grown is much work even for a few.
    size_t groups = shared->morsel_rows / 8;
    if (group_by->aggregates.flags & AGGREGATE_GROWS)
        groups =
            MIN(groups, group_count(group_by->only_table) / shared->max_tasks / MORSELS_PER_TASK);
    return MAX(groups, 1);
}

static bool begin(Operator *shared, uint64_t *morsel_count, Error *err) {
    UNUSED(err);
    const GroupBy *group_by = shared->global;
    if (group_by->only_table)
        *morsel_count = divide_up(group_count(group_by->only_table), morsel_groups(shared));
    else
        *morsel_count = (uint64_t)1 << group_by->partition_bits;
    return true;
}

static bool init_local(Op *op, Error *err) {
    const GroupBy *group_by = op->global;
    GroupReader *reader = arena_alloc(op->arena, sizeof *reader, err);
    TRY(op->local = reader);
    TRY(group_heap_init(&reader->heap, op->arena, err));
    TRY(region_init(&reader->extent, op->arena, err));
    TRY(group_splits_init(&reader->splits, &group_by->forms, op->arena, err));
    TRY(reader->stored.arena = arena_child(op->arena, NULL, err));
    if (op->shared->options->aggregate_strategy != AGGREGATE_HASH)
        TRY(group_cutoff_new(&op->shared->node->aggregate.limit, &group_by->rank, op->arena,
                             &reader->cutoff, err));
    return group_table_init(&reader->table, row_shape(&group_by->keys),
                            group_by->aggregates.state_words, group_by->partition_bits, false,
                            op->arena, err);
}

// ---- Opening

static bool tally_partition(Op *op, Error *err) {
    GroupReader *reader = op->local;
    GroupFeed feed = reader->part.feed;
    RowSpan rows;
    size_t row_count = 0;
    do {
        TRY(group_feed_next(&feed, &reader->extent, &rows, err));
        row_count += rows.count;
    } while (rows.count > 0);
    TRY(group_cutoff_open_partition(reader->cutoff, row_count, err));

    for (feed = reader->part.feed; row_count > 0; row_count -= rows.count) {
        TRY(op_check_cancelled(op, err));
        TRY(group_feed_next(&feed, &reader->extent, &rows, err));
        group_feed_prefetch(&feed);
        arena_reset(op->scratch);
        const GroupTable *layout = feed.tail == TAIL_STATES ? &reader->table : NULL;
        TRY(group_cutoff_tally(reader->cutoff, layout, rows, op->scratch, err));
    }
    return true;
}

static bool open_part(Op *op, Error *err) {
    const GroupBy *group_by = op->global;
    GroupReader *reader = op->local;
    GroupTable *table = &reader->table;
    reader->output = NULL;
    group_table_clear(table);
    group_table_skip_bits(table, reader->part.shared_bits);
    group_heap_reset(&reader->heap, op);
    arena_release(reader->stored.arena);
    reader->stored = stored_bags_new(&group_by->aggregates, reader->stored.arena);

    // Rows in memory outlive the groups, which can borrow their text.
    bool reads_disk = group_feed_reads_disk(&reader->part.feed);
    group_table_copy_text_to(table, reads_disk ? reader->heap.text : NULL);
    reader->is_screened = !reads_disk && group_cutoff_can_screen(reader->cutoff);
    return !reader->is_screened || tally_partition(op, err);
}

static bool open_morsel(Op *op, Error *err) {
    const GroupBy *group_by = op->global;
    GroupReader *reader = op->local;
    reader->output = group_by->only_table;
    if (reader->output) {
        size_t size = morsel_groups(op->shared);
        reader->next_group = op->morsel * size;
        reader->end_group = MIN(reader->next_group + size, group_count(reader->output));
        return true;
    }
    reader->part =
        (GroupPart){.feed = group_feed_new(group_by->partitions, group_by->task_count, op->morsel),
                    .shared_bits = group_by->partition_bits};
    return open_part(op, err);
}

// ---- Combining

static AggregateInput table_input(const GroupReader *reader) {
    return (AggregateInput){.states = group_states(&reader->table, reader->table.view.rows),
                            .heap = reader->heap.states,
                            .bag_heap = reader->heap.bags};
}

static bool combine_arguments(Op *op, RowSpan rows, Error *err) {
    const GroupBy *group_by = op->global;
    GroupReader *reader = op->local;
    uint32_t *groups;
    TRY(group_table_find(&reader->table, rows, op->scratch, &groups, err));
    rows.first += row_words(&group_by->keys);
    Batch args;
    TRY(rows_read_all(&group_by->arguments, rows, op->scratch, &args, err));
    AggregateInput input = table_input(reader);
    input.groups = groups;
    input.count = rows.count;
    if (group_by_follows_order(group_by))
        input.positions = args.columns[args.column_count - 1].values;
    return aggregate_set_update(&group_by->aggregates, &input, args.columns, op->scratch, err);
}

static bool combine_slice(Op *op, RowSpan rows, Error *err) {
    const GroupBy *group_by = op->global;
    GroupReader *reader = op->local;
    Tail tail = reader->part.feed.tail;
    if (reader->is_splitting) return group_splits_add(&reader->splits, tail, rows, op, err);
    if (tail == TAIL_ARGUMENTS) return combine_arguments(op, rows, err);
    if (tail == TAIL_SAVED) {
        AggregateInput target = {.heap = reader->heap.states, .bag_heap = reader->heap.bags};
        TRY(states_restore(&group_by->aggregates, &target, &rows, op->scratch, err));
    }
    return group_by_merge(group_by, &reader->table, rows, &reader->heap, op->scratch, err);
}

static void note_table_size(GroupBy *group_by, const GroupTable *table) {
    atomic_size_t *largest = &group_by->partition_table_bytes;
    size_t known = *largest;
    while (table->peak_bytes > known)
        if (atomic_compare_exchange_weak(largest, &known, table->peak_bytes)) break;
}

static bool combine_rows(Op *op, RowSpan all, Error *err) {
    GroupReader *reader = op->local;
    uint32_t slice_rows = reader->is_screened ? BATCH_MAX_ROWS : SLICE_ROWS;
    for (uint32_t first = 0; first < all.count; first += slice_rows) {
        if (first + slice_rows >= all.count) group_feed_prefetch(&reader->part.feed);
        arena_reset(op->scratch);
        RowSpan rows = {all.first + first * all.stride, all.stride,
                        MIN(slice_rows, all.count - first)};
        if (reader->is_screened) TRY(group_cutoff_screen(reader->cutoff, &rows, op->scratch, err));
        if (rows.count > 0) TRY(combine_slice(op, rows, err));
    }
    note_table_size(op->global, &reader->table);
    return true;
}

// The groups so far go first, and the rest of the rows will follow them.
static bool start_split(Op *op, Error *err) {
    GroupBy *group_by = op->global;
    GroupReader *reader = op->local;
    group_by->split_count++;
    reader->is_splitting = true;
    TRY(group_splits_open(&reader->splits, &reader->part, err));
    RowSpan groups = group_rows(&reader->table, 0, group_count(&reader->table));
    TRY(group_splits_add_groups(&reader->splits, &group_by->aggregates, groups, op, err));
    group_table_release(&reader->table);
    group_heap_release(&reader->heap);
    return true;
}

static bool store_bags(Op *op, Error *err) {
    GroupReader *reader = op->local;
    States states = table_input(reader).states;
    TRY(stored_bags_add(&reader->stored, states, group_count(&reader->table), op, err));
    arena_release(reader->heap.bags);
    return true;
}

static bool make_room(Op *op, Error *err) {
    const GroupBy *group_by = op->global;
    const GroupReader *reader = op->local;
    if (group_count(&reader->table) == 0 ||
        !group_heap_is_crowded(&reader->heap, group_table_bytes(&reader->table), op))
        return true;
    if (group_part_can_split(&reader->part)) return start_split(op, err);
    return !group_by->aggregates.can_store || store_bags(op, err);
}

static bool end_input(Op *op, Error *err) {
    GroupBy *group_by = op->global;
    GroupReader *reader = op->local;
    GroupTable *table = &reader->table;
    if (reader->is_splitting) TRY(group_splits_close(&reader->splits, op, err));
    reader->is_splitting = false;
    if (stored_bags_are_used(&reader->stored)) {
        group_by->stored_count += group_count(table);
        TRY(store_bags(op, err));
        TRY(stored_bags_finish(&reader->stored, table_input(reader).states, op, err));
    }
    if (group_count(table) > 0)
        group_part_restore_hashes(&reader->part, group_rows(table, 0, group_count(table)));
    reader->output = table;
    reader->next_group = 0;
    reader->end_group = group_count(table);
    return true;
}

// Takes one chunk or extent, so that even a huge partition lets the task be paused or cancelled.
static bool combine_more(Op *op, Error *err) {
    GroupReader *reader = op->local;
    RowSpan rows;
    TRY(group_feed_next(&reader->part.feed, &reader->extent, &rows, err));
    if (rows.count == 0) return end_input(op, err);
    return make_room(op, err) && combine_rows(op, rows, err);
}

// ---- Giving groups

static bool read_groups(Op *op, const GroupTable *table, RowSpan rows, Batch *out, Error *err) {
    const GroupBy *group_by = op->global;
    States states = group_states(table, rows.first);
    bool unhashed = false;
    TRY(batch_alloc(op->shared->node->outputs.count, rows.count, op->scratch, out, err));
    for (uint32_t i = 0; i < out->column_count; i++) {
        GroupOutput output = group_by->outputs[i];
        if (!output.is_key) {
            TRY(aggregate_set_finish(&group_by->aggregates, output.index, states, rows.count,
                                     op->scratch, &out->columns[i], err));
            continue;
        }
        if (!unhashed) TRY(rows_unhash_keys(&group_by->keys, &rows, op->scratch, err));
        unhashed = true;
        TRY(rows_read(&group_by->keys, output.index, rows, op->scratch, &out->columns[i], err));
    }
    return true;
}

static bool next(Op *op, Batch *out, Step *step, Error *err) {
    GroupReader *reader = op->local;
    *step = STEP_HAS_MORE;
    if (!reader->output) return combine_more(op, err);
    size_t count = MIN(reader->end_group - reader->next_group, op->shared->options->batch_rows);
    if (count > 0) {
        RowSpan rows = group_rows(reader->output, reader->next_group, (uint32_t)count);
        reader->next_group += count;
        if (reader->cutoff)
            TRY(group_cutoff_select(reader->cutoff, reader->output, &rows, op->scratch, err));
        return rows.count == 0 || read_groups(op, reader->output, rows, out, err);
    }

    // The groups borrowed their text from the partition, which is why it has lived until now.
    group_feed_free(&reader->part.feed);
    if (group_splits_next(&reader->splits, &reader->part)) return open_part(op, err);
    *step = STEP_NEEDS_INPUT;
    return true;
}

const SourceOps group_source = {
    .begin = begin, .init_local = init_local, .open_morsel = open_morsel, .next = next};

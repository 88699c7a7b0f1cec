#include "exec/sort/sort.h"

#include "exec/operators.h"
#include "exec/sort/disk_ranges.h"
#include "table/threshold.h"

typedef struct SortColumns {
    ColumnList ids;
    ARRAY(RowColumn) columns;
} SortColumns;

static bool add_column(const Operator *shared, SortColumns *list, SortKey key, Error *err) {
    const ColumnInfo *info = &shared->plan->columns.items[key.column];
    RowColumn column = {.type = info->type,
                        .bounds = info->bounds,
                        .descending = key.descending,
                        .nulls_first = key.nulls_first};
    return ARRAY_PUSH(shared->arena, &list->ids, key.column, err) &&
           ARRAY_PUSH(shared->arena, &list->columns, column, err);
}

static bool place_output(const Operator *shared, const SortColumns *keys, SortColumns *payload,
                         ColumnId column, SortOutput *out, Error *err) {
    for (uint32_t i = 0; i < keys->ids.count; i++) {
        *out = (SortOutput){.is_key = true, .field = i};
        if (keys->ids.items[i] == column && row_key_reads_back(keys->columns.items[i].type))
            return true;
    }
    *out = (SortOutput){.field = payload->ids.count};
    return add_column(shared, payload, (SortKey){.column = column}, err);
}

static bool make_layout(const Operator *shared, const SortColumns *list, RowUse use,
                        RowLayout *layout, uint32_t **positions, Error *err) {
    ColumnList inputs = shared->node->inputs.items[0]->outputs;
    TRY(column_positions(list->ids, inputs, shared->arena, positions, err));
    return row_layout_init(layout, use, list->columns.items, list->ids.count, shared->arena, err);
}

bool sort_init(Sort *sort, const Operator *shared, const SortRequest *request, Error *err) {
    *sort = (Sort){.limit = request->limit, .keeps_ties = request->keeps_ties};
    SortColumns keys = {0};
    for (uint32_t i = 0; i < request->key_count; i++)
        TRY(add_column(shared, &keys, request->keys[i], err));
    SortColumns payload = {0};
    ColumnList outputs = request->outputs;
    TRY(sort->outputs = arena_array(shared->arena, outputs.count, sizeof(SortOutput), err));
    for (uint32_t i = 0; i < outputs.count; i++)
        TRY(place_output(shared, &keys, &payload, outputs.items[i], &sort->outputs[i], err));

    TRY(make_layout(shared, &keys, ROW_ORDER, &sort->key, &sort->key_positions, err));
    TRY(make_layout(shared, &payload, ROW_VALUES, &sort->payload, &sort->payload_positions, err));
    sort->payload_offset = SORT_KEY_OFFSET + row_words(&sort->key);
    sort->row_words = sort->payload_offset + row_words(&sort->payload);
    TRY(order_init(&sort->order, &sort->key, shared->arena, err));
    order_set_partition(&sort->order, &sort->key, request->partition_key_count);
    return disk_ranges_init(sort, shared, err);
}

static size_t count_rows(const Sort *sort, const Chunk *chunk) {
    size_t words = 0;
    for (; chunk; chunk = chunk->next)
        words += chunk->word_count;
    return words / sort->row_words;
}

bool sort_reserve_entries(Region *region, size_t count, Error *err) {
    if (count > UINT32_MAX)
        return FAIL(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED, "too many rows for one range of a sort");
    return region_reserve(region, 2 * count * sizeof(SortEntry), 0, err);
}

bool sort_chunks(const Sort *sort, const Chunk *const *lists, size_t list_count, Region *region,
                 size_t *count, Error *err) {
    *count = 0;
    for (size_t i = 0; i < list_count; i++)
        *count += count_rows(sort, lists[i]);
    TRY(sort_reserve_entries(region, *count, err));

    SortEntry *entries = region->data;
    SortEntry *next = entries;
    for (size_t i = 0; i < list_count; i++)
        for (const Chunk *chunk = lists[i]; chunk; chunk = chunk->next)
            for (size_t word = 0; word < chunk->word_count; word += sort->row_words)
                next++->row = chunk->words + word;
    order_sort(&sort->order, entries, entries + *count, *count);
    return true;
}

void sort_gather(const Sort *sort, const SortEntry *entries, size_t count, uint64_t *rows) {
    sort_kernels()->gather(entries, sort->row_words, count, rows);
}

static Partitions *ranges_of(const Sort *sort, uint32_t task) {
    return sort->range_bits > 0 ? sort->tasks[task]->ranges : sort->tasks[task]->store;
}

bool range_buffers_init(RangeBuffers *buffers, Arena *arena, Error *err) {
    return region_init(&buffers->entries, arena, err) && region_init(&buffers->loaded, arena, err);
}

size_t sort_range_count(const Sort *sort) {
    return sort_is_on_disk(sort) ? sort->disk_ranges.count : (size_t)1 << sort->range_bits;
}

bool sort_range_ends_partition(const Sort *sort, size_t range) {
    if (sort_is_on_disk(sort)) return sort->disk_ranges.items[range].ends_partition;
    return range + 1 == sort_range_count(sort) || sort->splitters.items[range].ends_partition;
}

size_t sort_range_rows(const Sort *sort, size_t range) {
    if (sort_is_on_disk(sort)) return sort->disk_ranges.items[range].rows.row_count;
    size_t count = 0;
    for (uint32_t i = 0; i < sort->task_count; i++)
        count += count_rows(sort, partitions_chunks(ranges_of(sort, i), range));
    return count;
}

bool sort_range(const Op *op, size_t range, RangeBuffers *buffers, size_t *count, Error *err) {
    const Sort *sort = op->global;
    if (sort_is_on_disk(sort)) {
        TRY(disk_range_load(op, &sort->disk_ranges.items[range], buffers, err));
        SortEntry *entries = buffers->entries.data;
        *count = sort_range_rows(sort, range);
        order_sort(&sort->order, entries, entries + *count, *count);
        return true;
    }
    const Chunk **lists = arena_array(op->scratch, sort->task_count, sizeof(Chunk *), err);
    TRY(lists);
    for (uint32_t i = 0; i < sort->task_count; i++)
        lists[i] = partitions_chunks(ranges_of(sort, i), range);
    return sort_chunks(sort, lists, sort->task_count, &buffers->entries, count, err);
}

void sort_free_range(const Sort *sort, size_t range) {
    if (sort_is_on_disk(sort)) return;
    for (uint32_t i = 0; i < sort->task_count; i++)
        partitions_free(ranges_of(sort, i), range);
}

void sort_unflip_keys(const Sort *sort, uint64_t *rows, size_t count) {
    for (size_t word = 0; word < sort->key.words.count; word++) {
        uint64_t flip = sort->key.words.items[word].flip;
        for (size_t i = 0; flip != 0 && i < count; i++)
            rows[i * sort->row_words + SORT_KEY_OFFSET + word] ^= flip;
    }
}

bool sort_read_output(const Sort *sort, uint32_t output, const uint64_t *rows, uint32_t count,
                      Arena *scratch, Vector *out, Error *err) {
    SortOutput place = sort->outputs[output];
    size_t offset = place.is_key ? SORT_KEY_OFFSET : sort->payload_offset;
    RowSpan span = {.first = rows + offset, .stride = sort->row_words, .count = count};
    return rows_read(place.is_key ? &sort->key : &sort->payload, place.field, span, scratch, out,
                     err);
}

bool sort_read(const Sort *sort, const uint64_t *rows, uint32_t count, uint32_t column_count,
               Arena *scratch, Batch *out, Error *err) {
    TRY(batch_alloc(column_count, count, scratch, out, err));
    for (uint32_t i = 0; i < column_count; i++)
        TRY(sort_read_output(sort, i, rows, count, scratch, &out->columns[i], err));
    return true;
}

void sort_describe(const Operator *shared, Facts *out) {
    const Sort *sort = shared->global;
    facts_add_bytes(out, "Row size", sort->row_words * sizeof(uint64_t));
    if (sort_range_count(sort) > 1) facts_add_count(out, "Ranges", sort_range_count(sort));
}

// The first key becomes one more output, so that it can be read back whatever its type.
static bool init_with_threshold(Sort *sort, const Operator *shared, SortRequest request,
                                Error *err) {
    ColumnList outputs = request.outputs;
    SortKey key = request.keys[0];
    request.outputs = (ColumnList){0};
    for (uint32_t i = 0; i < outputs.count; i++)
        TRY(ARRAY_PUSH(shared->arena, &request.outputs, outputs.items[i], err));
    TRY(ARRAY_PUSH(shared->arena, &request.outputs, key.column, err));
    TRY(sort_init(sort, shared, &request, err));
    sort->threshold_output = outputs.count;
    return threshold_new(key.descending, key.nulls_first, shared->arena, &sort->threshold, err);
}

static bool init(Operator *shared, Error *err) {
    const SortPlan *plan = &shared->node->sort;
    SortRequest request = {.keys = plan->keys.items,
                           .key_count = plan->keys.count,
                           .outputs = shared->node->outputs,
                           .limit = plan->limit};
    TRY(shared->global = arena_alloc(shared->arena, sizeof(Sort), err));
    if (plan->has_threshold) return init_with_threshold(shared->global, shared, request, err);
    return sort_init(shared->global, shared, &request, err);
}

const OperatorOps sort_operator = {
    .init = init, .sink = &sort_sink, .source = &sort_source, .describe = sort_describe};

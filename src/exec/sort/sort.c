#include "exec/sort/sort.h"

#include "exec/operators.h"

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

static bool init(Operator *shared, Error *err) {
    const PlanNode *node = shared->node;
    Sort *sort = arena_alloc(shared->arena, sizeof *sort, err);
    TRY(shared->global = sort);
    SortColumns keys = {0};
    for (uint32_t i = 0; i < node->sort.keys.count; i++)
        TRY(add_column(shared, &keys, node->sort.keys.items[i], err));
    SortColumns payload = {0};
    TRY(sort->outputs = arena_array(shared->arena, node->outputs.count, sizeof(SortOutput), err));
    for (uint32_t i = 0; i < node->outputs.count; i++)
        TRY(place_output(shared, &keys, &payload, node->outputs.items[i], &sort->outputs[i], err));

    TRY(make_layout(shared, &keys, ROW_ORDER, &sort->key, &sort->key_positions, err));
    TRY(make_layout(shared, &payload, ROW_VALUES, &sort->payload, &sort->payload_positions, err));
    sort->payload_offset = SORT_KEY_OFFSET + row_words(&sort->key);
    sort->row_words = sort->payload_offset + row_words(&sort->payload);
    return order_init(&sort->order, &sort->key, shared->arena, err);
}

bool sort_chunks(const Sort *sort, const Chunk *const *lists, size_t list_count, Region *region,
                 size_t *count, Error *err) {
    *count = 0;
    for (size_t i = 0; i < list_count; i++)
        for (const Chunk *chunk = lists[i]; chunk; chunk = chunk->next)
            *count += chunk->word_count / sort->row_words;
    if (*count > UINT32_MAX)
        return FAIL(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED, "too many rows for one range of a sort");
    TRY(region_reserve(region, 2 * *count * sizeof(SortEntry), 0, err));

    SortEntry *entries = region->data;
    SortEntry *next = entries;
    for (size_t i = 0; i < list_count; i++)
        for (const Chunk *chunk = lists[i]; chunk; chunk = chunk->next)
            for (size_t word = 0; word < chunk->word_count; word += sort->row_words)
                next++->row = chunk->words + word;
    order_sort(&sort->order, entries, entries + *count, *count);
    return true;
}

bool sort_gather(const Sort *sort, const SortEntry *entries, size_t count, Arena *scratch,
                 uint64_t **rows, Error *err) {
    const uint64_t **pointers = arena_buffer(scratch, count, sizeof(uint64_t *), err);
    TRY(pointers);
    TRY(*rows = arena_buffer(scratch, count, sort->row_words * sizeof(uint64_t), err));
    for (size_t i = 0; i < count; i++)
        pointers[i] = entries[i].row;
    pack_kernels()->gather_rows(pointers, sort->row_words, count, *rows);
    return true;
}

static void describe(const Operator *shared, Buffer *out) {
    const Sort *sort = shared->global;
    buffer_format(out, "row: %zu bytes", sort->row_words * sizeof(uint64_t));
    if (sort->range_bits > 0) buffer_format(out, ", %u ranges", 1U << sort->range_bits);
}

const OperatorOps sort_operator = {
    .init = init, .sink = &sort_sink, .source = &sort_source, .describe = describe};

#include "table/write/row_sort.h"

#include "base/cancel_watch.h"
#include "expr/aggregates/state/keys.h"
#include "expr/aggregates/state/sort_by_key.h"

typedef struct KeyedRow {
    String key;
    RowPlace place;
} KeyedRow;

static bool batch_keys(const AggregateCall *call, const RowOrder *order, const Batch *batch,
                       Arena *arena, const String **out, Error *err) {
    Batch picked;
    TRY(batch_pick(batch, order->columns, order->count, arena, &picked, err));
    for (Vector *key = picked.columns; key < picked.columns + order->count; key++)
        TRY(vector_flatten(key, batch->row_count, arena, key, err));
    return keys_for_order(call, picked.columns, batch->row_count, arena, out, err);
}

bool split_sort(PartitionSplit *split, uint32_t batch_count, const RowOrder *order, Arena *arena,
                const String ***keys, Error *err) {
    AggregateCall call = {.name = "the table",
                          .arg_count = order->count,
                          .order_count = order->count,
                          .order = order->directions,
                          .session = order->session};
    uint32_t count = split->starts[split->part_count];
    const String **by_batch = (const String **)arena_array(arena, batch_count, sizeof(void *), err);
    KeyedRow *rows = arena_buffer(arena, count, sizeof *rows, err);
    SortEntry *entries = arena_buffer(arena, count, sizeof *entries, err);
    SortEntry *spare = arena_buffer(arena, count, sizeof *spare, err);
    *keys = (const String **)arena_buffer(arena, count, sizeof(void *), err);
    TRY(by_batch && rows && entries && spare && *keys);
    for (uint32_t i = 0; i < batch_count; i++)
        TRY(cancel_check_thread(err) &&
            batch_keys(&call, order, &split->batches[i], arena, &by_batch[i], err));
    for (uint32_t i = 0; i < count; i++) {
        TRY(cancel_check_at(i, err));
        RowPlace place = split->rows[i];
        rows[i] = (KeyedRow){by_batch[place.batch][place.row], place};
        entries[i] = (SortEntry){.row = rows[i].key.words};
    }
    for (uint32_t part = 0; part < split->part_count; part++) {
        uint32_t start = split->starts[part];
        TRY(sort_by_key(&call, 0, entries + start, spare, split->starts[part + 1] - start, err));
    }
    for (uint32_t i = 0; i < count; i++) {
        TRY(cancel_check_at(i, err));
        const KeyedRow *row = (const KeyedRow *)entries[i].row;
        split->rows[i] = row->place;
        (*keys)[i] = &row->key;
    }
    return true;
}

#include "exec/exchange/boundaries.h"

#include "base/stable_sort.h"
#include "exec/exchange/stream_format.h"
#include "vector/order_key.h"

typedef struct KeyRow {
    const ExchangePlan *plan;
    const Vector *keys;
    uint32_t row, task;
} KeyRow;

typedef ARRAY(KeyRow) KeyRows;

static int compare_key(SortKey key, const Vector *a, size_t a_row, const Vector *b, size_t b_row) {
    int a_is_valid = validity_get(a->validity, a_row),
        b_is_valid = validity_get(b->validity, b_row);
    if (!a_is_valid || !b_is_valid)
        return key.nulls_first ? a_is_valid - b_is_valid : b_is_valid - a_is_valid;
    Storage storage = type_storage(a->type);
    size_t width = storage_width(storage);
    int order = storage_compare(storage, (const char *)a->values + a_row * width,
                                (const char *)b->values + b_row * width);
    return key.descending ? (order < 0) - (order > 0) : order;
}

static int compare_rows(const void *left, const void *right) {
    const KeyRow *a = left, *b = right;
    for (uint32_t i = 0; i < a->plan->keys.count; i++) {
        int order = compare_key(a->plan->keys.items[i], &a->keys[i], a->row, &b->keys[i], b->row);
        if (order != 0) return order;
    }
    return a->plan->splits_ties ? (a->task > b->task) - (a->task < b->task) : 0;
}

void boundaries_route(const Boundaries *boundaries, const Batch *keys, OutputNumber *outputs) {
    KeyRow row = {.plan = boundaries->plan, .keys = keys->columns, .task = boundaries->plan->task};
    for (; row.row < keys->row_count; row.row++) {
        uint32_t low = 0, high = boundaries->count;
        while (low < high) {
            uint32_t middle = (low + high) / 2;
            if (compare_rows(&boundaries->rows[middle], &row) <= 0)
                low = middle + 1;
            else
                high = middle;
        }
        outputs[row.row] = (OutputNumber)low;
    }
}

// ---- Choosing

static double draw_of(KeyRow row) {
    return ((const double *)row.keys[row.plan->keys.count].values)[row.row];
}

static bool add_batch(const WireSchema *schema, const WireBatch *sent, KeyRow model, Arena *arena,
                      KeyRows *rows, Error *err) {
    for (uint32_t first = 0; first < sent->row_count; first += BATCH_MAX_ROWS) {
        Batch batch;
        uint32_t count = MIN(sent->row_count - first, BATCH_MAX_ROWS);
        TRY(wire_batch_rows(schema, sent, first, count, arena, &batch, err));
        for (uint32_t i = 0; i < batch.column_count; i++)
            if (type_needs_order_key(batch.columns[i].type))
                TRY(order_keys(&batch.columns[i], count, arena, &batch.columns[i], err));
        model.keys = batch.columns;
        for (model.row = 0; model.row < count; model.row++)
            TRY(ARRAY_PUSH(arena, rows, model, err));
    }
    return true;
}

// A task has sent its rows with the lowest draws. Up to the least draw at which some task has
// stopped, none is missing, so those rows are an even sample however the tasks differ in size.
static bool read_samples(const Plan *plan, const ExchangeInput *samples, Arena *arena, KeyRows *out,
                         Error *err) {
    const ExchangePlan *exchange = &plan->exchange;
    ColumnList columns = {0};
    for (uint32_t i = 0; i < exchange->keys.count; i++)
        TRY(ARRAY_PUSH(arena, &columns, exchange->keys.items[i].column, err));
    WireSchema schema;
    TRY(ARRAY_PUSH(arena, &columns, exchange->sample_draw, err));
    TRY(wire_schema_new(plan, columns, arena, &schema, err));

    double cutoff = 1;
    for (uint32_t task = 0; task < samples->stream_count; task++) {
        WireBatches batches = {0};
        uint32_t count_before = out->count;
        TRY(wire_read_batches(&schema, samples->streams[task], arena, &batches, err));
        for (uint32_t i = 0; i < batches.count; i++)
            TRY(add_batch(&schema, &batches.items[i], (KeyRow){.plan = exchange, .task = task},
                          arena, out, err));
        if (out->items && out->count - count_before >= exchange->sample_rows)
            cutoff = MIN(cutoff, draw_of(out->items[out->count - 1]));
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < out->count; i++)
        if (draw_of(out->items[i]) <= cutoff) out->items[kept++] = out->items[i];
    out->count = kept;
    return true;
}

bool boundaries_choose(const Plan *plan, const ExchangeInput *samples, Arena *arena,
                       Boundaries *out, Error *err) {
    *out = (Boundaries){.plan = &plan->exchange};
    KeyRows sample = {0};
    TRY(read_samples(plan, samples, arena, &sample, err));
    if (sample.count == 0) return true;
    stable_sort(sample.items, sample.count, sizeof(KeyRow), compare_rows);
    uint32_t output_count = plan->exchange.output_count;
    KeyRow *rows = arena_array(arena, output_count - 1, sizeof *rows, err);
    TRY(out->rows = rows);
    for (size_t output = 1; output < output_count; output++)
        rows[out->count++] = sample.items[output * sample.count / output_count];
    return true;
}

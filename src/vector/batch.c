#include "vector/batch.h"

bool batch_alloc(uint32_t column_count, uint32_t row_count, Arena *scratch, Batch *out,
                 Error *err) {
    Vector *columns = arena_array(scratch, column_count, sizeof *columns, err);
    TRY(columns);
    *out = (Batch){.columns = columns, .column_count = column_count, .row_count = row_count};
    return true;
}

bool batch_pick(const Batch *batch, const uint32_t *positions, uint32_t count, Arena *scratch,
                Batch *out, Error *err) {
    const Vector *columns = batch->columns;
    TRY(batch_alloc(count, batch->row_count, scratch, out, err));
    for (uint32_t i = 0; i < count; i++)
        out->columns[i] = columns[positions[i]];
    return true;
}

bool selector_apply(Selector *selector, const Vector *column, Arena *scratch, Vector *out,
                    Error *err) {
    const uint32_t *codes = column->encoding == ENCODING_DICTIONARY ? column->index : NULL;
    if (codes && codes == selector->codes) {
        *out = *column;
        out->index = selector->selected_codes;
        return true;
    }
    TRY(vector_select(column, selector->rows, selector->count, scratch, out, err));
    if (!codes) return true;
    selector->codes = codes;
    selector->selected_codes = out->index;
    return true;
}

bool batch_select(const Batch *batch, const uint32_t *selection, uint32_t count, Arena *scratch,
                  Batch *out, Error *err) {
    const Vector *columns = batch->columns;
    TRY(batch_alloc(batch->column_count, count, scratch, out, err));
    Selector selector = {.rows = selection, .count = count};
    for (uint32_t i = 0; i < out->column_count; i++)
        TRY(selector_apply(&selector, &columns[i], scratch, &out->columns[i], err));
    return true;
}

bool batch_slice(const Batch *batch, uint32_t first, uint32_t count, Arena *scratch, Batch *out,
                 Error *err) {
    const Vector *columns = batch->columns;
    TRY(batch_alloc(batch->column_count, count, scratch, out, err));
    for (uint32_t i = 0; i < out->column_count; i++)
        TRY(vector_slice(&columns[i], first, count, scratch, &out->columns[i], err));
    return true;
}

bool batch_copy(const Batch *batch, Arena *arena, Batch *out, Error *err) {
    const Vector *columns = batch->columns;
    TRY(batch_alloc(batch->column_count, batch->row_count, arena, out, err));
    for (uint32_t i = 0; i < out->column_count; i++)
        TRY(vector_copy(&columns[i], out->row_count, arena, &out->columns[i], err));
    return true;
}

#include "table/scan_filter.h"

static bool make_filter(ExprList conditions, const ScanRequest *request, Arena *arena, Filter **out,
                        Error *err) {
    *out = NULL;
    return conditions.count == 0 ||
           filter_new(conditions.items, conditions.count, request->columns, arena, out, err);
}

static bool column_is_known(const ScanRequest *request, const bool *is_known, ColumnId column) {
    for (uint32_t slot = 0; slot < request->columns.count; slot++)
        if (request->columns.items[slot] == column && is_known[slot]) return true;
    return false;
}

bool scan_filter_of_known(const ScanRequest *request, const bool *is_known, Arena *arena,
                          Filter **out, Error *err) {
    ExprList decided = {0};
    for (uint32_t i = 0; i < request->filters.count; i++) {
        const Expr *condition = request->filters.items[i];
        ColumnList columns = {0};
        TRY(expr_collect_columns(condition, arena, &columns, err));
        bool is_decided = !expr_is_volatile(condition);
        for (uint32_t c = 0; is_decided && c < columns.count; c++)
            is_decided = column_is_known(request, is_known, columns.items[c]);
        if (is_decided) TRY(ARRAY_PUSH(arena, &decided, condition, err));
    }
    return make_filter(decided, request, arena, out, err);
}

bool scan_filter_of_all(const ScanRequest *request, Arena *arena, Filter **out, Error *err) {
    return make_filter(request->filters, request, arena, out, err);
}

bool scan_filter_apply(Filter *filter, const ScanRequest *request, Arena *scratch, Batch *batch,
                       Error *err) {
    uint32_t count = batch->row_count;
    uint32_t *selection = NULL;
    if (filter) {
        TRY(selection = arena_buffer(scratch, count, sizeof *selection, err));
        TRY(filter_select(filter, batch, scratch, selection, &count, err));
    }
    batch->column_count = request->output_count;
    if (count == 0) batch->row_count = 0;
    return count == batch->row_count || batch_select(batch, selection, count, scratch, batch, err);
}

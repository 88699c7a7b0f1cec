#include "table/files/path_filter.h"

static const ColumnSupply *supply_at(const PathFilter *filter, uint32_t slot) {
    return &filter->set->supplies.items[filter->request->positions[slot]];
}

static bool is_from_path(const PathFilter *filter, ColumnId column) {
    ColumnList columns = filter->request->columns;
    for (uint32_t slot = 0; slot < columns.count; slot++)
        if (columns.items[slot] == column) return supply_at(filter, slot)->role == ROLE_PATH;
    return false;
}

bool path_filter_init(PathFilter *filter, const FileSet *set, const ScanRequest *request,
                      Arena *arena, Error *err) {
    *filter = (PathFilter){.set = set, .request = request};
    ExprList decided = {0};
    for (uint32_t i = 0; i < request->filters.count; i++) {
        const Expr *condition = request->filters.items[i];
        ColumnList columns = {0};
        TRY(expr_collect_columns(condition, arena, &columns, err));
        bool is_decided = !expr_is_volatile(condition);
        for (uint32_t c = 0; is_decided && c < columns.count; c++)
            is_decided = is_from_path(filter, columns.items[c]);
        if (is_decided) TRY(ARRAY_PUSH(arena, &decided, condition, err));
    }
    if (decided.count == 0) return true;
    TRY(filter->scratch = arena_child(arena, NULL, err));
    return filter_new(decided.items, decided.count, request->columns, arena, &filter->conditions,
                      err);
}

bool path_filter_rules_out(const PathFilter *filter, const TableFile *file) {
    if (!filter->conditions) return false;
    Arena *scratch = filter->scratch;
    arena_reset(scratch);
    Error ignored;
    Batch row;
    TRY(batch_alloc(filter->request->columns.count, 1, scratch, &row, &ignored));
    for (uint32_t slot = 0; slot < row.column_count; slot++) {
        const ColumnSupply *supply = supply_at(filter, slot);
        if (supply->role == ROLE_PATH)
            row.columns[slot] = vector_constant(&supply->values[file - filter->set->files]);
    }
    uint32_t *selection = arena_buffer(scratch, 1, sizeof *selection, &ignored);
    uint32_t count;
    TRY(selection && filter_select(filter->conditions, &row, scratch, selection, &count, &ignored));
    return count == 0;
}

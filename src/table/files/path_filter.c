#include "table/files/path_filter.h"

static const ColumnSupply *supply_at(const PathFilter *filter, uint32_t slot) {
    return &filter->set->supplies.items[filter->request->positions[slot]];
}

bool path_filter_init(PathFilter *filter, const FileSet *set, const ScanRequest *request,
                      Arena *arena, Error *err) {
    *filter = (PathFilter){.set = set, .request = request};
    bool *is_from_path = arena_array(arena, request->columns.count, sizeof *is_from_path, err);
    TRY(is_from_path);
    for (uint32_t slot = 0; slot < request->columns.count; slot++)
        is_from_path[slot] = supply_at(filter, slot)->role == ROLE_PATH;
    TRY(scan_filter_of_known(request, is_from_path, arena, &filter->conditions, err));
    if (filter->conditions) TRY(filter->scratch = arena_child(arena, NULL, err));
    return true;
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

#include "table/travel.h"

bool table_can_travel(const Table *table) {
    return table->travel != NULL;
}

bool table_split(const Table *table, const SplitRequest *request, Arena *arena, TableShares *out,
                 Error *err) {
    assert(table_can_travel(table) && request->wanted > 0);
    *out = (TableShares){0};
    return table->travel->split(table, request, arena, out, err);
}

bool cut_evenly(const uint64_t *weights, uint32_t count, uint32_t wanted, Arena *arena, Cuts *out,
                Error *err) {
    uint32_t share_count = MAX(MIN(count, wanted), 1);
    uint32_t *starts = arena_array(arena, (size_t)share_count + 1, sizeof *starts, err);
    TRY(starts);
    UInt128 left = 0;
    for (uint32_t i = 0; i < count; i++)
        left += weights[i];
    // Each share aims at its part of what is left, so one huge piece does not starve those after
    // it.
    for (uint32_t share = 0, next = 0; share < share_count; share++) {
        uint32_t later_shares = share_count - share - 1;
        UInt128 target = left / (later_shares + 1), taken = 0;
        for (; next < count - later_shares; next++) {
            bool is_nearer_without = taken + weights[next] / 2 >= target;
            if (later_shares > 0 && next > starts[share] && is_nearer_without) break;
            taken += weights[next];
        }
        left -= taken;
        starts[share + 1] = next;
    }
    *out = (Cuts){starts, share_count};
    return true;
}

bool crate_column_item(Crate *crate, void *item) {
    TableColumn *column = item;
    ALL_FIELDS(TableColumn, column->name, column->type, column->unsupported, column->origin,
               column->is_twin, column->is_hidden);
    return crate_text(crate, &column->name) && crate_type(crate, &column->type) &&
           crate_text_or_null(crate, &column->unsupported) && crate_bool(crate, &column->is_twin) &&
           crate_bool(crate, &column->is_hidden);
}

static bool carry_table(Crate *crate, void *pointer) {
    const Table **table = (const Table **)pointer;
    const char *kind = crate_is_reading(crate) ? NULL : (*table)->travel->name;
    TRY(crate_text(crate, &kind));
    if (!crate_is_reading(crate)) return (*table)->travel->carry(crate, table);
    for (const TableTravel *const *known = crate->site->kinds; *known; known++)
        if (strcmp((*known)->name, kind) == 0) return (*known)->carry(crate, table);
    return CRATE_FAIL(crate, "the kind of a table");
}

bool crate_table(Crate *crate, const Table **table) {
    return CRATE_SHARED_OBJECT(crate, *table, carry_table) && CRATE_CHECK(crate, *table, "a table");
}

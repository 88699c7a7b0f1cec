// Makes the key filters that a hash join gives the scans below its probe side.
#include "exec/allowance.h"
#include "exec/join/wiring.h"

static Bounds key_bounds(const JoinWiring *wiring, uint32_t key) {
    Bounds bounds = {0};
    for (uint32_t i = 0; i < wiring->task_count; i++) {
        Bounds seen = wiring->tasks[i]->key_bounds[key];
        if (seen.has_range) bounds = bounds.has_range ? bounds_union(bounds, seen) : seen;
    }
    return bounds;
}

bool join_plan_filters(const Operator *shared, uint64_t row_count, bool *need_keys, Error *err) {
    const Join *join = shared->global;
    JoinWiring *wiring = join->wiring;
    uint32_t key_count = join->plan->keys.count;
    if (!shared->key_filters || key_count == 0) return true; // A piece's table filters no scan.
    size_t most_bytes = operator_allowance(shared) / 4 / key_count;
    TRY(wiring->filters = arena_array(shared->arena, key_count, sizeof(KeyFilter), err));
    for (uint32_t i = 0; i < key_count; i++) {
        const JoinKey *key = &join->plan->keys.items[i];
        if (!join_key_makes_filter(key)) continue;
        KeyFilterSlot *slot = &shared->key_filters[key->filter];
        KeyFilter *filter = &wiring->filters[i];
        size_t bytes = key_filter_init(filter, key->right->type, key_bounds(wiring, i), row_count,
                                       slot->scan_rows, most_bytes, join->key.seed);
        slot->filter = filter;
        if (bytes == 0) continue;
        void *memory = join_reserve_zeros(shared, bytes, err);
        TRY(memory);
        key_filter_place(filter, memory);
        *need_keys = true;
    }
    return true;
}

bool join_fill_filters(const Join *join, RowSpan rows, Arena *scratch, Error *err) {
    for (uint32_t i = 0; i < join->plan->keys.count; i++) {
        KeyFilter *filter = &join->wiring->filters[i];
        if (!key_filter_has_set(filter)) continue;
        Vector keys;
        TRY(rows_read(&join->key, i, rows, scratch, &keys, err));
        TRY(key_filter_add(filter, &keys, scratch, err));
    }
    return true;
}

#include "exec/aggregate/group_families.h"

bool group_families_new(const RowLayout *group_keys, uint32_t key_count, Arena *arena,
                        const GroupFamilies **out, Error *err) {
    *out = NULL;
    RowColumn *columns = arena_array(arena, key_count, sizeof *columns, err);
    TRY(columns);
    for (uint32_t i = 0; i < key_count; i++) {
        columns[i] = group_keys->fields[i].column;
        if (!row_key_reads_back(columns[i].type)) return true;
    }
    GroupFamilies *families = arena_alloc(arena, sizeof *families, err);
    TRY(*out = families);
    families->group_keys = group_keys;
    return row_layout_init_keys(&families->keys, group_keys->seed, columns, key_count, arena, err);
}

bool group_families_hash(const GroupFamilies *families, const Vector *keys, uint32_t count,
                         Arena *scratch, const uint64_t **out, Error *err) {
    PackedColumns packed;
    TRY(rows_pack(&families->keys, keys, count, scratch, &packed, err));
    uint64_t *hashed;
    TRY(rows_make_keys(&families->keys, packed, scratch, &hashed, err));
    *out = hashed;
    return true;
}

// Replaces at most a batch of groups by the hashed keys of their families.
static bool read_family_keys(const GroupFamilies *families, RowSpan *rows, Arena *scratch,
                             Error *err) {
    Vector *keys = arena_array(scratch, families->keys.field_count, sizeof *keys, err);
    TRY(keys && rows_unhash_keys(families->group_keys, rows, scratch, err));
    for (uint32_t i = 0; i < families->keys.field_count; i++)
        TRY(rows_read(families->group_keys, i, *rows, scratch, &keys[i], err));
    rows->stride = row_words(&families->keys);
    return group_families_hash(families, keys, rows->count, scratch, &rows->first, err);
}

bool group_families_measure(const GroupFamilies *families, RowSpan *groups, Arena *scratch,
                            uint64_t **sizes, Error *err) {
    TRY(*sizes = arena_array(scratch, groups->count, sizeof **sizes, err));
    uint64_t *hashes = arena_buffer(scratch, groups->count, sizeof *hashes, err);
    GroupTable *table = hashes ? arena_alloc(scratch, sizeof *table, err) : NULL;
    // A family's one word of state is the number of its first group, plus one.
    TRY(table && group_table_init(table, row_shape(&families->keys), 1, 0, false, scratch, err));
    Arena *batch_arena = arena_child(scratch, NULL, err);
    TRY(batch_arena);
    for (uint32_t first = 0; first < groups->count; first += BATCH_MAX_ROWS) {
        arena_reset(batch_arena);
        RowSpan rows = {groups->first + first * groups->stride, groups->stride,
                        MIN(groups->count - first, BATCH_MAX_ROWS)};
        TRY(read_family_keys(families, &rows, batch_arena, err));
        uint32_t *found;
        TRY(group_table_find(table, rows, batch_arena, &found, err));
        States states = group_states(table, table->view.rows);
        for (uint32_t i = 0; i < rows.count; i++) {
            uint64_t *first_group = state_at(states, found[i]);
            if (*first_group == 0) *first_group = first + i + 1;
            (*sizes)[*first_group - 1]++;
            hashes[first + i] = rows.first[i * rows.stride];
        }
    }
    *groups = (RowSpan){hashes, 1, groups->count};
    return true;
}

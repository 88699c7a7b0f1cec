#include "exec/join/hash_lookup.h"

#include "kernel/gather.h"

bool hash_lookup_init(HashLookup *lookup, const Join *join, Arena *arena, Error *err) {
    *lookup = (HashLookup){.join = join, .table = join->state};
    return region_init(&lookup->dictionary_entries, arena, err);
}

static bool look_up_packed(const HashLookup *lookup, PackedColumns packed, Arena *scratch,
                           uint32_t *entries, Error *err) {
    const HashTable *table = lookup->table;
    const RowLayout *layout = &lookup->join->key;
    const JoinKernels *kernels = join_kernels();
    if (table->kind == INDEX_DENSE) {
        kernels->find_ranks(&table->dense, packed.columns[0], 1, packed.count, table->prefetches,
                            entries);
        return true;
    }
    uint64_t *keys;
    TRY(rows_make_keys(layout, packed, scratch, &keys, err));
    KeyShape shape = row_shape(layout);
    if (table->kind == INDEX_SPREAD) {
        kernels->probe_spread(&table->spread, shape, keys, packed.count, table->prefetches,
                              entries);
        return true;
    }
    uint32_t *pending = arena_buffer(scratch, packed.count, sizeof *pending, err);
    TRY(pending);
    kernels->probe(&table->directory, shape, keys, packed.count, table->prefetches, pending,
                   entries);
    return true;
}

static bool look_up_rows(const HashLookup *lookup, Batch keys, Arena *scratch, uint32_t *entries,
                         Error *err) {
    uint32_t row_count = keys.row_count;
    uint32_t *rows;
    uint32_t count;
    uint32_t *found = entries;
    TRY(join_split_null_keys(lookup->join, &keys, scratch, &rows, &count, err));
    if (rows) {
        TRY(batch_select(&keys, rows, count, scratch, &keys, err));
        TRY(found = arena_buffer(scratch, count, sizeof *found, err));
    }
    PackedColumns packed;
    TRY(rows_pack(&lookup->join->key, keys.columns, count, scratch, &packed, err));
    TRY(look_up_packed(lookup, packed, scratch, found, err));
    if (!rows) return true;
    memset(entries, 0xFF, row_count * sizeof *entries);
    gather_kernels()->scatter(found, sizeof *found, rows, count, entries);
    return true;
}

// Looks up each value of an encoded key, whichever rows it stands for.
static bool look_up_values(const HashLookup *lookup, const Vector *key, Arena *parent,
                           uint32_t *entries, Error *err) {
    Vector values = *key;
    values.encoding = ENCODING_FLAT;
    Arena *scratch = arena_child(parent, NULL, err);
    TRY(scratch);
    for (uint32_t first = 0; first < values.value_count; first += BATCH_MAX_ROWS) {
        arena_reset(scratch);
        Vector slice;
        Batch keys = {&slice, 1, MIN(BATCH_MAX_ROWS, values.value_count - first)};
        TRY(vector_slice(&values, first, keys.row_count, scratch, &slice, err));
        TRY(look_up_rows(lookup, keys, scratch, entries + first, err));
    }
    return true;
}

// Looks a dictionary up whole once it has served half as many rows as it has values.
static bool learn_dictionary(HashLookup *lookup, const Vector *key, uint32_t rows, Arena *scratch,
                             Error *err) {
    if (key->dictionary_id != lookup->dictionary_id) {
        lookup->dictionary_id = key->dictionary_id;
        lookup->dictionary_rows = 0;
        lookup->knows_dictionary = false;
    }
    lookup->dictionary_rows += rows;
    if (lookup->knows_dictionary || lookup->dictionary_rows * 2 < key->value_count) return true;
    TRY(region_reserve(&lookup->dictionary_entries, key->value_count * sizeof(uint32_t), 0, err));
    lookup->knows_dictionary = true;
    return look_up_values(lookup, key, scratch, lookup->dictionary_entries.data, err);
}

// A value that no row uses may lie outside the key's bounds. It then packs as some other key, but
// its answer is never read.
bool hash_lookup(HashLookup *lookup, Batch keys, Arena *scratch, uint32_t *entries, Error *err) {
    const Vector *key = &keys.columns[0];
    uint32_t *value_entries = NULL;
    if (keys.column_count == 1 && key->encoding == ENCODING_DICTIONARY && key->dictionary_id) {
        TRY(learn_dictionary(lookup, key, keys.row_count, scratch, err));
        if (lookup->knows_dictionary) value_entries = lookup->dictionary_entries.data;
    } else if (keys.column_count == 1 && key->encoding != ENCODING_FLAT &&
               key->value_count * 2 <= keys.row_count) {
        TRY(value_entries = arena_buffer(scratch, key->value_count, sizeof *value_entries, err));
        TRY(look_up_values(lookup, key, scratch, value_entries, err));
    }
    if (!value_entries) return look_up_rows(lookup, keys, scratch, entries, err);
    VectorView view;
    TRY(vector_view(key, keys.row_count, scratch, &view, err));
    gather_kernels()->gather(value_entries, sizeof *entries, view.index, keys.row_count, entries);
    return true;
}

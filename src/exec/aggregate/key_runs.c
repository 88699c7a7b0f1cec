#include "exec/aggregate/key_runs.h"

// Looking costs about a cycle for each row, which is lost if there are no runs.
enum { BATCHES_BETWEEN_SEARCHES = 31 };

// A run is partitioned with its states, which are larger than a row, so short runs gain nothing.
enum { MIN_RUN_ROWS = 2 };

static bool pack_encoded_runs(const RowLayout *layout, const Vector *key, Arena *scratch,
                              KeyRuns *out, Error *err) {
    Vector values = *key;
    values.encoding = ENCODING_FLAT;
    out->run_ends = key->index;
    return rows_pack(layout, &values, values.value_count, scratch, &out->keys, err);
}

// Equal long strings at different addresses end a run, which only collapses less.
static bool find_runs(const RowLayout *layout, Arena *scratch, KeyRuns *out, Error *err) {
    uint32_t count = out->keys.count;
    uint8_t *is_last = arena_alloc(scratch, count, err);
    uint32_t *last_rows = is_last ? arena_buffer(scratch, count, sizeof *last_rows, err) : NULL;
    TRY(last_rows);
    const KeyKernels *kernels = key_kernels();
    for (size_t i = 0; i < layout->words.count + layout->string_count; i++) {
        size_t item_words = i < layout->words.count ? 1 : STRING_WORDS;
        kernels->mark_changes(out->keys.columns[i], item_words, count, is_last);
    }
    is_last[count - 1] = true;
    uint32_t run_count = (uint32_t)kernels->list_marks(is_last, count, last_rows);
    if (run_count * MIN_RUN_ROWS > count) return true;

    TRY(packed_select(layout, last_rows, run_count, scratch, &out->keys, err));
    for (uint32_t run = 0; run < run_count; run++)
        last_rows[run]++;
    out->run_ends = last_rows;
    return true;
}

bool key_runs_pack(const RowLayout *layout, const Vector *keys, uint32_t count, uint32_t *patience,
                   Arena *scratch, KeyRuns *out, Error *err) {
    *out = (KeyRuns){0};
    if (layout->field_count == 1 && keys[0].encoding == ENCODING_RUNS)
        return pack_encoded_runs(layout, keys, scratch, out, err);
    TRY(rows_pack(layout, keys, count, scratch, &out->keys, err));
    if (*patience > 0) {
        (*patience)--;
        return true;
    }
    TRY(find_runs(layout, scratch, out, err));
    if (!out->run_ends) *patience = BATCHES_BETWEEN_SEARCHES;
    return true;
}

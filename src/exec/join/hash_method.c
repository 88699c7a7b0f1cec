// The hash join. A probe batch goes through in stages: its keys are packed and hashed, looked up,
// and only then expanded into pairs, so each stage's cache misses overlap.
#include "base/size.h"
#include "exec/join/hash_table.h"
#include "kernel/gather.h"

// Where one pair that passes the conditions settles a probe row, a key's build rows are tried in
// rounds of growing length, so that most rows of a heavy key are never paired.
enum { FIRST_ROUND_PAIRS = 16, ROUND_GROWTH = 4 };

typedef struct HashCursor {
    const Join *join;
    const HashTable *table;
    uint32_t batch_rows;
    Evaluator *keys;

    // What each value of the last dictionary matches, once enough of its rows have come.
    uint64_t dictionary_id, dictionary_rows;
    bool knows_dictionary;
    Region dictionary_entries;

    // The batch's rows that have a match, with the entry of each for a build row.
    Pairs matches;
    uint32_t next_match;
    uint32_t pairs_given;            // Of that match, in this round.
    uint32_t round_start, round_end; // Among a key's build rows.
    bool needs_next_round;
} HashCursor;

// The batch needs its share of L2, and a load from beyond it takes longer than the CPU can hide by
// running ahead. 10M probes of wide keys on Zen 3, with prefetching: 1% slower with 1,000 keys, 9%
// faster with 30,000 and 30% faster with a million.
static bool should_prefetch(const Op *op, size_t bytes) {
    JoinPrefetch setting = op->shared->options->join_prefetch;
    if (setting != JOIN_PREFETCH_AUTO) return setting == JOIN_PREFETCH_ON;
    return bytes > machine()->l2_bytes / 2;
}

static bool build_index(Op *op, Join *join, uint32_t step, FinishPhase *phase, Error *err) {
    enum { LAST_DIRECTORY_STEP = 2 };
    HashTable *table = join->state;
    if (table->kind == INDEX_DENSE) return dense_build(op, join, step, phase, err);
    if (table->kind == INDEX_DIRECTORY) {
        TRY(directory_build(op, join, step, phase, err));
        if (step < LAST_DIRECTORY_STEP || !spread_table_suits(op, join, table)) return true;
        table->kind = INDEX_SPREAD;
    }
    return spread_build(op, join, step - LAST_DIRECTORY_STEP, phase, err);
}

static bool build(Op *op, Join *join, uint32_t step, FinishPhase *phase, Error *err) {
    HashTable *table = join->state;
    if (step == 0) {
        TRY(join->state = table = arena_alloc(op->shared->arena, sizeof *table, err));
        table->kind = dense_index_suits(op, join, table) ? INDEX_DENSE : INDEX_DIRECTORY;
    }
    TRY(build_index(op, join, step, phase, err));
    join->prefetches = should_prefetch(op, join->rows.bytes);
    table->prefetches = should_prefetch(op, table->probed_bytes);
    return true;
}

static bool open_cursor(Op *op, const Join *join, void **out, Error *err) {
    HashCursor *cursor = arena_alloc(op->arena, sizeof *cursor, err);
    TRY(*out = cursor);
    cursor->join = join;
    cursor->table = join->state;
    cursor->batch_rows = op->shared->options->batch_rows;
    ExprList keys = {0};
    for (uint32_t i = 0; i < join->plan->keys.count; i++)
        TRY(ARRAY_PUSH(op->arena, &keys, join->plan->keys.items[i].left, err));
    TRY(region_init(&cursor->dictionary_entries, op->arena, err));
    return evaluator_new(keys.items, keys.count, join->probe_columns, op->arena, &cursor->keys,
                         err);
}

static bool look_up_packed(const HashCursor *cursor, PackedColumns packed, Arena *scratch,
                           uint32_t *entries, Error *err) {
    const HashTable *table = cursor->table;
    const RowLayout *layout = &cursor->join->key;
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

// Gives each row's entry in the table, or NO_MATCH.
static bool look_up_rows(const HashCursor *cursor, Batch keys, Arena *scratch, uint32_t *entries,
                         Error *err) {
    uint32_t row_count = keys.row_count;
    uint32_t *rows;
    uint32_t count;
    uint32_t *found = entries;
    TRY(join_split_null_keys(cursor->join, &keys, scratch, &rows, &count, err));
    if (rows) {
        TRY(batch_select(&keys, rows, count, scratch, &keys, err));
        TRY(found = arena_buffer(scratch, count, sizeof *found, err));
    }
    PackedColumns packed;
    TRY(rows_pack(&cursor->join->key, keys.columns, count, scratch, &packed, err));
    TRY(look_up_packed(cursor, packed, scratch, found, err));
    if (!rows) return true;
    memset(entries, 0xFF, row_count * sizeof *entries);
    gather_kernels()->scatter(found, sizeof *found, rows, count, entries);
    return true;
}

// The same for each value of an encoded key, whichever rows it stands for.
static bool look_up_values(const HashCursor *cursor, const Vector *key, Arena *parent,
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
        TRY(look_up_rows(cursor, keys, scratch, entries + first, err));
    }
    return true;
}

// Looks a dictionary up whole once it has served half as many rows as it has values.
static bool learn_dictionary(HashCursor *cursor, const Vector *key, uint32_t rows, Arena *scratch,
                             Error *err) {
    if (key->dictionary_id != cursor->dictionary_id) {
        cursor->dictionary_id = key->dictionary_id;
        cursor->dictionary_rows = 0;
        cursor->knows_dictionary = false;
    }
    cursor->dictionary_rows += rows;
    if (cursor->knows_dictionary || cursor->dictionary_rows * 2 < key->value_count) return true;
    TRY(region_reserve(&cursor->dictionary_entries, key->value_count * sizeof(uint32_t), 0, err));
    cursor->knows_dictionary = true;
    return look_up_values(cursor, key, scratch, cursor->dictionary_entries.data, err);
}

// A value that no row uses may lie outside the key's bounds. It then packs as some other key, but
// its answer is never read.
static bool look_up(HashCursor *cursor, Batch keys, Arena *scratch, uint32_t *entries, Error *err) {
    const Vector *key = &keys.columns[0];
    uint32_t *value_entries = NULL;
    if (keys.column_count == 1 && key->encoding == ENCODING_DICTIONARY && key->dictionary_id) {
        TRY(learn_dictionary(cursor, key, keys.row_count, scratch, err));
        if (cursor->knows_dictionary) value_entries = cursor->dictionary_entries.data;
    } else if (keys.column_count == 1 && key->encoding != ENCODING_FLAT &&
               key->value_count * 2 <= keys.row_count) {
        TRY(value_entries = arena_buffer(scratch, key->value_count, sizeof *value_entries, err));
        TRY(look_up_values(cursor, key, scratch, value_entries, err));
    }
    if (!value_entries) return look_up_rows(cursor, keys, scratch, entries, err);
    VectorView view;
    TRY(vector_view(key, keys.row_count, scratch, &view, err));
    gather_kernels()->gather(value_entries, sizeof *entries, view.index, keys.row_count, entries);
    return true;
}

static bool note_null_keys(const Join *join, const Batch *keys, const Probe *probe, Error *err) {
    uint32_t *rows;
    uint32_t count;
    TRY(join_split_null_keys(join, keys, probe->arena, &rows, &count, err));
    for (uint32_t i = count; i < keys->row_count; i++)
        probe->null_keys[rows[i]] = 1;
    return true;
}

static bool start(void *context, const Probe *probe, Error *err) {
    HashCursor *cursor = context;
    uint32_t count = probe->batch->row_count;
    Batch keys;
    TRY(batch_alloc(cursor->join->plan->keys.count, count, probe->arena, &keys, err));
    TRY(evaluator_run(cursor->keys, probe->batch, probe->arena, keys.columns, err));
    if (probe->null_keys) TRY(note_null_keys(cursor->join, &keys, probe, err));
    uint32_t *entries = arena_buffer(probe->arena, 2 * (size_t)count, sizeof *entries, err);
    TRY(entries);
    TRY(look_up(cursor, keys, probe->arena, entries, err));

    uint32_t *rows = entries + count;
    uint32_t match_count = (uint32_t)join_kernels()->list_matches(entries, count, rows);
    cursor->matches = (Pairs){match_count < count ? rows : NULL, entries, match_count};
    cursor->next_match = 0;
    cursor->pairs_given = 0;
    cursor->round_start = 0;
    cursor->round_end = probe->settled ? FIRST_ROUND_PAIRS : UINT32_MAX;
    return true;
}

// Whether a probe row's pairs would change nothing. Without conditions a key's build rows all match
// together, so whoever has settled the first is settling the rest.
static bool is_settled(const HashCursor *cursor, const Probe *probe, uint32_t row, uint32_t first) {
    if (probe->settled) return probe->settled[row];
    return probe->settled_build_rows && cursor->join->plan->conditions.count == 0 &&
           cursor->pairs_given == 0 &&
           atomic_load_explicit(&probe->settled_build_rows[first], memory_order_relaxed);
}

// Whole strides overshoot into the buffers' slack, so that most runs take no mispredicted branch.
static inline void write_run(uint32_t row, uint32_t first, uint32_t length,
                             uint32_t *restrict probe_rows, uint32_t *restrict build_rows) {
    enum { STRIDE = 8 };
    size_t done = 0;
    do {
        for (uint32_t i = 0; i < STRIDE; i++) {
            probe_rows[done + i] = row;
            build_rows[done + i] = first + (uint32_t)done + i;
        }
        done += STRIDE;
    } while (done < length);
}

// The hardware follows a long run by itself, so its two ends are enough.
static inline void prefetch_rows(const Join *join, size_t first, size_t count) {
    if (count == 0) return;
    __builtin_prefetch(join_build_rows(join, first, 0).first);
    __builtin_prefetch(join_build_rows(join, first + count - 1, 0).first);
}

static uint32_t expand_matches(HashCursor *cursor, const Probe *probe, uint32_t *probe_rows,
                               uint32_t *build_rows) {
    enum { MATCHES_AHEAD = 16 };
    const Pairs matches = cursor->matches;
    const HashTable *table = cursor->table;
    uint32_t count = 0;
    while (cursor->next_match < matches.count && count < cursor->batch_rows) {
        uint32_t match = cursor->next_match;
        if (table->prefetches && match + MATCHES_AHEAD < matches.count)
            __builtin_prefetch(run_note(table, matches.build_rows[match + MATCHES_AHEAD]));
        uint32_t row = matches.probe_rows ? matches.probe_rows[match] : match;
        Run run = run_of(table, matches.build_rows[match]);
        if (is_settled(cursor, probe, row, run.first)) run.length = 0;
        uint32_t done = cursor->round_start + cursor->pairs_given;
        uint32_t left = MAX(MIN(run.length, cursor->round_end), done) - done;
        cursor->needs_next_round |= run.length > cursor->round_end;

        uint32_t length = MIN(left, cursor->batch_rows - count);
        if (cursor->join->prefetches) prefetch_rows(cursor->join, run.first + done, length);
        write_run(row, run.first + done, length, probe_rows + count, build_rows + count);
        count += length;
        cursor->pairs_given = length < left ? cursor->pairs_given + length : 0;
        cursor->next_match += length == left;
    }
    return count;
}

static void start_next_round(HashCursor *cursor) {
    cursor->round_start = cursor->round_end;
    cursor->round_end = (uint32_t)MIN((uint64_t)cursor->round_end * ROUND_GROWTH, UINT32_MAX);
    cursor->next_match = 0;
    cursor->needs_next_round = false;
}

static bool next(void *context, const Probe *probe, Arena *scratch, Pairs *out, bool *ended,
                 Error *err) {
    HashCursor *cursor = context;
    if (!cursor->table->keys_repeat || cursor->join->needs_one_match) {
        *out = cursor->matches;
        *ended = true;
        return true;
    }
    uint32_t *probe_rows = arena_buffer(scratch, cursor->batch_rows, sizeof(uint32_t), err);
    TRY(probe_rows);
    uint32_t *build_rows = arena_buffer(scratch, cursor->batch_rows, sizeof(uint32_t), err);
    TRY(build_rows);
    *out = (Pairs){probe_rows, build_rows, expand_matches(cursor, probe, probe_rows, build_rows)};
    if (cursor->next_match == cursor->matches.count && cursor->needs_next_round)
        start_next_round(cursor);
    *ended = cursor->next_match == cursor->matches.count;
    return true;
}

static void describe(const Join *join, Buffer *out) {
    const HashTable *table = join->state;
    static const char *const names[] = {
        [INDEX_DENSE] = "direct", [INDEX_DIRECTORY] = "hash", [INDEX_SPREAD] = "spread hash"};
    buffer_format(out, "table: %s, %s, prefetch: %s", names[table->kind],
                  size_text(table->probed_bytes).text, table->prefetches ? "on" : "off");
}

const JoinMethod hash_join_method = {.arranges_rows = true,
                                     .build = build,
                                     .open = open_cursor,
                                     .start = start,
                                     .next = next,
                                     .describe = describe};

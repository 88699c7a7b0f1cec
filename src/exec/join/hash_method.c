// The hash join. A probe batch goes through in stages: its keys are packed and hashed, looked up,
// and only then expanded into pairs, so each stage's cache misses overlap.
#include "exec/join/hash_lookup.h"

// Where one pair that passes the conditions settles a probe row, a key's build rows are tried in
// rounds of growing length, so that most rows of a heavy key are never paired.
enum { FIRST_ROUND_PAIRS = 16, ROUND_GROWTH = 4 };

typedef struct HashCursor {
    const Join *join;
    const HashTable *table;
    uint32_t batch_rows;
    Evaluator *keys;
    HashLookup lookup;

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
    enum { LAST_DIRECTORY_STEP = 3 };
    HashTable *table = join->state;
    if (table->kind == INDEX_DENSE) return dense_build(op, join, phase, err);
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
        table->kind = dense_index_suits(join, table) ? INDEX_DENSE : INDEX_DIRECTORY;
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
    TRY(hash_lookup_init(&cursor->lookup, join, op->arena, err));
    return evaluator_new(keys.items, keys.count, join->probe_columns, op->arena, &cursor->keys,
                         err);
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
    TRY(hash_lookup(&cursor->lookup, keys, probe->arena, entries, err));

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
    __builtin_prefetch(join_build_rows(join, first, 0).first);
    __builtin_prefetch(join_build_rows(join, first + count - 1, 0).first);
}

enum { MATCHES_AHEAD = 16 };

// The usual case: every pair is wanted, and whole runs fit. No step waits for the one before it,
// so their cache misses overlap.
static uint32_t expand_whole_runs(HashCursor *cursor, uint32_t *probe_rows, uint32_t *build_rows) {
    const Pairs matches = cursor->matches;
    const RunNotes notes = run_notes(cursor->table);
    const Join *join = cursor->join;
    size_t prefetch_end = cursor->table->prefetches ? matches.count : 0;
    bool prefetches_rows = join->prefetches && join->payload.field_count > 0;
    uint32_t room = cursor->batch_rows;
    uint32_t count = 0;
    size_t match = cursor->next_match;
    for (; match < matches.count; match++) {
        if (match + MATCHES_AHEAD < prefetch_end)
            __builtin_prefetch(run_note(notes, matches.build_rows[match + MATCHES_AHEAD]));
        Run run = run_of(notes, matches.build_rows[match]);
        if (run.length > room - count) break;
        if (prefetches_rows) prefetch_rows(join, run.first, run.length);
        uint32_t row = matches.probe_rows ? matches.probe_rows[match] : (uint32_t)match;
        write_run(row, run.first, run.length, probe_rows + count, build_rows + count);
        count += run.length;
    }
    cursor->next_match = (uint32_t)match;
    return count;
}

static uint32_t expand_matches(HashCursor *cursor, const Probe *probe, uint32_t *probe_rows,
                               uint32_t *build_rows) {
    const Pairs matches = cursor->matches;
    const HashTable *table = cursor->table;
    const RunNotes notes = run_notes(table);
    bool wants_every_pair = !probe->settled && !probe->settled_build_rows;
    uint32_t count = 0;
    if (wants_every_pair && cursor->pairs_given == 0) {
        count = expand_whole_runs(cursor, probe_rows, build_rows);
        if (count > cursor->batch_rows / 2) return count;
    }
    while (cursor->next_match < matches.count && count < cursor->batch_rows) {
        uint32_t match = cursor->next_match;
        if (table->prefetches && match + MATCHES_AHEAD < matches.count)
            __builtin_prefetch(run_note(notes, matches.build_rows[match + MATCHES_AHEAD]));
        uint32_t row = matches.probe_rows ? matches.probe_rows[match] : match;
        Run run = run_of(notes, matches.build_rows[match]);
        if (is_settled(cursor, probe, row, run.first)) run.length = 0;
        uint32_t done = cursor->round_start + cursor->pairs_given;
        uint32_t left = MAX(MIN(run.length, cursor->round_end), done) - done;
        cursor->needs_next_round |= run.length > cursor->round_end;

        uint32_t length = MIN(left, cursor->batch_rows - count);
        if (cursor->join->prefetches && length > 0)
            prefetch_rows(cursor->join, run.first + done, length);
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

static void describe(const Join *join, Facts *out) {
    const HashTable *table = join->state;
    static const char *const names[] = {
        [INDEX_DENSE] = "direct", [INDEX_DIRECTORY] = "hash", [INDEX_SPREAD] = "spread hash"};
    facts_add_text(out, "Table", names[table->kind]);
    facts_add_table_size(out, table->probed_bytes);
    facts_add(out, "Prefetch", FACT_SWITCH, table->prefetches);
}

const JoinMethod hash_join_method = {.arranges_rows = true,
                                     .build = build,
                                     .open = open_cursor,
                                     .start = start,
                                     .next = next,
                                     .describe = describe};

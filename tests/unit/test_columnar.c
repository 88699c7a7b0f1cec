// Columnar scans over a synthetic source. Column 0 holds the row numbers, and every row that a scan
// gives or leaves out is checked against the function that made the data.
#include "fixture.h"
#include "synthetic_source.h"
#include "table/cache.h"
#include "table/columnar/segment.h"

#define WIDE_NUMERIC_TYPE                                                                          \
    { TYPE_NUMERIC, .precision = 38, .scale = 2 }
#define INT64_TYPE                                                                                 \
    { .id = TYPE_INT64 }

typedef struct Condition {
    uint32_t column;
    CompareOp op;
    Value constant;
} Condition;

typedef struct Trial {
    Fixture *fixture;
    SyntheticSource source;
    Condition conditions[2];
    uint32_t condition_count;
    uint32_t batch_rows, morsel_rows;
    ColumnCache *cache;
    atomic_bool cancelled;

    // What the last scan did.
    uint64_t next_row, row_count, batch_count, morsel_count;
    Vector first_vector; // Of column 1. Its arrays are gone.
    char description[256];
} Trial;

static void trial_open(Trial *trial, Fixture *fixture, SyntheticColumn column, uint32_t part_count,
                       uint64_t part_rows) {
    *trial = (Trial){.fixture = fixture,
                     .source = {.columns = {{.type = INT64_TYPE, .stride = 1}, column},
                                .part_count = part_count,
                                .part_rows = part_rows},
                     .batch_rows = BATCH_MAX_ROWS,
                     .morsel_rows = SEGMENT_ROWS};
    CHECK_OK(fixture, cache_create(fixture->pool, &trial->cache, &fixture->err));
}

static void trial_filter(Trial *trial, uint32_t column, CompareOp op, Value constant) {
    trial->conditions[trial->condition_count++] = (Condition){column, op, constant};
}

static bool holds(const Condition *condition, const Value *value) {
    if (value->is_null) return condition->op == COMPARE_DISTINCT;
    int order = value_compare(value, &condition->constant);
    switch (condition->op) {
    case COMPARE_LESS: return order < 0;
    case COMPARE_LESS_EQUAL: return order <= 0;
    case COMPARE_GREATER: return order > 0;
    case COMPARE_GREATER_EQUAL: return order >= 0;
    case COMPARE_NOT_EQUAL:
    case COMPARE_DISTINCT: return order != 0;
    default: return order == 0;
    }
}

// Advances to the next row that should pass, or to the table's end.
static void skip_failing_rows(Trial *trial) {
    uint64_t end = trial->source.part_count * trial->source.part_rows;
    for (; trial->next_row < end; trial->next_row++) {
        bool passes = true;
        for (uint32_t i = 0; i < trial->condition_count && passes; i++) {
            const Condition *condition = &trial->conditions[i];
            char text[SYNTHETIC_TEXT_BYTES];
            Value value =
                synthetic_row(&trial->source.columns[condition->column], trial->next_row, text);
            passes = holds(condition, &value);
        }
        if (passes) return;
    }
}

static void check_batch(Trial *trial, const Batch *batch, Arena *scratch) {
    Fixture *fixture = trial->fixture;
    if (batch->row_count == 0) return;
    assert_true(batch->row_count <= trial->batch_rows);
    if (trial->batch_count++ == 0) trial->first_vector = batch->columns[1];
    trial->row_count += batch->row_count;
    Vector flat[2];
    for (size_t i = 0; i < COUNT_OF(flat); i++)
        CHECK_OK(fixture, vector_flatten(&batch->columns[i], batch->row_count, scratch, &flat[i],
                                         &fixture->err));
    for (uint32_t row = 0; row < batch->row_count; row++, trial->next_row++) {
        skip_failing_rows(trial);
        assert_int_equal(((const int64_t *)flat[0].values)[row], trial->next_row);
        char text[SYNTHETIC_TEXT_BYTES];
        Value expected = synthetic_row(&trial->source.columns[1], trial->next_row, text);
        Value actual = vector_get(&flat[1], row);
        assert_true(value_identical(&actual, &expected));
    }
}

static bool build_filters(const Trial *trial, Arena *arena, ExprList *filters, Error *err) {
    for (uint32_t i = 0; i < trial->condition_count; i++) {
        const Condition *condition = &trial->conditions[i];
        Type type = condition->constant.type;
        Expr *nodes = arena_array(arena, 3, sizeof *nodes, err);
        TRY(nodes);
        const Expr *args[] = {&nodes[1], &nodes[2]};
        nodes[0] = (Expr){
            .kind = EXPR_COMPARE, .type = type_of(TYPE_BOOL), .arg_count = 2, .op = condition->op};
        TRY(nodes[0].args = arena_copy(arena, args, sizeof args, err));
        nodes[1] = (Expr){.kind = EXPR_COLUMN, .type = type, .column = 20 - condition->column};
        nodes[2] = (Expr){.kind = EXPR_CONSTANT, .type = type, .value = condition->constant};
        TRY(ARRAY_PUSH(arena, filters, nodes, err));
    }
    return true;
}

static bool read_morsels(Trial *trial, const Table *table, void *scan, Arena *arena, Error *err) {
    Arena *scratch = arena_child(arena, NULL, err);
    void *cursor;
    TRY(scratch && table->ops->open_cursor(scan, arena, &cursor, err));
    for (uint64_t morsel = 0; morsel < trial->morsel_count; morsel++) {
        TRY(table->ops->seek(cursor, morsel, err));
        for (bool ended = false; !ended;) {
            arena_reset(scratch);
            Batch batch;
            TRY(table->ops->next(cursor, scratch, &batch, &ended, err));
            if (!ended) check_batch(trial, &batch, scratch);
        }
    }
    skip_failing_rows(trial);
    assert_int_equal(trial->next_row, trial->source.part_count * trial->source.part_rows);
    Facts facts = facts_new(arena);
    table->ops->describe_scan(scan, &facts);
    Buffer description = buffer_new(arena);
    for (uint32_t i = 0; i < facts.list.count; i++)
        buffer_format(&description, "%s %.0f; ", facts.list.items[i].name,
                      facts.list.items[i].number);
    (void)snprintf(trial->description, sizeof trial->description, "%.*s", (int)description.length,
                   description.data);
    return true;
}

static bool trial_scan(Trial *trial, ColumnCache *cache) {
    Arena *arena = &trial->fixture->arena;
    Error *err = &trial->fixture->err;
    trial->next_row = trial->row_count = trial->batch_count = 0;
    ScanRequest request = {.positions = (uint32_t[]){0, 1},
                           .columns = {.items = (ColumnId[]){20, 19}, .count = 2},
                           .output_count = 2,
                           .batch_rows = trial->batch_rows,
                           .morsel_rows = trial->morsel_rows,
                           .cache = cache,
                           .cancelled = &trial->cancelled};
    const Table *table;
    void *scan;
    bool ok = build_filters(trial, arena, &request.filters, err) &&
              synthetic_table(&trial->source, arena, &table, err) &&
              table->ops->begin_scan(table, &request, arena, &scan, &trial->morsel_count, err) &&
              read_morsels(trial, table, scan, arena, err);
    arena_release(arena);
    return ok;
}

static void trial_run(Trial *trial, ColumnCache *cache) {
    CHECK_OK(trial->fixture, trial_scan(trial, cache));
}

// Each kind of column, with the form that the cache should give it.
static const struct {
    SyntheticColumn column;
    Encoding encoding;
    size_t bytes_per_row; // At most.
} shapes[] = {
    {{INT64_TYPE, -100, 1, 256}, ENCODING_FLAT, 1},
    {{INT64_TYPE, INT64_MAX - 70000, 1, 65536, 1, 5}, ENCODING_FLAT, 2},
    {{INT64_TYPE, INT64_MIN, 1, (uint64_t)1 << 32}, ENCODING_FLAT, 4},
    {{INT64_TYPE, INT64_MIN, 1 << 20, (uint64_t)1 << 43, 1, 3}, ENCODING_FLAT, 8},
    {{INT64_TYPE, -5, (uint64_t)1 << 40, 1 << 20, 4}, ENCODING_RUNS, 3},
    {{INT64_TYPE, -5, (uint64_t)1 << 40, 9000, 4, 7, true}, ENCODING_RUNS, 3},
    {{INT64_TYPE, -5, (uint64_t)1 << 40, 100, 1, 9, true}, ENCODING_DICTIONARY, 1},
    {{INT64_TYPE, -5, 1, 100, 1, 0, true}, ENCODING_FLAT, 1},
    {{{TYPE_DATE}, -5, 1, 2900, 1, 0, true}, ENCODING_FLAT, 2},
    {{{TYPE_INT32}, -5, 1, 5000, 1, 0, true}, ENCODING_FLAT, 2},
    {{INT64_TYPE, -5, (uint64_t)1 << 40, 4096, 1, 0, true}, ENCODING_DICTIONARY, 2},
    {{INT64_TYPE, -5, (uint64_t)1 << 40, 4097, 1, 0, true}, ENCODING_DICTIONARY, 2},
    {{INT64_TYPE, 42, 1, 1}, ENCODING_CONSTANT, 0},
    {{INT64_TYPE, 42, 1, 50, 1, 1}, ENCODING_CONSTANT, 0},
    {{INT64_TYPE, 42, 1, 50, 1, 1, true}, ENCODING_CONSTANT, 0},
    {{INT64_TYPE, 42, 1, 1, 1, 2}, ENCODING_FLAT, 1},
    {{{TYPE_UINT64}, UINT64_MAX - 300, 1, 257}, ENCODING_FLAT, 2},
    {{{TYPE_UINT32}, 0, 65536, 65535}, ENCODING_FLAT, 4},
    {{{TYPE_DATE}, -20, 1, 40, 300, 4}, ENCODING_RUNS, 0},
    {{{TYPE_INT16}, -30000, 1, 60000, 1, 11}, ENCODING_FLAT, 2},
    {{{TYPE_INT8}, -128, 1, 254}, ENCODING_FLAT, 1},
    {{{TYPE_BOOL}, 0, 1, 2}, ENCODING_FLAT, 1},
    {{WIDE_NUMERIC_TYPE, -((Int128)1 << 64) - 9, 1, 1000, 1, 6}, ENCODING_FLAT, 2},
    {{WIDE_NUMERIC_TYPE, -((Int128)1 << 70), UINT64_MAX, 1000, 5}, ENCODING_RUNS, 4},
    {{{TYPE_FLOAT64}, -50, 1, 200, 1, 8}, ENCODING_FLAT, 8},
    {{{TYPE_FLOAT32}, -50000, 1, 1 << 20}, ENCODING_FLAT, 4},
    {{{TYPE_FLOAT64}, -50, 1, 300, 1, 0, true}, ENCODING_DICTIONARY, 2},
    {{{TYPE_TEXT}, 0, 1, 100000, 1, 4}, ENCODING_FLAT, 26},
    {{{TYPE_TEXT}, 0, 1, 300, 6, 4, true}, ENCODING_DICTIONARY, 2},
    {{{TYPE_TEXT}, 0, 1, 70000, 1, 0, true}, ENCODING_DICTIONARY, 32},
    {{{TYPE_TEXT}, 1234567890123456, 1, 1, 1, 0, true}, ENCODING_CONSTANT, 0},
};

static void every_shape_is_stored_compactly_and_read_back(void **state) {
    enum { ROWS = 2 * SEGMENT_ROWS + 77, ROW_NUMBER_BYTES = 2, OVERHEAD_BYTES = 80 * 1024 };
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        Trial trial;
        trial_open(&trial, *state, shapes[i].column, 1, ROWS);
        trial_run(&trial, NULL);
        trial_run(&trial, trial.cache);
        assert_int_equal(trial.first_vector.encoding, shapes[i].encoding);
        size_t bytes = ROWS * (ROW_NUMBER_BYTES + shapes[i].bytes_per_row);
        assert_in_range(cache_stats(trial.cache).bytes, 1, bytes + bytes / 8 + OVERHEAD_BYTES);

        uint64_t dictionary_id = trial.first_vector.dictionary_id;
        assert_int_equal(dictionary_id != 0, shapes[i].encoding == ENCODING_DICTIONARY);
        trial.batch_rows = 97;
        trial.morsel_rows = 1001;
        trial_run(&trial, trial.cache);
        assert_int_equal(trial.source.opened[1], 2);
        assert_int_equal(trial.first_vector.dictionary_id, dictionary_id);
        cache_destroy(trial.cache);
    }
}

static void every_shape_is_filtered_by_every_comparison(void **state) {
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        Trial trial;
        trial_open(&trial, *state, shapes[i].column, 1, 3001);
        const SyntheticColumn *column = &shapes[i].column;
        uint64_t present;
        synthetic_entry(column, 1500, &present);
        uint64_t entries[] = {0, present, column->entries - 1};
        for (size_t round = 0; round < 8 * COUNT_OF(entries); round++) {
            char text[SYNTHETIC_TEXT_BYTES];
            trial.condition_count = 0;
            trial_filter(&trial, 1, round % 8, synthetic_value(column, entries[round / 8], text));
            if (round % 5 == 0)
                trial_filter(&trial, 0, COMPARE_GREATER, value_integer(type_of(TYPE_INT64), 700));
            trial.morsel_rows = round % 3 ? SEGMENT_ROWS : 333;
            trial_run(&trial, round % 7 ? trial.cache : NULL);
        }
        cache_destroy(trial.cache);
    }
}

static void two_comparisons_of_one_column_both_hold(void **state) {
    static const CompareOp ops[] = {COMPARE_GREATER, COMPARE_LESS_EQUAL, COMPARE_NOT_EQUAL};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        Trial trial;
        trial_open(&trial, *state, shapes[i].column, 1, 3001);
        const SyntheticColumn *column = &shapes[i].column;
        for (size_t round = 0; round < COUNT_OF(ops) * COUNT_OF(ops); round++) {
            char first[SYNTHETIC_TEXT_BYTES], second[SYNTHETIC_TEXT_BYTES];
            trial.condition_count = 0;
            trial_filter(&trial, 1, ops[round / COUNT_OF(ops)],
                         synthetic_value(column, column->entries / 3, first));
            trial_filter(&trial, 1, ops[round % COUNT_OF(ops)],
                         synthetic_value(column, column->entries * 9 / 10, second));
            trial_run(&trial, NULL);
            trial_run(&trial, trial.cache);
        }
        cache_destroy(trial.cache);
    }
}

static void parts_are_pruned_and_chunks_loaded_only_for_survivors(void **state) {
    Trial trial;
    trial_open(&trial, *state, shapes[0].column, 10, 1000);
    trial.source.columns[0].stride = 2;
    trial_filter(&trial, 0, COMPARE_EQUAL, value_integer(type_of(TYPE_INT64), 4001));
    trial_run(&trial, trial.cache);
    assert_string_equal(trial.description,
                        "Row groups 10; Row groups pruned 9; Chunks cached 0; Chunks decoded 1; ");
    assert_int_equal(trial.source.opened[1], 0);
    trial_run(&trial, trial.cache);
    assert_string_equal(trial.description,
                        "Row groups 10; Row groups pruned 9; Chunks cached 1; Chunks decoded 0; ");
    cache_destroy(trial.cache);
}

static void a_selective_filter_gives_one_batch_a_segment(void **state) {
    Trial trial;
    trial_open(&trial, *state, shapes[0].column, 1, SEGMENT_ROWS);
    trial_filter(&trial, 1, COMPARE_EQUAL, value_integer(type_of(TYPE_INT64), 0));
    trial_run(&trial, trial.cache);
    // The span shrinks on a machine with so many CPUs that they could not all stream a segment.
    assert_in_range(trial.batch_count, 1, divide_up(machine()->cpu_count, 4));
    cache_destroy(trial.cache);
}

static void only_cached_parts_are_split(void **state) {
    uint32_t parts = machine()->cpu_count;
    Trial trial;
    trial_open(&trial, *state, shapes[0].column, parts, 1000);
    trial.morsel_rows = 100;
    trial_run(&trial, trial.cache);
    assert_int_equal(trial.morsel_count, parts);
    trial_run(&trial, trial.cache);
    assert_int_equal(trial.morsel_count, parts * 10);
    cache_destroy(trial.cache);
}

static void false_statistics_are_refused(void **state) {
    Fixture *fixture = *state;
    Value low = value_integer(type_of(TYPE_INT64), 50);
    const struct {
        size_t shape;
        ChunkStats stats;
    } lies[] = {
        {0, {.may_have_values = true, .has_min = true, .min = low}},
        {4, {.may_have_values = true, .has_max = true, .max = low}},
        {6, {.may_have_values = true, .may_have_nulls = true, .has_max = true, .max = low}},
        {8, {.may_have_values = true, .has_min = true, .min = low}},
        {0, {.may_have_nulls = true}},
        {1, {.may_have_values = true}},
        {24, {.may_have_values = true}},
    };
    for (size_t i = 0; i < 2 * COUNT_OF(lies); i++) {
        Trial trial;
        trial_open(&trial, fixture, shapes[lies[i / 2].shape].column, 1, 5000);
        trial.source.columns[1].has_stats = true;
        trial.source.columns[1].stats = lies[i / 2].stats;
        assert_false(trial_scan(&trial, i % 2 ? trial.cache : NULL));
        assert_string_equal(fixture->err.sqlstate, SQLSTATE_DATA_CORRUPTED);
        assert_non_null(strstr(fixture->err.message, "part 0, column 1"));
        assert_int_equal(cache_stats(trial.cache).entries, i % 2);
        cache_destroy(trial.cache);
    }
}

static void bounds_are_the_union_of_the_parts(void **state) {
    Fixture *fixture = *state;
    SyntheticSource source = {.columns = {{INT64_TYPE, -7, 1}, {{TYPE_INT16}, 0, 1, 9, 1, 2}},
                              .part_count = 3,
                              .part_rows = 10};
    const Table *table;
    CHECK_OK(fixture, synthetic_table(&source, &fixture->arena, &table, &fixture->err));
    Bounds known = table->ops->bounds(table, 0);
    assert_true(known.has_range && known.min == -7 && known.max == 22 && !known.may_be_null);
    Bounds unknown = table->ops->bounds(table, 1);
    assert_true(unknown.min == INT16_MIN && unknown.max == INT16_MAX && unknown.may_be_null);
}

static void a_cancelled_load_leaves_nothing(void **state) {
    Fixture *fixture = *state;
    Trial trial;
    trial_open(&trial, fixture, shapes[0].column, 1, (uint64_t)3 * SEGMENT_ROWS);
    trial.source.cancel_on_read = &trial.cancelled;
    assert_false(trial_scan(&trial, trial.cache));
    assert_string_equal(fixture->err.sqlstate, SQLSTATE_QUERY_CANCELED);
    assert_int_equal(pool_stats(fixture->pool).used_bytes, 0);
    cache_destroy(trial.cache);
}

// Scans 12 MB of segments twice in a budget of 8 MiB, and returns how often it decoded column 1.
static uint32_t scan_in_small_budget(uint32_t part_count) {
    Fixture small = {0};
    CHECK_OK(&small, pool_create(8 * MIB, &small.pool, &small.err));
    account_init(&small.account, small.pool, NULL);
    arena_init(&small.arena, &small.account);
    Trial trial;
    trial_open(&trial, &small, shapes[3].column, part_count, 40 * SEGMENT_ROWS / part_count);
    trial_run(&trial, trial.cache);
    trial_run(&trial, trial.cache);
    assert_non_null(strstr(trial.description, "not kept"));
    cache_destroy(trial.cache);
    pool_destroy(small.pool);
    return trial.source.opened[1];
}

static void a_chunk_larger_than_the_budget_is_streamed(void **state) {
    UNUSED(state);
    assert_in_range(scan_in_small_budget(1), 2, 4);
}

static void a_table_larger_than_the_budget_stays_partly_cached(void **state) {
    UNUSED(state);
    assert_in_range(scan_in_small_budget(40), 41, 70);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(every_shape_is_stored_compactly_and_read_back),
        FIXTURE_TEST(every_shape_is_filtered_by_every_comparison),
        FIXTURE_TEST(two_comparisons_of_one_column_both_hold),
        FIXTURE_TEST(parts_are_pruned_and_chunks_loaded_only_for_survivors),
        FIXTURE_TEST(a_selective_filter_gives_one_batch_a_segment),
        FIXTURE_TEST(only_cached_parts_are_split),
        FIXTURE_TEST(false_statistics_are_refused),
        FIXTURE_TEST(bounds_are_the_union_of_the_parts),
        FIXTURE_TEST(a_cancelled_load_leaves_nothing),
        cmocka_unit_test(a_chunk_larger_than_the_budget_is_streamed),
        cmocka_unit_test(a_table_larger_than_the_budget_stays_partly_cached),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

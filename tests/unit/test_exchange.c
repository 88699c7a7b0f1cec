// What SQL cannot see of an exchange: how evenly it deals rows, and what it does with bad streams.
#include "fixture.h"

#include "exec/exchange/send.h"
#include "exec/exchange/stream_format.h"

enum { OUTPUTS = 8, KEY = 0, DRAW = 1 };

typedef struct Exchange {
    Fixture *fixture;
    ColumnInfo columns[2];
    ColumnId ids[2];
    SortKey key;
    PlanNode root;
    Plan plan;
    Buffer outputs[OUTPUTS];
} Exchange;

static Exchange *exchange_new(Fixture *fixture, ExchangeKind kind, uint32_t column_count) {
    Exchange *exchange = arena_alloc(&fixture->arena, sizeof *exchange, &fixture->err);
    CHECK_OK(fixture, exchange);
    *exchange =
        (Exchange){.fixture = fixture,
                   .columns = {{.type = type_of(TYPE_INT64)}, {.type = type_of(TYPE_FLOAT64)}},
                   .ids = {KEY, DRAW},
                   .root.outputs = {.items = exchange->ids, .count = column_count},
                   .plan = {.root = &exchange->root,
                            .columns = {.items = exchange->columns, .count = 2},
                            .exchange = {.kind = kind,
                                         .output_count = kind == EXCHANGE_BROADCAST ? 1 : OUTPUTS,
                                         .column_count = column_count,
                                         .keys = {.items = &exchange->key, .count = 1},
                                         .sample_rows = BATCH_MAX_ROWS + 1,
                                         .sample_draw = DRAW,
                                         .splits_ties = true}}};
    for (size_t i = 0; i < OUTPUTS; i++)
        exchange->outputs[i] = buffer_new(&fixture->arena);
    return exchange;
}

static bool write_output(void *context, uint32_t output, const void *data, size_t bytes,
                         Error *err) {
    Exchange *exchange = context;
    buffer_append(&exchange->outputs[output], data, bytes);
    return buffer_check(&exchange->outputs[output], err);
}

// Sends the keys `row * step`, with draws that rise up to `last_draw`.
static void send_rows(Exchange *exchange, int64_t step, double last_draw,
                      const ExchangeInput *samples) {
    static int64_t keys[BATCH_MAX_ROWS];
    static double draws[BATCH_MAX_ROWS];
    for (int row = 0; row < BATCH_MAX_ROWS; row++) {
        keys[row] = row * step;
        draws[row] = last_draw * (row + 1) / BATCH_MAX_ROWS;
    }
    Vector columns[] = {
        {.type = type_of(TYPE_INT64), .value_count = BATCH_MAX_ROWS, .values = keys},
        {.type = type_of(TYPE_FLOAT64), .value_count = BATCH_MAX_ROWS, .values = draws}};
    Batch batch = {columns, exchange->root.outputs.count, BATCH_MAX_ROWS};

    Fixture *fixture = exchange->fixture;
    Arena *arena = &fixture->arena;
    SendRequest request = {&exchange->plan, 1, samples, {write_output, exchange}};
    RowTarget target;
    void *piece;
    uint64_t rows;
    CHECK_OK(fixture, send_target_new(&request, arena, &target, &fixture->err));
    CHECK_OK(fixture,
             target.encode(target.context, &batch, 1, arena, arena, &piece, &fixture->err));
    CHECK_OK(fixture, target.append(target.context, piece, BATCH_MAX_ROWS, &fixture->err));
    CHECK_OK(fixture, target.publish(target.context, &rows, &fixture->err));
}

static ExchangeStream stream_of(const Exchange *exchange, size_t output) {
    return (ExchangeStream){exchange->outputs[output].data, exchange->outputs[output].length};
}

static bool count_rows(const Exchange *exchange, ExchangeStream stream, uint32_t *out) {
    Fixture *fixture = exchange->fixture;
    WireSchema schema;
    WireBatches batches = {0};
    TRY(wire_schema_new(&exchange->plan, exchange->root.outputs, &fixture->arena, &schema,
                        &fixture->err));
    TRY(wire_read_batches(&schema, stream, &fixture->arena, &batches, &fixture->err));
    for (uint32_t i = 0; i < batches.count; i++)
        *out += batches.items[i].row_count;
    return true;
}

static uint32_t rows_sent(const Exchange *exchange, size_t output) {
    uint32_t rows = 0;
    CHECK_OK(exchange->fixture, count_rows(exchange, stream_of(exchange, output), &rows));
    return rows;
}

static void a_hash_deals_any_sequence_evenly(void **state) {
    for (int shift = 0; shift <= 48; shift += 8) {
        Exchange *exchange = exchange_new(*state, EXCHANGE_HASH, 1);
        send_rows(exchange, (int64_t)1 << shift, 1, NULL);
        for (size_t i = 0; i < OUTPUTS; i++)
            assert_in_range(rows_sent(exchange, i), 192, 320); // 256, give or take 4 deviations.
    }
}

static ExchangeStream sample_of(Fixture *fixture, int64_t step, double last_draw) {
    Exchange *sample = exchange_new(fixture, EXCHANGE_BROADCAST, 2);
    send_rows(sample, step, last_draw, NULL);
    return stream_of(sample, 0);
}

static void one_key_is_spread_in_the_order_of_its_senders(void **state) {
    ExchangeStream samples[OUTPUTS];
    for (size_t i = 0; i < OUTPUTS; i++)
        samples[i] = sample_of(*state, 0, 1);
    for (uint32_t task = 0; task < OUTPUTS; task++) {
        Exchange *exchange = exchange_new(*state, EXCHANGE_RANGE, 1);
        exchange->plan.exchange.task = task;
        send_rows(exchange, 0, 1, &(ExchangeInput){samples, OUTPUTS});
        assert_int_equal(rows_sent(exchange, task), BATCH_MAX_ROWS);
    }
}

// The first task's draws end so early that it must have a million times the rows of the second.
static void ranges_follow_the_senders_sizes(void **state) {
    ExchangeStream samples[] = {sample_of(*state, 1, 1e-6), sample_of(*state, -1, 1)};
    Exchange *exchange = exchange_new(*state, EXCHANGE_RANGE, 1);
    exchange->plan.exchange.sample_rows = BATCH_MAX_ROWS;
    send_rows(exchange, 1, 1, &(ExchangeInput){samples, COUNT_OF(samples)});
    for (size_t i = 0; i < OUTPUTS; i++)
        assert_int_equal(rows_sent(exchange, i), BATCH_MAX_ROWS / OUTPUTS);
}

static void a_stream_that_is_cut_short_or_another_s_is_refused(void **state) {
    Fixture *fixture = *state;
    Exchange *exchange = exchange_new(fixture, EXCHANGE_HASH, 1);
    send_rows(exchange, 1, 1, NULL);
    ExchangeStream whole = stream_of(exchange, 0);
    uint32_t rows = 0;
    for (size_t bytes = 0; bytes < whole.bytes; bytes++) {
        assert_false(count_rows(exchange, (ExchangeStream){whole.data, bytes}, &rows));
        assert_true(error_is(&fixture->err, SQLSTATE_DATA_CORRUPTED));
    }
    assert_false(count_rows(exchange, sample_of(fixture, 1, 1), &rows));
    assert_non_null(strstr(fixture->err.message, "is not the one"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_hash_deals_any_sequence_evenly),
        FIXTURE_TEST(one_key_is_spread_in_the_order_of_its_senders),
        FIXTURE_TEST(ranges_follow_the_senders_sizes),
        FIXTURE_TEST(a_stream_that_is_cut_short_or_another_s_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

// Crates, the functions that expressions name in them, and how tables are cut into shares.
#include "expr/carry.h"
#include "expr/hidden_functions.h"
#include "fixture.h"
#include "table/travel.h"

typedef struct Trip {
    Fixture *fixture;
    Buffer bytes;
    Crate crate;
} Trip;

static Crate *begin_trip(Fixture *fixture, Trip *trip) {
    *trip = (Trip){fixture, buffer_new(&fixture->arena)};
    trip->crate = crate_begin(&trip->bytes, &fixture->arena, &fixture->err);
    return &trip->crate;
}

// The same crate then reads what it has written.
static void turn_round(Trip *trip) {
    Fixture *fixture = trip->fixture;
    CHECK_OK(fixture, crate_seal(&trip->crate));
    CHECK_OK(fixture, crate_open(trip->bytes.data, trip->bytes.length, &fixture->arena,
                                 &trip->crate, &fixture->err));
}

static void check_refused(const Fixture *fixture, bool was_read) {
    assert_false(was_read);
    assert_string_equal(fixture->err.sqlstate, SQLSTATE_INVALID_BINARY_REPRESENTATION);
}

static void numbers_keep_their_extremes(void **state) {
    Fixture *fixture = *state;
    Trip trip;
    Crate *crate = begin_trip(fixture, &trip);
    Int128 highest = (Int128)(~(UInt128)0 >> 1);
    Int128 wide[] = {0, -1, 63, -64, 64, highest, -highest - 1};
    int8_t narrow = INT8_MIN;
    uint64_t all_bits = UINT64_MAX;
    for (size_t i = 0; i < COUNT_OF(wide); i++)
        CHECK_OK(fixture, CRATE_SIGNED(crate, wide[i]));
    CHECK_OK(fixture, CRATE_SIGNED(crate, narrow) && CRATE_NUMBER(crate, all_bits));
    CHECK_OK(fixture, CRATE_NUMBER(crate, all_bits));

    turn_round(&trip);
    for (size_t i = 0; i < COUNT_OF(wide); i++) {
        Int128 read;
        CHECK_OK(fixture, CRATE_SIGNED(crate, read));
        assert_true(read == wide[i]);
    }
    narrow = 0, all_bits = 0;
    CHECK_OK(fixture, CRATE_SIGNED(crate, narrow) && CRATE_NUMBER(crate, all_bits));
    assert_true(narrow == INT8_MIN && all_bits == UINT64_MAX);
    uint32_t too_narrow;
    check_refused(fixture, CRATE_NUMBER(crate, too_narrow));
}

static void a_count_beyond_the_bytes_allocates_nothing(void **state) {
    Fixture *fixture = *state;
    Trip trip;
    Crate *crate = begin_trip(fixture, &trip);
    ARRAY(uint32_t) list = {.count = UINT32_MAX};
    CHECK_OK(fixture, CRATE_NUMBER(crate, list.count));
    turn_round(&trip);
    check_refused(fixture, CRATE_LIST(crate, list, crate_u32_item));
}

static void a_reference_cannot_change_an_objects_kind(void **state) {
    Fixture *fixture = *state;
    Trip trip;
    Crate *crate = begin_trip(fixture, &trip);
    const uint32_t *number = &(uint32_t){7};
    for (int i = 0; i < 2; i++)
        CHECK_OK(fixture, CRATE_SHARED(crate, number, 1, crate_u32_item));
    turn_round(&trip);
    const Expr *expr;
    CHECK_OK(fixture, CRATE_SHARED(crate, number, 1, crate_u32_item));
    check_refused(fixture, crate_expr(crate, &expr));
}

static void shared_nodes_travel_once(void **state) {
    Fixture *fixture = *state;
    ExprBuilder builder = {.arena = &fixture->arena, .err = &fixture->err};
    const Expr *expr = build_column(&builder, 3, type_of(TYPE_FLOAT64));
    for (int level = 0; expr && level < 16; level++)
        expr = build_call(&builder, "*", (const Expr *[]){expr, expr}, 2);
    Trip trip;
    Crate *crate = begin_trip(fixture, &trip);
    CHECK_OK(fixture, expr && crate_expr(crate, &expr));
    assert_in_range(trip.bytes.length, 1, 400);

    turn_round(&trip);
    const Expr *read;
    CHECK_OK(fixture, crate_expr(crate, &read) && crate_close(crate));
    assert_true(expr_equal(read, expr));
    assert_ptr_equal(read->args[0], read->args[1]);
}

static void check_function(Fixture *fixture, const Function *function, bool must_travel) {
    const Expr *call = &(Expr){.kind = EXPR_CALL, .function = function};
    if (!must_travel && expr_local_function(call)) return;
    Trip trip;
    Crate *crate = begin_trip(fixture, &trip);
    CHECK_OK(fixture, crate_expr(crate, &call));
    turn_round(&trip);
    CHECK_OK(fixture, crate_expr(crate, &call));
    assert_ptr_equal(call->function, function);
}

// Only the topics about the server have functions that stay behind.
static void each_function_is_found_again(void **state) {
    for (const FunctionTopic *const *topic = function_topics; *topic; topic++) {
        bool is_about_server = strcmp((*topic)->title, "General") == 0 ||
                               strcmp((*topic)->title, "Catalog and server") == 0;
        for (const Function *const *table = (*topic)->tables; *table; table++)
            for (const Function *row = *table; row->name; row++)
                if (row->kernel)
                    check_function(*state, row, !is_about_server && !strstr(row->signature, "xid"));
    }
    for (uint32_t i = 0; hidden_function_at(i); i++)
        check_function(*state, hidden_function_at(i), true);
}

static void a_nested_value_cannot_point_beyond_itself(void **state) {
    Fixture *fixture = *state;
    Type list;
    CHECK_OK(fixture, type_list(type_of(TYPE_TEXT), &fixture->arena, &list, &fixture->err));
    const uint32_t layouts[][2] = {{2, 0}, {2, 1}, {4, 0}}; // One empty text, and two lies.
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        Value value = value_string(list, (const char *)layouts[i], sizeof layouts[i]);
        Trip trip;
        Crate *crate = begin_trip(fixture, &trip);
        CHECK_OK(fixture, crate_value(crate, &value));
        turn_round(&trip);
        assert_true(crate_value(crate, &value) == (i == 0));
    }
}

static void check_cuts(Fixture *fixture, const uint64_t *weights, uint32_t count, uint32_t wanted,
                       const uint32_t *starts, uint32_t share_count) {
    Cuts cuts;
    CHECK_OK(fixture, cut_evenly(weights, count, wanted, &fixture->arena, &cuts, &fixture->err));
    assert_int_equal(cuts.share_count, share_count);
    assert_memory_equal(cuts.starts, starts, (share_count + 1) * sizeof *starts);
}

static void cuts_are_even_and_leave_no_share_empty(void **state) {
    check_cuts(*state, NULL, 0, 3, (uint32_t[]){0, 0}, 1);
    check_cuts(*state, (uint64_t[]){0, 0}, 2, 5, (uint32_t[]){0, 1, 2}, 2);
    check_cuts(*state, (uint64_t[]){1, 1, 1, 1, 1, 1}, 6, 3, (uint32_t[]){0, 2, 4, 6}, 3);
    check_cuts(*state, (uint64_t[]){900, 5, 5, 5, 5}, 5, 3, (uint32_t[]){0, 1, 3, 5}, 3);
    check_cuts(*state, (uint64_t[]){5, 5, 5, 900}, 4, 3, (uint32_t[]){0, 2, 3, 4}, 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(numbers_keep_their_extremes),
        FIXTURE_TEST(a_count_beyond_the_bytes_allocates_nothing),
        FIXTURE_TEST(a_reference_cannot_change_an_objects_kind),
        FIXTURE_TEST(shared_nodes_travel_once),
        FIXTURE_TEST(each_function_is_found_again),
        FIXTURE_TEST(a_nested_value_cannot_point_beyond_itself),
        FIXTURE_TEST(cuts_are_even_and_leave_no_share_empty),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

// What the planner learns from expressions: their simplified form, bounds and ability to fail.
#include "fixture.h"

#include "expr/build/build.h"
#include "expr/simplify/simplify.h"

enum { SMALL, WHOLE, BIG, PRICE, HUGE_NUMBER, DAY, SINGLE, FLAG, COLUMN_COUNT };

static const ColumnInfo columns[COLUMN_COUNT] = {
    [SMALL] = {"s", NULL, {.id = TYPE_INT16}},
    [WHOLE] = {"i", NULL, {.id = TYPE_INT32}, {.has_range = true, .min = 5, .max = 250}},
    [BIG] = {"b", NULL, {.id = TYPE_INT64}, {.may_be_null = true}},
    [PRICE] = {"p", NULL, {.id = TYPE_NUMERIC, .precision = 15, .scale = 2}},
    [HUGE_NUMBER] = {"h", NULL, {.id = TYPE_NUMERIC, .precision = 38}},
    [DAY] = {"d", NULL, {.id = TYPE_DATE}},
    [SINGLE] = {"r", NULL, {.id = TYPE_FLOAT32}},
    [FLAG] = {"f", NULL, {.id = TYPE_BOOL}},
};

static Fixture *fixture;
static ExprBuilder builder;

static void start(void **state) {
    fixture = *state;
    builder = (ExprBuilder){.arena = &fixture->arena, .err = &fixture->err};
}

static const Expr *built(const Expr *expr) {
    CHECK_OK(fixture, expr);
    return expr;
}

static const Expr *column(ColumnId id) {
    return built(build_column(&builder, id, columns[id].type));
}

static const Expr *number(const char *text) {
    return built(build_number(&builder, text));
}

static const Expr *literal(TypeId type, const char *text) {
    Value value = value_string(type_of(TYPE_UNKNOWN), text, strlen(text));
    return built(
        build_cast(&builder, built(build_constant(&builder, value)), type_of(type), CAST_EXPLICIT));
}

static const Expr *call(const Expr *a, const char *name, const Expr *b) {
    return built(build_call(&builder, name, (const Expr *[]){a, b}, 2));
}

static const Expr *compare(const Expr *a, CompareOp op, const Expr *b) {
    return built(build_compare(&builder, op, a, b));
}

static const Expr *either(const Expr *a, const Expr *b) {
    return built(build_junction(&builder, EXPR_OR, (const Expr *[]){a, b}, 2));
}

static void assert_simplifies(const Expr *expr, const char *expected) {
    CHECK_OK(fixture, expr_simplify(expr, &fixture->arena, &expr, &fixture->err));
    Buffer buffer = buffer_new(&fixture->arena);
    expr_format(expr, columns, &buffer);
    assert_string_equal(buffer_text(&buffer, &fixture->err), expected);
}

static void casts_move_from_columns_to_constants(void **state) {
    start(state);
    assert_simplifies(compare(number("2.5"), COMPARE_GREATER, column(WHOLE)), "i <= 2");
    assert_simplifies(compare(column(WHOLE), COMPARE_GREATER, number("-2.5")), "i >= -2");
    assert_simplifies(compare(column(WHOLE), COMPARE_EQUAL, number("2.0")), "i = 2");
    assert_simplifies(compare(column(SMALL), COMPARE_EQUAL, number("2.5")), "s > 32767");
    assert_simplifies(compare(column(SMALL), COMPARE_LESS, number("99999")), "s <= 32767");
    assert_simplifies(compare(column(PRICE), COMPARE_LESS, number("0.055")), "p <= 0.05");
    assert_simplifies(compare(column(HUGE_NUMBER), COMPARE_GREATER, number("0.5")), "h > 0");
    assert_simplifies(compare(column(SINGLE), COMPARE_LESS_EQUAL, number("0.1")), "r < 0.1");
    assert_simplifies(
        compare(column(DAY), COMPARE_LESS, literal(TYPE_TIMESTAMP, "1969-03-01 12:00")),
        "d < '1969-03-02'");
    const Expr *items[] = {number("1.0"), number("1.5"), number("70000"), number("3")};
    assert_simplifies(built(build_in(&builder, column(SMALL), items, 4)), "s IN (1, 3)");
}

static void logic_is_simplified(void **state) {
    start(state);
    const Expr *one = compare(column(WHOLE), COMPARE_EQUAL, number("1"));
    const Expr *two = compare(column(WHOLE), COMPARE_EQUAL, call(number("1"), "+", number("1")));
    assert_simplifies(either(one, two), "i IN (1, 2)");
    assert_simplifies(built(build_not(&builder, either(one, column(FLAG)))),
                      "(i <> 1) AND (NOT f)");
    assert_simplifies(either(column(FLAG), literal(TYPE_BOOL, "false")), "f");
    assert_simplifies(either(column(FLAG), literal(TYPE_BOOL, "true")), "true");
    assert_simplifies(compare(column(FLAG), COMPARE_EQUAL, literal(TYPE_BOOL, "false")), "NOT f");
    assert_simplifies(call(column(WHOLE), "+", call(number("1"), "/", number("0"))), "i + (1 / 0)");
}

static void assert_range(const Expr *expr, int64_t min, int64_t max) {
    Bounds bounds = expr_bounds(expr, columns);
    assert_true(bounds.has_range);
    assert_int_equal((int64_t)bounds.min, min);
    assert_int_equal((int64_t)bounds.max, max);
}

static void bounds_follow_arithmetic(void **state) {
    start(state);
    assert_range(call(column(BIG), "%", number("10")), -9, 9);
    assert_range(call(column(WHOLE), "%", number("10")), 0, 9);
    assert_range(call(column(WHOLE), "/", number("-2")), -125, -2);
    assert_range(call(number("3000000000"), "-", column(WHOLE)), 2999999750, 2999999995);
    assert_range(call(column(WHOLE), "*", number("10000000")), 50000000, INT32_MAX);
    assert_range(call(column(BIG), "&", number("255")), 0, 255);
    assert_false(expr_bounds(call(column(WHOLE), "+", number("1")), columns).may_be_null);
    assert_true(expr_bounds(call(column(WHOLE), "+", column(BIG)), columns).may_be_null);
}

static void types_and_constants_rule_out_failure(void **state) {
    start(state);
    assert_false(expr_can_fail(call(column(SMALL), "*", number("1000"))));
    assert_false(expr_can_fail(call(column(BIG), "/", number("7"))));
    assert_false(expr_can_fail(call(column(BIG), "%", number("-1"))));
    assert_true(expr_can_fail(call(column(BIG), "/", number("-1"))));
    assert_true(expr_can_fail(call(column(BIG), "%", number("0"))));
    assert_true(expr_can_fail(call(column(WHOLE), "+", number("1"))));
    assert_false(expr_can_fail(compare(column(HUGE_NUMBER), COMPARE_LESS, column(PRICE))));
}

static void sharing_cannot_make_a_walk_endless(void **state) {
    start(state);
    const Expr *expr = column(WHOLE);
    for (int i = 0; expr && i < 64; i++)
        expr = build_call(&builder, "+", (const Expr *[]){expr, expr}, 2);
    assert_null(expr);
    assert_string_equal(fixture->err.sqlstate, SQLSTATE_STATEMENT_TOO_COMPLEX);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(casts_move_from_columns_to_constants),
        FIXTURE_TEST(logic_is_simplified),
        FIXTURE_TEST(bounds_follow_arithmetic),
        FIXTURE_TEST(types_and_constants_rule_out_failure),
        FIXTURE_TEST(sharing_cannot_make_a_walk_endless),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

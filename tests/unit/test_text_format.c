// Text formats and numeric arithmetic over more values than SQL tests can list, checked against
// the C library and against arithmetic identities.
#include "fixture.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "vector/number/numeric.h"
#include "vector/number/wide_integer.h"
#include "vector/text/text_format.h"
#include "vector/time/calendar.h"

enum { SAMPLES = 20000 };

static uint64_t random_word(void) {
    static uint64_t counter;
    return hash_word(++counter);
}

// Of any length, and often with long runs of equal bits, which long division finds hardest.
static UInt128 random_bits(void) {
    UInt128 bits = (UInt128)random_word() << 64 | random_word();
    if (random_word() % 2) bits >>= random_word() % 128;
    if (random_word() % 2) bits = ~bits;
    return bits >> (random_word() % 2 ? random_word() % 128 : 0);
}

static Int128 random_numeric(void) {
    Int128 magnitude = (Int128)(random_bits() % (UInt128)power_of_ten(NUMERIC_MAX_DIGITS));
    return random_word() % 2 ? magnitude : -magnitude;
}

static const char *format(Fixture *fixture, Value value) {
    Buffer buffer = buffer_new(&fixture->arena);
    text_format(value.type, &value.as, NULL, &buffer);
    const char *text = buffer_text(&buffer, &fixture->err);
    CHECK_OK(fixture, text);
    return text;
}

static Value parse(Fixture *fixture, Type type, const char *text) {
    Value value = {.type = type};
    CHECK_OK(fixture,
             text_parse(type, text, strlen(text), NULL, &fixture->arena, &value.as, &fixture->err));
    return value;
}

static void check_round_trip(Fixture *fixture, Value value) {
    const char *text = format(fixture, value);
    Value back = parse(fixture, value.type, text);
    if (!value_identical(&value, &back))
        fail_msg("%s reads back as %s", text, format(fixture, back));
}

static int significant_digits(const char *text) {
    int count = 0;
    int trailing_zeros = 0;
    for (text += strspn(text, "-0."); *text && *text != 'e'; text++) {
        if (*text == '.') continue;
        count++;
        trailing_zeros = *text == '0' ? trailing_zeros + 1 : 0;
    }
    return count - trailing_zeros;
}

static double library_read(TypeId id, const char *text) {
    return id == TYPE_FLOAT32 ? strtof(text, NULL) : strtod(text, NULL);
}

static void check_float(Fixture *fixture, TypeId id, double number) {
    if (!isfinite(number)) return;
    Value value = value_float(type_of(id), number);
    const char *text = format(fixture, value);
    assert_true(library_read(id, text) == number);
    check_round_trip(fixture, value);

    // Among large whole numbers a shorter form can lie on the boundary, which is never chosen.
    int digits = significant_digits(text);
    if (digits < 2 || (fabs(number) > 0x1p24 && fabs(number) < 1e40)) return;
    char shorter[48];
    (void)snprintf(shorter, sizeof shorter, "%.*e", MIN(digits - 2, DBL_DECIMAL_DIG), number);
    if (library_read(id, shorter) == number) fail_msg("%s could be %s", text, shorter);
}

static void floats_are_short_and_exact(void **state) {
    for (int i = 0; i < SAMPLES; i++) {
        Datum datum = {.u64 = random_word()};
        check_float(*state, TYPE_FLOAT64, datum.f64);
        check_float(*state, TYPE_FLOAT32, datum.f32);
    }
    for (int exponent = DBL_MIN_EXP - DBL_MANT_DIG; exponent < DBL_MAX_EXP; exponent++)
        check_float(*state, TYPE_FLOAT64, ldexp(1, exponent));
    for (int exponent = FLT_MIN_EXP - FLT_MANT_DIG; exponent < FLT_MAX_EXP; exponent++)
        check_float(*state, TYPE_FLOAT32, ldexp(1, exponent));
}

static void integers_match_printf(void **state) {
    for (int i = 0; i < SAMPLES; i++) {
        long long number = (int64_t)random_word() >> (i % 64);
        char expected[24];
        (void)snprintf(expected, sizeof expected, "%lld", number);
        assert_string_equal(format(*state, value_integer(type_of(TYPE_INT64), number)), expected);
    }
}

static void numerics_round_trip_and_convert_like_strtod(void **state) {
    for (unsigned i = 0; i < SAMPLES; i++) {
        Value value = value_integer(type_numeric(NUMERIC_MAX_DIGITS, i % 39), random_numeric());
        check_round_trip(*state, value);
        const char *text = format(*state, value);
        assert_true(numeric_to_double(value.as.i128, value.type.scale) == strtod(text, NULL));
        assert_true(numeric_to_float(value.as.i128, value.type.scale) == strtof(text, NULL));
    }
}

static void digits_are_counted_at_every_power_of_ten(void **state) {
    UNUSED(state);
    for (unsigned digits = 1; digits <= NUMERIC_MAX_DIGITS; digits++) {
        assert_int_equal(numeric_digits(power_of_ten(digits - 1)), digits);
        assert_int_equal(numeric_digits(1 - power_of_ten(digits)), digits);
    }
}

static void wide_division_undoes_multiplication(void **state) {
    UNUSED(state);
    for (int i = 0; i < 10 * SAMPLES; i++) {
        UInt128 quotient = random_bits();
        UInt128 divisor = random_bits();
        if (divisor == 0) continue;
        UInt128 remainder = i % 2 ? divisor - 1 : random_bits() % divisor;
        UInt256 dividend = wide_multiply(quotient, divisor);
        dividend.low += remainder;
        dividend.high += dividend.low < remainder;
        UInt128 left;
        assert_true(wide_divide(dividend, divisor, &left) == quotient && left == remainder);
    }
}

static void calendar_matches_gmtime(void **state) {
    UNUSED(state);
    for (int32_t i = -10 * SAMPLES; i < 10 * SAMPLES; i++) {
        int32_t days = i % 16 == 0 ? (int32_t)random_word() : i;
        time_t seconds = (time_t)days * 86400;
        struct tm expected;
        assert_non_null(gmtime_r(&seconds, &expected));
        CivilDate date = calendar_from_days(days);
        assert_true(date.year == expected.tm_year + 1900 && date.month == expected.tm_mon + 1 &&
                    date.day == expected.tm_mday);
        assert_true(calendar_to_days(date) == days);
    }
}

static void other_types_round_trip(void **state) {
    for (int i = 0; i < SAMPLES; i++) {
        int64_t number = (int64_t)random_word() >> (i % 64);
        if (date_in_range(number))
            check_round_trip(*state, value_integer(type_of(TYPE_DATE), number));
        if (timestamp_in_range(number))
            check_round_trip(*state, value_integer(type_of(TYPE_TIMESTAMPTZ), number));
        check_round_trip(*state, value_integer(type_of(TYPE_TIME), timestamp_time(number)));
        check_round_trip(*state, value_integer(type_of(TYPE_UUID), (Int128)random_bits()));
        check_round_trip(*state, value_string(type_of(TYPE_BYTEA), (char *)&number, (size_t)i % 9));
        Interval interval = {number, (int32_t)random_word() >> (i % 32),
                             (int32_t)random_word() >> (i % 31)};
        check_round_trip(*state, (Value){.type = type_of(TYPE_INTERVAL), .as.interval = interval});
    }
}

// A file can hold any bits, whatever the type's range.
static void extreme_values_fit_their_room(void **state) {
    const Interval extremes[] = {
        {INT64_MIN + 1, INT32_MIN, INT32_MIN + 9}, {INT64_MIN, INT32_MAX, INT32_MIN}, {-1, -1, -1}};
    for (TypeId id = TYPE_INT8; id <= TYPE_INTERVAL; id++) {
        Type type = id == TYPE_NUMERIC ? type_numeric(38, 38) : type_of(id);
        if (type_storage(type) == STORAGE_STRING) continue;
        for (size_t i = 0; i < COUNT_OF(extremes); i++) {
            Value value = {.type = type, .as.interval = extremes[i]};
            assert_in_range(strlen(format(*state, value)), 1, TEXT_FIXED_MAX_BYTES);
        }
    }
}

// The text has its own allocation, so that a sanitizer sees a read past its end.
static void check_value_or_error(Fixture *fixture, Type type, const Buffer *text) {
    char *exact = malloc(text->length);
    assert_non_null(exact);
    memcpy(exact, text->data, text->length);
    Value value = {.type = type};
    fixture->err = (Error){0};
    if (!text_parse(type, exact, text->length, NULL, &fixture->arena, &value.as, &fixture->err))
        assert_true(strncmp(fixture->err.sqlstate, "22", 2) == 0 ||
                    error_is(&fixture->err, SQLSTATE_FEATURE_NOT_SUPPORTED));
    else if (type.id != TYPE_TEXT)
        check_round_trip(fixture, value);
    free(exact);
}

static void jumbled_text_gives_a_value_or_an_error(void **state) {
    static const char *const pieces[] = {
        "0",   "1",  "12",  "2020", "99999999999", "9223372036854775807",
        "-",   "-",  "+",   ":",    ".",           " ",
        "/",   "e",  "T",   "P",    "Y",           "J",
        "jan", "bc", "pm",  "utc",  "day",         "mil",
        "ago", "\\", "\\x", "{",    "2020-01-02 "};
    Fixture *fixture = *state;
    for (int i = 0; i < SAMPLES; i++) {
        Buffer text = buffer_new(&fixture->arena);
        for (int count = 0; count <= i % 7; count++)
            buffer_append_text(&text, pieces[random_word() % COUNT_OF(pieces)]);
        for (TypeId id = TYPE_BOOL; id <= TYPE_INTERVAL; id++)
            check_value_or_error(fixture, id == TYPE_NUMERIC ? type_numeric(20, 3) : type_of(id),
                                 &text);
        arena_reset(&fixture->arena);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(floats_are_short_and_exact),
        FIXTURE_TEST(integers_match_printf),
        FIXTURE_TEST(numerics_round_trip_and_convert_like_strtod),
        cmocka_unit_test(digits_are_counted_at_every_power_of_ten),
        cmocka_unit_test(wide_division_undoes_multiplication),
        cmocka_unit_test(calendar_matches_gmtime),
        FIXTURE_TEST(other_types_round_trip),
        FIXTURE_TEST(extreme_values_fit_their_room),
        FIXTURE_TEST(jumbled_text_gives_a_value_or_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

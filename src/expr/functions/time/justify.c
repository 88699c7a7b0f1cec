// Restates intervals with 24 hours as a day and 30 days as a month, and with fields of one sign.
#include "expr/functions/time/time_call.h"

enum { HOURS_TO_DAYS = 1, DAYS_TO_MONTHS = 2 };
enum { DAYS_PER_MONTH = 30 };

// Leaves `small` below `size`, and with the sign of the whole.
static void carry(int64_t *large, int64_t *small, int64_t size) {
    Int128 total = (Int128)*large * size + *small;
    *large = (int64_t)(total / size);
    *small = (int64_t)(total % size);
}

static bool justify_row(const Call *call, size_t row) {
    Interval interval = CALL_ARG(Interval, call, 0, row);
    int64_t months = interval.months;
    int64_t days = interval.days;
    if (call_variant(call) & DAYS_TO_MONTHS) {
        days += months * DAYS_PER_MONTH;
        months = 0;
    }
    if (call_variant(call) & HOURS_TO_DAYS)
        carry(&days, &interval.microseconds, MICROSECONDS_PER_DAY);
    if (call_variant(call) & DAYS_TO_MONTHS) carry(&months, &days, DAYS_PER_MONTH);
    interval.months = (int32_t)months;
    interval.days = (int32_t)days;
    CALL_RESULT(Interval, call, row) = interval;
    return (interval.months == months && interval.days == days) ||
           call_out_of_range(call, "interval");
}
ROW_KERNEL(justify)

// clang-format off
const Function justify_functions[] = {
    {.name = "justify_hours", .signature = "(i interval) -> interval", .kernel = justify,
     .flags = FUNCTION_CAN_FAIL, .variant = HOURS_TO_DAYS, .doc = "Turns each 24 hours into a day.",
     .example = "justify_hours(INTERVAL '50 hours')", .result = "2 days 02:00:00"},
    {.name = "justify_days", .signature = "(i interval) -> interval", .kernel = justify,
     .flags = FUNCTION_CAN_FAIL, .variant = DAYS_TO_MONTHS,
     .doc = "Turns each 30 days into a month.",
     .example = "justify_days(INTERVAL '65 days')", .result = "2 mons 5 days"},
    {.name = "justify_interval", .signature = "(i interval) -> interval", .kernel = justify,
     .flags = FUNCTION_CAN_FAIL, .variant = HOURS_TO_DAYS | DAYS_TO_MONTHS,
     .doc = "Does both, and gives all the fields one sign.",
     .example = "justify_interval(INTERVAL '1 month -1 hour')", .result = "29 days 23:00:00"},
    {0},
};
// clang-format on

// The current date and time. Most of these stand still for a transaction, so they fold to
// constants.
#include "expr/functions/time/time_call.h"
#include "vector/number/numeric.h"

enum { TRANSACTION_START, STATEMENT_START, THIS_MOMENT };
enum { MAX_PRECISION = 6 };

static int64_t read_clock(const Call *call) {
    const ExprSession *session = call->expr->session;
    if (!session || call_variant(call) == THIS_MOMENT) return instant_now();
    return call_variant(call) == STATEMENT_START ? session->statement_start
                                                 : session->transaction_start;
}

// The result's type says which part of the clock is wanted.
static bool current_row(const Call *call, size_t row) {
    TypeId type = call->result->type.id;
    int64_t time = read_clock(call);
    if (type != TYPE_TIMESTAMPTZ) time = time_zone_to_local(call_zone(call), time);
    if (type == TYPE_DATE) {
        CALL_RESULT(int32_t, call, row) = timestamp_date(time);
        return true;
    }
    if (type == TYPE_TIME) time = timestamp_time(time);
    int32_t precision = call->arg_count > 0 ? CALL_ARG(int32_t, call, 0, row) : MAX_PRECISION;
    int64_t unit = (int64_t)power_of_ten(MAX_PRECISION - MIN((uint32_t)precision, MAX_PRECISION));
    CALL_RESULT(int64_t, call, row) = (time + unit / 2) / unit * unit;
    return true;
}
ROW_KERNEL(current)

// clang-format off
const Function clock_functions[] = {
    {.name = "now", .signature = "() -> timestamptz", .kernel = current,
     .doc = "When the transaction started.",
     .example = "now() > '2020-01-01'", .result = "t"},
    {.name = "transaction_timestamp", .alias_of = "now"},
    {.name = "get_current_timestamp", .alias_of = "now"},
    {.name = "current_timestamp", .signature = "(precision integer = 6) -> timestamptz",
     .kernel = current, .doc = "`now`, with the seconds rounded to `precision` decimals.",
     .example = "current_timestamp = now()", .result = "t"},
    {.name = "localtimestamp", .signature = "(precision integer = 6) -> timestamp",
     .kernel = current, .doc = "`current_timestamp` as the session's clocks show it.",
     .example = "localtimestamp = now()::timestamp", .result = "t"},
    {.name = "localtime", .signature = "(precision integer = 6) -> time", .kernel = current,
     .doc = "The time of day of `localtimestamp`.",
     .example = "localtime = now()::time", .result = "t"},
    {.name = "current_time", .alias_of = "localtime"},
    {.name = "get_current_time", .alias_of = "localtime"},
    {.name = "current_localtimestamp", .alias_of = "localtimestamp"},
    {.name = "current_localtime", .alias_of = "localtime"},
    {.name = "current_date", .signature = "() -> date", .kernel = current,
     .doc = "The date of `localtimestamp`.", .example = "current_date = now()::date", .result = "t"},
    {.name = "today", .alias_of = "current_date"},
    {.name = "statement_timestamp", .signature = "() -> timestamptz", .kernel = current,
     .variant = STATEMENT_START, .doc = "When the statement started.",
     .example = "statement_timestamp() >= now()", .result = "t"},
    {.name = "clock_timestamp", .signature = "() -> timestamptz", .kernel = current,
     .flags = FUNCTION_VOLATILE, .variant = THIS_MOMENT,
     .doc = "The present moment, which changes as a statement runs.",
     .example = "clock_timestamp() > '2020-01-01'", .result = "t"},
    {0},
};
// clang-format on

// drop_cache and pg_prewarm, with which a benchmark makes its next run cold or hot.
#include "expr/function.h"
#include "expr/functions/arguments.h"
#include "expr/session/cache_control.h"

static bool find_control(const Call *call, const CacheControl **out) {
    *out = call->expr->session ? call->expr->session->cache_control : NULL;
    return *out || FAIL(call->err, SQLSTATE_FEATURE_NOT_SUPPORTED, "there is no cache here");
}

static bool drop_cache_row(const Call *call, size_t row) {
    const CacheControl *control;
    TRY(find_control(call, &control));
    return control->drop(control->context, &CALL_RESULT(uint64_t, call, row), call->err);
}
ROW_KERNEL(drop_cache)

static bool prewarm_row(const Call *call, size_t row) {
    const CacheControl *control;
    TRY(find_control(call, &control));
    const char *table = call_c_string(call, 0, row);
    return table && control->warm(control->context, table, call->scratch,
                                  &CALL_RESULT(uint64_t, call, row), call->err);
}
ROW_KERNEL(prewarm)

// clang-format off
const Function cache_functions[] = {
    {.name = "drop_cache", .signature = "() -> bigint", .kernel = drop_cache,
     .flags = FUNCTION_VOLATILE | FUNCTION_CAN_FAIL,
     .doc = "Empties the column cache of all that no query is using, and counts the entries.",
     .example = "drop_cache() >= 0", .result = "t"},
    {.name = "pg_prewarm", .signature = "(table text) -> bigint", .kernel = prewarm,
     .flags = FUNCTION_VOLATILE | FUNCTION_CAN_FAIL,
     .doc = "Reads a table into the column cache, as far as it fits, and counts its rows.",
     .example = "pg_prewarm(NULL) IS NULL", .result = "t"},
    {0},
};
// clang-format on

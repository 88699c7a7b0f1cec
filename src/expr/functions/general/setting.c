// current_setting: a setting of the connection, as SHOW gives it.
#include "expr/function.h"

static bool current_setting_row(const Call *call, size_t row) {
    const ExprSession *session = call->expr->session;
    if (!session || !session->read_setting)
        return FAIL(call->err, SQLSTATE_FEATURE_NOT_SUPPORTED, "there are no settings here");
    const String *written = &CALL_ARG(String, call, 0, row);
    const char *name = arena_text(call->scratch, string_text(written), written->length, call->err);
    TRY(name);
    const char *value = "";
    bool exists = session->read_setting(session->settings, name, &value, call->err);
    CALL_RESULT(String, call, row) = string_make(value, strlen(value));
    return exists || (CALL_ARG(uint8_t, call, 1, row) && call_set_null(call, row));
}
ROW_KERNEL(current_setting)

// clang-format off
const Function setting_functions[] = {
    {.name = "current_setting", .signature = "(name text, missing_ok boolean = false) -> text",
     .kernel = current_setting, .flags = FUNCTION_CAN_FAIL | FUNCTION_MAY_BE_NULL,
     .doc = "A setting, as `SHOW` gives it. With `missing_ok`, an unknown name gives NULL.",
     .example = "current_setting('TimeZone')", .result = "UTC"},
    {0},
};
// clang-format on

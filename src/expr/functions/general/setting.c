// current_setting and set_config: SHOW and SET as functions.
#include "expr/function.h"
#include "expr/functions/arguments.h"

static bool check_has_settings(const Call *call) {
    const ExprSession *session = call->expr->session;
    return (session && session->settings) ||
           FAIL(call->err, SQLSTATE_FEATURE_NOT_SUPPORTED, "there are no settings here");
}

static bool current_setting_row(const Call *call, size_t row) {
    const ExprSession *session = call->expr->session;
    const char *name;
    TRY(check_has_settings(call) && (name = call_c_string(call, 0, row)));
    const char *value = "";
    bool exists = session->read_setting(session->settings, name, &value, call->err);
    CALL_RESULT(String, call, row) = string_make(value, strlen(value));
    return exists || (CALL_ARG(uint8_t, call, 1, row) && call_set_null(call, row));
}
ROW_KERNEL(current_setting)

static bool set_config_row(const Call *call, size_t row) {
    const ExprSession *session = call->expr->session;
    if (call_arg_is_null(call, 0, row))
        return FAIL(call->err, SQLSTATE_NULL_VALUE_NOT_ALLOWED, "SET requires parameter name");
    const char *name, *text = NULL, *value;
    TRY(check_has_settings(call) && (name = call_c_string(call, 0, row)));
    if (!call_arg_is_null(call, 1, row)) TRY(text = call_c_string(call, 1, row));
    bool local = !call_arg_is_null(call, 2, row) && CALL_ARG(uint8_t, call, 2, row);
    TRY(session->write_setting(session->settings, name, text, local, &value, call->err));
    CALL_RESULT(String, call, row) = string_make(value, strlen(value));
    return true;
}
ROW_KERNEL(set_config)

// clang-format off
const Function setting_functions[] = {
    {.name = "current_setting", .signature = "(name text, missing_ok boolean = false) -> text",
     .kernel = current_setting, .flags = FUNCTION_CAN_FAIL | FUNCTION_MAY_BE_NULL,
     .doc = "A setting, as `SHOW` gives it. With `missing_ok`, an unknown name gives NULL.",
     .example = "current_setting('TimeZone')", .result = "UTC"},
    {.name = "set_config", .signature = "(name text, value text, is_local boolean) -> text",
     .kernel = set_config,
     .flags = FUNCTION_CAN_FAIL | FUNCTION_VOLATILE | FUNCTION_HANDLES_NULLS,
     .doc = "As `SET` or `SET LOCAL`, for the statements that follow. Gives the new value.",
     .example = "set_config('work_mem', '8192', true)", .result = "8MB"},
    {0},
};
// clang-format on

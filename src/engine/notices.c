#include "engine/notices.h"

#include <stdio.h>

#include "base/transient.h"

#include <stdarg.h>

bool statement_warn(Statement *statement, const char *sqlstate, const char *message, Error *err) {
    const Settings *settings = &statement->connection->settings;
    if (settings_number(settings, SETTING_CLIENT_MIN_MESSAGES) >= MESSAGE_LEVEL_ERROR) return true;
    Notice warning = {.is_warning = true};
    error_set(&warning.report, 0, sqlstate, "%s", message);
    return ARRAY_PUSH(statement->arena, &statement->notices, warning, err);
}

static bool add_notice(Statement *statement, const Error *notice, Error *err) {
    const Settings *settings = &statement->connection->settings;
    return settings_number(settings, SETTING_CLIENT_MIN_MESSAGES) >= MESSAGE_LEVEL_WARNING ||
           ARRAY_PUSH(statement->arena, &statement->notices, (Notice){.report = *notice}, err);
}

bool statement_notify(Statement *statement, Error *err, const char *format, ...) {
    Error notice;
    char message[sizeof notice.message];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    error_set(&notice, 0, SQLSTATE_SUCCESSFUL_COMPLETION, "%s", message);
    return add_notice(statement, &notice, err);
}

bool statement_skip_or_fail(Statement *statement, bool may_skip, Error *err) {
    if (!may_skip || error_is_transient(err)) return false;
    bool exists = error_is(err, SQLSTATE_DUPLICATE_TABLE) ||
                  error_is(err, SQLSTATE_DUPLICATE_SCHEMA) ||
                  error_is(err, SQLSTATE_DUPLICATE_COLUMN);
    Error notice;
    error_set(&notice, 0, exists ? err->sqlstate : SQLSTATE_SUCCESSFUL_COMPLETION, "%s, skipping",
              err->message);
    return add_notice(statement, &notice, err);
}

bool statement_take_notices(Statement *statement, Statement *from, Error *err) {
    for (uint32_t i = 0; i < from->notices.count; i++)
        TRY(ARRAY_PUSH(statement->arena, &statement->notices, from->notices.items[i], err));
    from->notices.count = 0;
    return true;
}

bool statement_hear_notice(void *statement, const Error *notice, Error *err) {
    if (error_is(notice, SQLSTATE_WARNING))
        return statement_warn(statement, notice->sqlstate, notice->message, err);
    return add_notice(statement, notice, err);
}

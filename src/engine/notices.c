#include "engine/notices.h"

bool statement_warn(Statement *statement, const char *sqlstate, const char *message, Error *err) {
    const Settings *settings = &statement->connection->settings;
    if (settings_number(settings, SETTING_CLIENT_MIN_MESSAGES) >= MESSAGE_LEVEL_ERROR) return true;
    Notice warning = {.is_warning = true};
    error_set(&warning.report, 0, sqlstate, "%s", message);
    return ARRAY_PUSH(statement->arena, &statement->notices, warning, err);
}

bool statement_notify(Statement *statement, const Error *notice, Error *err) {
    const Settings *settings = &statement->connection->settings;
    return settings_number(settings, SETTING_CLIENT_MIN_MESSAGES) >= MESSAGE_LEVEL_WARNING ||
           ARRAY_PUSH(statement->arena, &statement->notices, (Notice){.report = *notice}, err);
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
    return statement_notify(statement, notice, err);
}

// The switch for the evaluator's shortcuts, so that tests can compare answers with and without.
#pragma once

#include "base/error.h"
#include "expr/session/session.h"

// False under `SET rewrites = off`. `session` may be NULL.
static inline bool session_allows_shortcuts(const ExprSession *session) {
    const char *value;
    Error ignored;
    return !session || !session->read_setting ||
           !session->read_setting(session->settings, "rewrites", &value, &ignored) ||
           strcmp(value, "off") != 0;
}

// An option of EXPLAIN or VACUUM that is on or off.
#pragma once

#include "engine/settings/settings.h"
#include "sql/ast_statement.h"

// Without a value it is on.
MUST_USE static inline bool read_flag_option(const AstOption *option, bool *out, Error *err) {
    *out = true;
    return !option->value || boolean_parse(option->value, out) ||
           FAIL_AT(err, option->name.position, SQLSTATE_SYNTAX_ERROR, "%s requires a Boolean value",
                   option->name.text);
}

// What the meaning of an expression takes from the connection. It is fixed for a statement.
#pragma once

#include <stdatomic.h>

#include "base/base.h"
#include "vector/text/text_style.h"

typedef struct ExprSession {
    const atomic_bool *cancelled; // May be NULL.
    uint64_t deadline_ns;         // Of the statement, by clock_now_ns. 0 for none.
    TextStyle style;
    int64_t transaction_start, statement_start; // As timestamptz values.
    bool fractional_division;                   // Integers divide to a double precision.
    // The text of a setting, as SHOW gives it. Fails with SQLSTATE 42704.
    bool (*read_setting)(const void *settings, const char *name, const char **out, Error *err);
    // Asks for a change, from any thread, and gives the new text. A NULL `text` means the default.
    bool (*write_setting)(void *settings, const char *name, const char *text, bool local,
                          const char **out, Error *err);
    void *settings;
    const struct CacheControl *cache_control;   // May be NULL.
    const struct CatalogView *catalog;          // As expr/session/catalog_view.h says. May be NULL.
    const struct ServerControl *server_control; // Likewise.
    struct Parameters *parameters;              // NULL if the statement can have none.
} ExprSession;

// `session` may be NULL.
static inline const TimeZone *session_zone(const ExprSession *session) {
    return session ? session->style.zone : NULL;
}

static inline const TextStyle *session_style(const ExprSession *session) {
    return text_style_or_default(session ? &session->style : NULL);
}

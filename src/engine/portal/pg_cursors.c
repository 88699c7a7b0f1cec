#include "engine/portal/pg_cursors.h"

#include "engine/portal/portal.h"
#include "sql/redact.h"

static bool add_row(SystemRows *rows, const Portal *portal, Error *err) {
    bool scrolls = portal->modes.scrolling != AST_SCROLL_NEVER && !portal->rows.has_forgotten;
    size_t public_length = sql_public_length(portal->text, strlen(portal->text));
    Value cells[] = {system_text(portal->name),
                     value_string(type_of(TYPE_TEXT), portal->text, public_length),
                     value_bool(portal->modes.holds),
                     value_bool(portal->modes.is_binary),
                     value_bool(scrolls),
                     system_integer(portal->creation_time)};
    return system_rows_add(rows, cells, err);
}

static bool list_cursors(void *context, const CatalogSession *session, Arena *scratch,
                         SystemRows *rows, Error *err) {
    UNUSED(context);
    UNUSED(scratch);
    for (const Portal *portal = session->connection->portals; portal; portal = portal->next)
        TRY(add_row(rows, portal, err));
    return true;
}

const SystemTable pg_cursors_table = {
    .schema = PG_CATALOG,
    .name = "pg_cursors",
    .layout = "name text, statement text, is_holdable bool, is_binary bool, is_scrollable bool, "
              "creation_time timestamptz",
    .list = list_cursors};

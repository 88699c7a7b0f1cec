// A view is the text of its query and what each name in it meant when the view was made. So it
// keeps its meaning under any search path, and when what it reads is renamed or gains columns.
// Ownership: it borrows everything that it points to. Threads: any.
#pragma once

#include "sql/ast.h"

typedef struct ViewColumn {
    const char *name;
    const char *query_name; // What the query calls it.
    const char *type;       // As type_name gives it.
    const char *comment;    // May be NULL.
} ViewColumn;

typedef struct UsedColumn {
    const char *name;
    int32_t id; // A table's field id, or a place in a view, counted from 1.
} UsedColumn;

// One name in FROM. It is followed by its relation's id, or where that is 0, by its full name.
typedef struct ViewUse {
    const char *written;   // As view_use_key gives it.
    const char *datastore; // NULL for the view's own, and where the schema has none.
    int64_t id;
    const char *schema, *name;
    ARRAY(UsedColumn) columns; // None if the view takes them as they come.
} ViewUse;

typedef ARRAY(ViewUse) ViewUses;

typedef struct View {
    const char *statement; // The CREATE VIEW, of which only the query counts.
    const char *comment;   // May be NULL.
    ARRAY(ViewColumn) columns;
    ViewUses uses;
} View;

// What the statement itself names, apart from what its views do.
typedef struct NamedRelations {
    ViewUses uses;
    bool has_view;
} NamedRelations;

// A view whose query is being bound.
typedef struct OpenView {
    const struct OpenView *parent;
    const struct CatalogRelation *relation;
    uint32_t total_height;
} OpenView;

// The same for two names just when they are written alike. NULL on failure.
MUST_USE const char *view_use_key(const AstNameList *name, Arena *arena, Error *err);

// NULL if there is none.
const ViewUse *view_uses_find(const ViewUses *uses, const char *key);

// A view is kept as JSON. Reading fails with XX001 if that is damaged.
MUST_USE bool view_write(const View *view, Arena *arena, const char **out, Error *err);
MUST_USE bool view_read(const char *text, const char *name, Arena *arena, View *out, Error *err);

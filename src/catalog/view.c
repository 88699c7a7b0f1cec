#include "catalog/view.h"

#include <inttypes.h>

#include "lake/document.h"

const char *view_use_key(const AstNameList *name, Arena *arena, Error *err) {
    Buffer key = buffer_new(arena);
    for (uint32_t i = 0; i < name->count; i++) {
        if (i > 0) buffer_append_text(&key, ".");
        if (name->items[i].quoted)
            document_quote(name->items[i].spelling, &key);
        else
            buffer_append_text(&key, name->items[i].spelling);
    }
    return buffer_text(&key, err);
}

const ViewUse *view_uses_find(const ViewUses *uses, const char *key) {
    for (uint32_t i = 0; i < uses->count; i++)
        if (strcmp(uses->items[i].written, key) == 0) return &uses->items[i];
    return NULL;
}

// ---- Writing

// `before` is the brace or comma. A NULL text is left out.
static void write_text(Buffer *out, const char *before, const char *key, const char *text) {
    if (!text) return;
    buffer_format(out, "%s\"%s\":", before, key);
    document_quote(text, out);
}

static void write_use(Buffer *out, const ViewUse *use) {
    write_text(out, "{", "written", use->written);
    write_text(out, ",", "datastore", use->datastore);
    write_text(out, ",", "schema", use->schema);
    write_text(out, ",", "name", use->name);
    buffer_format(out, ",\"id\":%" PRId64 ",\"columns\":[", use->id);
    for (uint32_t i = 0; i < use->columns.count; i++) {
        write_text(out, i ? ",{" : "{", "name", use->columns.items[i].name);
        buffer_format(out, ",\"id\":%d}", use->columns.items[i].id);
    }
    buffer_append_text(out, "]}");
}

bool view_write(const View *view, Arena *arena, const char **out, Error *err) {
    Buffer json = buffer_new(arena);
    write_text(&json, "{", "statement", view->statement);
    write_text(&json, ",", "comment", view->comment);
    buffer_append_text(&json, ",\"columns\":[");
    for (uint32_t i = 0; i < view->columns.count; i++) {
        const ViewColumn *column = &view->columns.items[i];
        write_text(&json, i ? ",{" : "{", "name", column->name);
        write_text(&json, ",", "query-name", column->query_name);
        write_text(&json, ",", "type", column->type);
        write_text(&json, ",", "comment", column->comment);
        buffer_append_text(&json, "}");
    }
    buffer_append_text(&json, "],\"uses\":[");
    for (uint32_t i = 0; i < view->uses.count; i++) {
        if (i > 0) buffer_append_text(&json, ",");
        write_use(&json, &view->uses.items[i]);
    }
    buffer_append_text(&json, "]}");
    *out = buffer_text(&json, err);
    return *out != NULL;
}

// ---- Reading

static bool read_column(const Document *json, const Node *node, ViewColumn *out) {
    return document_text(json, node, "name", REQUIRED, &out->name) &&
           document_text(json, node, "query-name", REQUIRED, &out->query_name) &&
           document_text(json, node, "type", REQUIRED, &out->type) &&
           document_text(json, node, "comment", OPTIONAL, &out->comment);
}

static bool read_use(const Document *json, const Node *node, ViewUse *out) {
    const Node *columns;
    TRY(document_text(json, node, "written", REQUIRED, &out->written));
    TRY(document_text(json, node, "datastore", OPTIONAL, &out->datastore));
    TRY(document_text(json, node, "schema", REQUIRED, &out->schema));
    TRY(document_text(json, node, "name", REQUIRED, &out->name));
    TRY(document_long(json, node, "id", REQUIRED, &out->id));
    TRY(document_array(json, node, "columns", REQUIRED, &columns));
    for (uint32_t i = 0; i < columns->count; i++) {
        UsedColumn column = {0};
        TRY(document_text(json, &columns->items[i], "name", REQUIRED, &column.name));
        TRY(document_int(json, &columns->items[i], "id", REQUIRED, &column.id));
        TRY(ARRAY_PUSH(json->arena, &out->columns, column, json->err));
    }
    return true;
}

static bool read_view(const Document *json, const char *text, View *out) {
    Node root;
    const Node *columns, *uses;
    TRY(document_parse(text, strlen(text), json->arena, &root, json->err));
    TRY(document_text(json, &root, "statement", REQUIRED, &out->statement));
    TRY(document_text(json, &root, "comment", OPTIONAL, &out->comment));
    TRY(document_array(json, &root, "columns", REQUIRED, &columns));
    TRY(document_array(json, &root, "uses", REQUIRED, &uses));
    for (uint32_t i = 0; i < columns->count; i++) {
        ViewColumn column = {0};
        TRY(read_column(json, &columns->items[i], &column));
        TRY(ARRAY_PUSH(json->arena, &out->columns, column, json->err));
    }
    for (uint32_t i = 0; i < uses->count; i++) {
        ViewUse use = {0};
        TRY(read_use(json, &uses->items[i], &use));
        TRY(ARRAY_PUSH(json->arena, &out->uses, use, json->err));
    }
    return true;
}

bool view_read(const char *text, const char *name, Arena *arena, View *out, Error *err) {
    *out = (View){0};
    if (read_view(&(Document){.arena = arena, .err = err}, text ? text : "", out)) return true;
    error_context(err, "view \"%s\"", name);
    return false;
}

// The list of datastores, and which of them a qualified name means.
#include <stdlib.h>

#include "base/spelling.h"
#include "catalog/datastore.h"
#include "catalog/log.h"
#include "catalog/system.h"

enum { NAME_MAX_PARTS = 3 };

bool catalog_create(Arena *arena, Catalog **out, Error *err) {
    *out = arena_alloc(arena, sizeof **out, err);
    TRY(*out);
    (*out)->arena = arena;
    return true;
}

static bool locate_folder(const char *location, Arena *arena, const char **out, Error *err) {
    const char *path;
    TRY(path_from_location(location, &path, err));
    if (path[0] == '\0')
        return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                    "a datastore's location cannot be empty");
    PathKind kind;
    TRY(path_kind(path, &kind, err));
    if (kind != PATH_FOLDER && kind != PATH_MISSING)
        return FAIL(err, SQLSTATE_WRONG_OBJECT_TYPE, "location \"%s\" is not a folder", location);
    *out = path_absolute(path, arena, err);
    return *out != NULL;
}

bool catalog_add_datastore(Catalog *catalog, const char *name, const char *location,
                           bool is_default, Error *err) {
    for (uint32_t i = 0; i < catalog->datastores.count; i++)
        if (strcmp(catalog->datastores.items[i].name, name) == 0)
            return FAIL(err, SQLSTATE_DUPLICATE_OBJECT, "datastore \"%s\" already exists", name);
    Datastore datastore = {.name = arena_text(catalog->arena, name, strlen(name), err)};
    TRY(datastore.name && locate_folder(location, catalog->arena, &datastore.folder, err));
    TRY(catalog_log_new(datastore.folder, catalog->arena, &datastore.log, err));
    TRY(ARRAY_PUSH(catalog->arena, &catalog->datastores, datastore, err));
    if (is_default) catalog->default_index = catalog->datastores.count - 1;
    return true;
}

NamedLog catalog_log_at(const Catalog *catalog, uint32_t index) {
    if (index >= catalog->datastores.count) return (NamedLog){0};
    const Datastore *datastore = &catalog->datastores.items[index];
    return (NamedLog){datastore->name, datastore->log};
}

NamedLog catalog_default_log(const Catalog *catalog) {
    return catalog_log_at(catalog, catalog->default_index);
}

static NameMatch match(const AstName *name, const char *stored) {
    return stored ? catalog_match_name(name, stored, strlen(stored)) : MATCH_NONE;
}

static bool is_default_schema(const AstName *name) {
    return match(name, "public") != MATCH_NONE || match(name, "main") != MATCH_NONE;
}

static const Datastore *default_datastore(const Catalog *catalog) {
    if (catalog->datastores.count == 0) return NULL;
    return &catalog->datastores.items[catalog->default_index];
}

static const Datastore *named_datastore(const CatalogSession *session, const AstName *name) {
    const Catalog *catalog = session->catalog;
    const Datastore *best = NULL;
    NameMatch best_match = MATCH_NONE;
    for (uint32_t i = 0; i < catalog->datastores.count; i++) {
        const Datastore *datastore = &catalog->datastores.items[i];
        if (match(name, datastore->name) <= best_match) continue;
        best = datastore;
        best_match = match(name, datastore->name);
    }
    if (best) return best;
    return match(name, session->database) != MATCH_NONE ? default_datastore(catalog) : NULL;
}

// NULL if the qualifiers name nothing.
static const Datastore *datastore_of(const CatalogSession *session, const AstNameList *name) {
    const AstName *parts = name->items;
    if (name->count == 1 || (name->count == 2 && is_default_schema(&parts[0])))
        return default_datastore(session->catalog);
    if (name->count == 3 && !is_default_schema(&parts[1])) return NULL;
    return named_datastore(session, &parts[0]);
}

// `datastore` may be NULL.
static bool list_tables(const TempSchema *temp, const Datastore *datastore, Arena *arena,
                        TableNames *out, Error *err) {
    *out = (TableNames){0};
    for (uint32_t i = 0; temp && i < temp->relations.count; i++)
        TRY(ARRAY_PUSH(arena, out, temp->relations.items[i].name, err));
    return !datastore || datastore_list_tables(datastore, arena, out, err);
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

bool catalog_list_tables(const CatalogSession *session, Arena *arena, TableNames *out, Error *err) {
    TRY(list_tables(session->temp, default_datastore(session->catalog), arena, out, err));
    if (out->count == 0) return true;
    qsort((void *)out->items, out->count, sizeof *out->items, compare_names);
    uint32_t count = 1;
    for (uint32_t i = 1; i < out->count; i++)
        if (strcmp(out->items[i], out->items[count - 1]) != 0) out->items[count++] = out->items[i];
    out->count = count;
    return true;
}

static bool fail_unknown(const CatalogSession *session, const AstNameList *name,
                         const Datastore *datastore, Arena *arena, Error *err) {
    Buffer joined = buffer_new(arena);
    for (uint32_t i = 0; i < name->count; i++)
        buffer_format(&joined, "%s%s", i ? "." : "", name->items[i].text);
    const char *text = buffer_text(&joined, err);
    TRY(text);
    int32_t position = name->items[0].position;
    if (name->count > NAME_MAX_PARTS)
        return FAIL_AT(err, position, SQLSTATE_SYNTAX_ERROR,
                       "improper qualified name (too many dotted names): %s", text);
    PathKind kind = PATH_FOLDER;
    if (datastore) TRY(path_kind(datastore->folder, &kind, err));
    TableNames known;
    TRY(list_tables(name->count == 1 ? session->temp : NULL, kind == PATH_FOLDER ? datastore : NULL,
                    arena, &known, err));
    Spelling spelling = spelling_new(name->items[name->count - 1].text);
    for (uint32_t i = 0; i < known.count; i++)
        spelling_consider(&spelling, known.items[i]);
    error_set(err, position, SQLSTATE_UNDEFINED_TABLE, "relation \"%s\" does not exist", text);
    if (spelling.best) error_hint(err, "Did you mean \"%s\"?", spelling.best);
    if (kind != PATH_FOLDER)
        error_hint(err, "Check the location of datastore \"%s\": there is no folder \"%s\".",
                   datastore->name, datastore->folder);
    return false;
}

// Whether the name is a schema's and a table's, alone or after the database's.
static bool may_name_system_table(const CatalogSession *session, const AstNameList *name) {
    return name->count == 2 ||
           (name->count == 3 && match(&name->items[0], session->database) != MATCH_NONE);
}

bool catalog_open_table(const CatalogSession *session, const AstNameList *name, Arena *arena,
                        const Table **out, Error *err) {
    if (may_name_system_table(session, name)) {
        const AstName *last = &name->items[name->count - 1];
        TRY(catalog_open_system_table(session, last - 1, last, arena, out, err));
        if (*out) return true;
    }
    const Datastore *datastore = name->count <= NAME_MAX_PARTS ? datastore_of(session, name) : NULL;
    TableFiles files = {0};
    if (datastore)
        TRY(datastore_find_table(datastore, &name->items[name->count - 1], arena, &files, err));
    if (files.matches.count == 0) return fail_unknown(session, name, datastore, arena, err);
    FileRequest request = {.format = format_default(), .options = {.arena = arena, .err = err}};
    return catalog_read_files(session, &request, files, arena, out, err);
}
